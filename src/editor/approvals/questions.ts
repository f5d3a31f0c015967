import * as vscode from 'vscode';
import type { Question } from '../../approvals/approvals';
import { cardText, type Scope } from '../../approvals/card';
import type { MissedQuestion } from '../../approvals/missed-questions';
import type { Host } from '../../host';
import { askText, isPrompting } from '../choose';
import { listen } from '../listen';
import { commandAction, inform, reportingFailure, StateNotice } from '../notices';
import { plainLine } from '../plain-text';
import { Previews } from '../previews';
import { settleWhoAsks } from '../setup/chat';
import { allAsked, describeCall, findAsked, isAtPrompt, isWaiting, unanswered, type Asked } from './asked';
import { NotRunNotices } from './not-run-notices';
import { QuestionNotice } from './question-notice';
import { pickAnswer } from './question-pick';
import type { Picked } from './question-rows';
import { showQuestionStatus } from './question-status';
import { QueuePlaces } from './queue-places';

const settings = () => vscode.workspace.getConfiguration('callkeeper.approvals');
const guardMs = () => settings().get('guardMilliseconds', 500);

/** The whole card. JSON keeps a script on one line, so one of several lines is also shown as written. */
function wholeText(asked: Asked): string {
  const command = (isWaiting(asked) && asked.request.action.shell?.command) || '';
  return `${cardText(asked.card)}\n${command.includes('\n') ? `Command:\n${command.replace(/^/gm, '  | ')}\n` : ''}`;
}

/** Puts the host's questions to the user: those that wait, and those that they missed. */
export class Questions implements vscode.Disposable {
  private readonly previews = new Previews('callkeeper-question');
  private readonly positions = new QueuePlaces();
  private readonly notice: QuestionNotice;
  private readonly promptNotice = new StateNotice();
  /** The question that `promptNotice` is about. */
  private atPrompt: Asked | undefined;
  private readonly notRun: NotRunNotices;
  private readonly parts: vscode.Disposable;
  private listed: string[] = [];
  private tidying: NodeJS.Immediate | undefined;
  /** The questions that are open in a quick-pick, or whose denial is being written. */
  private readonly open = new Set<Asked>();

  constructor(private readonly host: Host) {
    const { approvals, journal, socket } = host;
    this.notice = new QuestionNotice(approvals);
    this.notRun = new NotRunNotices(journal);
    this.parts = vscode.Disposable.from(
      this.previews,
      this.notice,
      this.notRun,
      this.promptNotice,
      listen(host.gateway, 'change', () => {
        if (this.atPrompt && !isAtPrompt(host, this.atPrompt)) this.promptNotice.clear();
      }),
      listen(approvals, 'change', () => this.track()),
      listen(approvals.missed, 'change', () => this.track()),
      listen(approvals.missed, 'used', ({ card, preview }: MissedQuestion, callId: string) =>
        this.notRun.follow(callId, card, !!preview),
      ),
      // On standby, the missed questions are the other host's to answer.
      ...(socket ? [showQuestionStatus(approvals)] : []),
    );
    if (socket) this.track();
  }

  announce(question: Question): void {
    if (settings().get('openAtOnce') && this.open.size === 0 && !isPrompting())
      void reportingFailure(() => this.review(question.id));
    // Whoever is answering one that waits is led on to the next.
    else if (![...this.open].some((asked) => isWaiting(asked) && !asked.closed.aborted))
      this.notice.request();
  }

  /** Opens the given question, else the one in the active editor, else the oldest; then each next one. */
  async review(id = this.previews.ownerOf(vscode.window.activeTextEditor?.document.uri)): Promise<void> {
    const { approvals } = this.host;
    let asked =
      id === undefined ? (approvals.waiting()[0] ?? unanswered(approvals)[0]) : findAsked(approvals, id);
    if (!asked) return id === undefined ? inform('No call waits for approval.') : sayGone(id);
    const withMissed = !isWaiting(asked);
    while (asked) {
      const opened: Asked = asked;
      this.notice.clear();
      this.open.add(opened);
      try {
        const answer = await pickAnswer(opened, this.host, guardMs());
        if (!answer || !(await this.act(answer.asked, answer.picked))) return this.notice.request();
      } finally {
        this.open.delete(opened);
      }
      asked = approvals.waiting()[0] ?? (withMissed ? unanswered(approvals)[0] : undefined);
    }
  }

  async reviewMissed(): Promise<void> {
    const [oldest] = unanswered(this.host.approvals);
    return oldest ? this.review(oldest.id) : inform('No missed question is left to answer.');
  }

