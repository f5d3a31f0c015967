import * as vscode from 'vscode';
import { listPaths } from '../../changes/path-names';
import { diffsOf, gapsIn, type Selection } from '../../changes/review';
import { describePlan } from '../../changes/undo/describe';
import type { UndoPlan } from '../../changes/undo/plan';
import { textOf } from '../../contracts/results';
import type { Host } from '../../host';
import type { History } from '../../records/history';
import { summarize } from '../../records/history/summary';
import { counted } from '../../text/counted';
import { commandAction, confirmModal, inform, StateNotice, withProgress } from '../notices';
import { mainArgumentOf } from '../pages/main-argument';
import { relativePath } from '../pages/wording';
import { plainBlock, plainLine } from '../plain-text';
import { DiffViewer } from './diff-viewer';

/** A dialog has this many rows for each of its lists, each this long. */
const DIALOG = { rows: 10, characters: 240 };

const PREVIEW = 'Preview of undoing';
const WIDEN = 'Include Uncertain Files…';

const canUndo = ({ conflicts, steps }: UndoPlan) => conflicts.length === 0 && steps.length > 0;

function buttonsFor(plan: UndoPlan): string[] {
  const widen = plan.skipsUncertain && plan.conflicts.length === 0 ? [WIDEN] : [];
  if (!canUndo(plan)) return widen;
  return plan.diffs.length > 0 ? ['Undo', 'Preview', ...widen] : ['Undo', ...widen];
}

/** Show Diff and Undo, for a call, a session or one file of either. */
export class ChangeActions implements vscode.Disposable {
  private readonly viewer: DiffViewer;
  /** It stays for as long as the preview is open. */
  private readonly question = new StateNotice();
  private readonly tabListener = vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
    const isPreview = ({ label }: vscode.Tab) => label.includes(PREVIEW);
    if (closed.some(isPreview) && !vscode.window.tabGroups.all.some(({ tabs }) => tabs.some(isPreview)))
      this.question.clear();
  });

  constructor(
    private readonly host: Host,
    private readonly history: History,
  ) {
    this.viewer = new DiffViewer(host.paths.folders, host.redactor);
  }

  async show(selection: Selection): Promise<void> {
    const diffs = diffsOf(this.host.changes.store, selection);
    const uncertain = [...new Set(diffs.flatMap(({ path, uncertain }) => (uncertain ? path : [])))];
    if (uncertain.length > 0) {
      const names = this.host.redactor.text(listPaths(uncertain, this.host.paths.folders));
      inform(`It is uncertain who changed ${names}. The page of the call says why.`);
    }
    if (diffs.length > 0) return this.viewer.show(await this.nameOf(selection), diffs);
    const gaps = await this.gapsOf(selection);
    inform(gaps.length > 0 ? gaps.join(' ') : 'There is no difference to show.');
  }

  async undo(selection: Selection): Promise<void> {
    const { host } = this;
    host.requireHosting();
    this.question.clear();
    const [plan, gaps, name] = await withProgress('Preparing the undo', () =>
      Promise.all([host.changes.planUndo(selection), this.gapsOf(selection), this.nameOf(selection)]),
    );
    const lines = describePlan(plan, host.paths.folders, { gaps, what: 'it', mostRows: DIALOG.rows });
    // A dialog drops the indent of a row.
    const shown = lines.map((line) =>
      plainLine(host.redactor.text(line).replace(/^ +/, '• '), DIALOG.characters),
    );
    const detail = plainBlock(shown.join('\n'), Infinity);
    const { file } = selection;
    const what = file === undefined ? name : `${relativePath(host.paths.folders, file)} in ${name}`;
    if (lines.length === 0) return inform(`Nothing is left to undo of ${what}.`);
    const question = canUndo(plan) ? `Undo ${what}?` : `Cannot undo ${what}.`;
    const answer = await confirmModal(question, detail, ...buttonsFor(plan));
    if (answer === WIDEN) return this.undo({ ...selection, uncertain: true });
    if (answer === 'Undo') return this.carryOut(plan);
    if (answer !== 'Preview') return;
    await this.viewer.show(`${PREVIEW} ${name}`, plan.diffs);
    // A dialog would cover the diff.
    this.question.show(`Undo ${what}, as the preview shows?`, { Undo: () => this.carryOut(plan) });
  }

  dispose(): void {
    vscode.Disposable.from(this.viewer, this.question, this.tabListener).dispose();
  }

  private async carryOut(plan: UndoPlan): Promise<void> {
    const { callId, result } = await withProgress('Undoing', () => this.host.undo(plan));
    if (result.isError) throw new Error(textOf(result));
    const what =
      plan.diffs.length > 0 ? counted(plan.diffs.length, 'file') : counted(plan.steps.length, 'folder');
    inform(`Undid the changes to ${what}.`, {
      'Take That Back': commandAction('callkeeper.undoEdit', callId),
    });
  }

  private async nameOf(selection: Selection): Promise<string> {
    if ('session' in selection) {
      const [session] = await this.history.sessions({ session: selection.session }, 1);
      return session ? `the session of ${plainLine(session.agent, 40)}` : 'the session';
    }
    const record = await this.history.get(selection.call);
    if (!record) return 'the call';
    return `“${plainLine(mainArgumentOf(summarize(record), this.host.paths.folders) || record.name, 60)}”`;
  }

  private async gapsOf(selection: Selection): Promise<string[]> {
    const { history } = this;
    const found =
      'session' in selection
        ? history.records({ session: selection.session })
        : [await history.get(selection.call)];
    const records = [];
    for await (const record of found)
      if (record)
        records.push({ call_id: record.call_id, files: record.files, files_note: record.files_note });
    return gapsIn(this.host.changes.store, records);
  }
}
