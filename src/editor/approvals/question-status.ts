import * as vscode from 'vscode';
import type { Approvals, Question } from '../../approvals/approvals';
import { listen } from '../listen';
import { plainLabel, plainLine } from '../plain-text';
import { NEEDS_A_PERSON, statusItem } from '../status-item';

export function summaryOf({ card }: Question): string {
  return `${plainLine(card.agent, 40)} wants to call ${card.tool}: ${plainLine(card.target, 120)} (${plainLine(card.risk, 120)})`;
}

/** The count of waiting questions, and the context key that enables their keybinding. */
export function showQuestionStatus(approvals: Approvals): vscode.Disposable {
  const item = statusItem('approvals', 'Callkeeper Approvals');
  item.command = 'callkeeper.review';
  item.backgroundColor = NEEDS_A_PERSON;

  function render(): void {
    const waiting = approvals.waiting();
    const [first] = waiting;
    void vscode.commands.executeCommand('setContext', 'callkeeper.waiting', first !== undefined);
    if (!first) return item.hide();
    item.text = `$(shield) ${waiting.length} to approve: ${plainLabel(first.card.tool, 28)}`;
    item.tooltip = summaryOf(first);
    item.show();
  }

  return vscode.Disposable.from(item, listen(approvals, 'change', render));
}
