import * as vscode from 'vscode';

// Higher is further left: what needs a person comes before what merely runs.
const PRIORITIES = { approvals: 11, missed: 10, config: 9, host: 8, attention: 7, job: 6 };

export function statusItem(kind: keyof typeof PRIORITIES, name: string, slot?: number): vscode.StatusBarItem {
  const id = slot === undefined ? kind : `${kind}.${slot}`;
  const priority = PRIORITIES[kind] - (slot ?? 0);
  const item = vscode.window.createStatusBarItem(id, vscode.StatusBarAlignment.Left, priority);
  item.name = name;
  return item;
}

/** The one colour that we use. It means that a person is needed. */
export const NEEDS_A_PERSON = new vscode.ThemeColor('statusBarItem.warningBackground');
