import * as vscode from 'vscode';
import type { Host } from '../../host';
import { listen } from '../listen';
import { findAsked, headingOf, isAtPrompt, isWaiting, type Asked } from './asked';
import { questionRow, questionRows, type Picked, type QuestionRow } from './question-rows';

/**
 * Shows one call's question. Resolves with nothing if it is closed or displaced.
 *
 * It never closes by itself, or keys that were meant for it would reach a file or a terminal. A question that
 * expires is shown as missed, and one that is settled elsewhere says so.
 *
 * Three things keep stray input from approving: Enter starts on a row that does nothing, typing returns there,
 * and for `guardMs` after each change every choice is ignored.
 */
export function pickAnswer(
  first: Asked,
  host: Host,
  guardMs: number,
): Promise<{ asked: Asked; picked: Picked } | undefined> {
  const { approvals, gateway, paths } = host;
  const pick = vscode.window.createQuickPick<QuestionRow>();
  pick.ignoreFocusOut = true;
  let shown: Asked | undefined;
  let wasAtPrompt = false;
  let start: QuestionRow[] = [];
  let guard: NodeJS.Timeout | undefined;
  let following: NodeJS.Immediate | undefined;

  function raiseGuard(): void {
    pick.activeItems = start;
    pick.enabled = false;
    clearTimeout(guard);
    guard = setTimeout(() => (pick.enabled = true), guardMs);
  }

  function show(asked: Asked | undefined): void {
    shown = asked;
    if (asked) {
      wasAtPrompt = isAtPrompt(host, asked);
      const { rows, heading } = questionRows(asked, paths.folders, wasAtPrompt);
      pick.title = isWaiting(asked) ? headingOf(asked) : `Missed: ${headingOf(asked)}`;
      pick.placeholder = `Choose an answer. Escape leaves the question ${isWaiting(asked) ? 'waiting' : 'for later'}.`;
      [pick.items, start] = [rows, [heading]];
    } else {
      pick.placeholder = 'There is nothing to answer. Escape closes this.';
      start = [
        questionRow(
          'info',
          'This call no longer waits',
          'It expired, was withdrawn, or was decided elsewhere',
        ),
      ];
      pick.items = start;
    }
    raiseGuard();
  }

  /** Not at once: a question that expires leaves the queue a moment before it is kept as missed. */
  function follow(): void {
    clearImmediate(following);
    following = setImmediate(() => {
      const asked = findAsked(approvals, first.id);
      if (asked !== shown || (asked && isAtPrompt(host, asked) !== wasAtPrompt)) show(asked);
    });
  }

  return new Promise((resolve) => {
    const listeners = [
      listen(approvals, 'change', follow),
      listen(approvals.missed, 'change', follow),
      listen(gateway, 'change', follow),
    ];
    function finish(picked?: Picked): void {
      clearTimeout(guard);
      clearImmediate(following);
      resolve(shown && picked && { asked: shown, picked });
      vscode.Disposable.from(...listeners, pick).dispose();
    }
    pick.onDidHide(() => finish());
    pick.onDidChangeValue((value) => {
      if (value) pick.value = '';
      raiseGuard();
    });
    pick.onDidAccept(() => {
      const picked = pick.selectedItems[0]?.picks;
      if (!pick.enabled) raiseGuard();
      else if (picked || !shown) finish(picked);
    });
    show(first);
    pick.show();
  });
}