  /** Answers from a row of the sidebar. With no row there is nothing in view to answer, so it opens one. */
  async answer(id: string | undefined, choice: 'once' | 'deny'): Promise<void> {
    if (id === undefined) return this.review();
    const asked = findAsked(this.host.approvals, id);
    if (!asked) return sayGone(id);
    const needsReading = asked.card.warning ?? asked.card.changes ?? (!isWaiting(asked) && asked.isCut);
    if (choice === 'once' && needsReading) return this.review(id);
    if (this.positions.hasSettled(id, Date.now(), guardMs())) await this.act(asked, choice);
    else vscode.window.setStatusBarMessage('The queue has just moved. Check the row and click again.', 4000);
  }

  dispose(): void {
    clearImmediate(this.tidying);
    this.parts.dispose();
  }

  private track(): void {
    const ids = () => allAsked(this.host.approvals).map(({ id }) => id);
    this.positions.update(ids(), Date.now());
    // Not at once, so that a question which expires keeps its tabs as a missed one.
    clearImmediate(this.tidying);
    this.tidying = setImmediate(() => {
      const before = this.listed;
      this.listed = ids();
      for (const id of before) if (!this.listed.includes(id)) this.previews.close(id);
    });
  }

  /** Resolves with whether the user answered. */
  private async act(asked: Asked, picked: Picked): Promise<boolean> {
    const { id, card } = asked;
    switch (picked) {
      case 'whole':
        await this.previews.show(id, `${card.tool}.callkeeper-call`, wholeText(asked));
        return false;
      case 'diff':
        await this.showDiff(asked);
        return false;
      case 'reason': {
        const title = `Deny ${describeCall(card)}`;
        const reason = await askText({ title, prompt: 'Tell the agent why, or what to do instead' });
        if (reason !== undefined) this.deny(asked, reason);
        return reason !== undefined;
      }
      case 'deny':
        this.deny(asked, '');
        return true;
      case 'dismiss':
        if (isWaiting(asked)) asked.answer({ choice: picked });
        else this.host.approvals.missed.forget(id);
        return true;
      default:
        await this.allow(asked, picked);
        return true;
    }
  }

  private async allow(asked: Asked, choice: Scope): Promise<void> {
    const { id, card } = asked;
    if (isWaiting(asked)) {
      if (asked.closed.aborted) return sayGone(id);
      this.notRun.follow(id, card, asked.request.tool.group === 'files' && !asked.request.action.readOnly);
      asked.answer({ choice });
      return settleWhoAsks(this.host.profiles, asked.request.session);
    }
    if (!this.host.approvals.missed.answer(id, 'once')) return sayGone(id);
    if (this.sendToPrompt(asked)) return;
    vscode.window.setStatusBarMessage('Allowed. It runs when its agent sends it again.', 4000);
  }

  /** An agent at its own prompt hears no late answer. Returns whether the user was told so. */
  private sendToPrompt(asked: Asked): boolean {
    if (!isAtPrompt(this.host, asked)) return false;
    this.atPrompt = asked;
    const agent = plainLine(asked.card.agent, 30);
    const call = describeCall(asked.card);
    this.promptNotice.show(
      `${agent} is waiting at its own prompt, and cannot hear this. Answer “${call}” there.`,
      {},
    );
    return true;
  }

  /** The question may have expired or gone while the reason was being written. The agent still reads it. */
  private deny(asked: Asked, reason: string): void {
    const { approvals, calls, redactor } = this.host;
    const now = findAsked(approvals, asked.id);
    if (now && isWaiting(now)) return now.answer({ choice: 'deny', reason });
    if (approvals.missed.answer(asked.id, 'deny', redactor.text(reason)))
      return void this.sendToPrompt(now ?? asked);
    if (reason.trim()) {
      const { id } = isWaiting(asked) ? asked.request.session : asked.session;
      const call = `${asked.card.tool} (${JSON.stringify(plainLine(redactor.text(asked.card.target), 120))})`;
      calls.notices.tell(
        id,
        `The user meant to deny your call of ${call}. Their reason: ${redactor.text(reason)}`,
      );
    }
    const told = reason.trim() ? ' Its agent gets your reason with its next call.' : '';
    inform(`“${describeCall(asked.card)}” was settled before you denied it.${told}`, recordButton(asked.id));
  }

  private async showDiff(asked: Asked): Promise<void> {
    // Asking for the diff is the user's consent to contact an SSH host.
    const preview = isWaiting(asked)
      ? (asked.request.action.preview ?? (await asked.request.action.fetchPreview?.()))
      : asked.preview;
    if (!preview || !findAsked(this.host.approvals, asked.id)) return;
    const title = `${vscode.workspace.asRelativePath(preview.path)} (proposed edit)`;
    await this.previews.showDiff(asked.id, title, preview);
  }
}

const recordButton = (id: string) => ({ 'Open Record': commandAction('callkeeper.openRecord', id) });

function sayGone(id: string): void {
  inform('That call no longer waits for approval.', recordButton(id));
}
