import * as vscode from 'vscode';
import type { Approvals } from '../../approvals/approvals';
import { listen } from '../listen';
import { plainLabel } from '../plain-text';
import { NEEDS_A_PERSON, statusItem } from '../status-item';
import { summaryOf, unanswered } from './asked';

/** The counts of waiting and of missed questions, and the context key that enables their keybinding. */
export function showQuestionStatus(approvals: Approvals): vscode.Disposable {
  const waitingItem = statusItem('approvals', 'Callkeeper Approvals');
  const missedItem = statusItem('missed', 'Callkeeper Missed Questions');
  waitingItem.command = 'callkeeper.review';
  missedItem.command = 'callkeeper.reviewMissed';
  waitingItem.backgroundColor = missedItem.backgroundColor = NEEDS_A_PERSON;

  function render(): void {
    const [waiting, missed] = [approvals.waiting(), unanswered(approvals)];
    void vscode.commands.executeCommand(
      'setContext',
      'callkeeper.waiting',
      waiting.length + missed.length > 0,
    );
    if (waiting[0]) {
      waitingItem.text = `$(shield) ${waiting.length} to approve: ${plainLabel(waiting[0].card.tool, 28)}`;
      waitingItem.tooltip = summaryOf(waiting[0]);
      waitingItem.show();
    } else waitingItem.hide();
    if (missed[0]) {
      missedItem.text = `$(watch) ${missed.length} missed`;
      missedItem.tooltip = `You can still answer. ${summaryOf(missed[0])}`;
      missedItem.show();
    } else missedItem.hide();
  }

  // After the window has taken its role, which resets the context key.
  const first = setTimeout(render);
  return vscode.Disposable.from(
    waitingItem,
    missedItem,
    listen(approvals, 'change', render),
    listen(approvals.missed, 'change', render),
    { dispose: () => clearTimeout(first) },
  );
}
