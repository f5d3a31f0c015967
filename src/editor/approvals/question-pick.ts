import * as vscode from 'vscode';
import type { Choice } from '../../approvals/card';
import type { Question } from '../../approvals/question';
import { plainLabel, plainLine } from '../plain-text';
import { cardLines, choiceLines } from './card-lines';

export type Picked = Choice['id'] | 'reason' | 'dismiss' | 'whole' | 'diff';

interface Row extends vscode.QuickPickItem {
  /** Absent from the rows that state the facts. */
  picks?: Picked;
}

const ICONS: Record<Choice['id'], string> = {
  once: 'check',
  session: 'check-all',
  exact: 'pin',
  workspace: 'pass',
  deny: 'close',
};
const SEPARATOR: Row = { label: '', kind: vscode.QuickPickItemKind.Separator };

function row(icon: string, label: string, description?: string, picks?: Picked): Row {
  return {
    label: plainLabel(label),
    description: description && plainLabel(description),
    iconPath: new vscode.ThemeIcon(icon),
    alwaysShow: true,
    picks,
  };
}

function actionRows({ choices }: Question): Row[] {
  return [
    SEPARATOR,
    ...choices.flatMap((choice) =>
      choiceLines(choice, ICONS[choice.id]).map(({ icon, text, note }, index) =>
        row(icon, text, note, index === 0 ? choice.id : undefined),
      ),
    ),
    row('comment', 'Deny with a reason…', 'The agent reads it', 'reason'),
    row('trash', 'Dismiss', 'Ends the call with no decision', 'dismiss'),
  ];
}

/**
 * Shows one question, which never changes while it is open. Resolves with nothing if it is closed,
 * displaced or settled elsewhere. Three things keep stray input from approving: Enter starts on a row
 * that does nothing, typing returns there, and for `guardMs` every choice is ignored.
 */
export function pickAnswer(
  question: Question,
  folders: readonly string[],
  guardMs: number,
): Promise<Picked | undefined> {
  const { card, expiresAt, closed } = question;
  const expiry = new Date(expiresAt).toLocaleTimeString(vscode.env.language);
  const { preview, fetchPreview } = question.request.action;
  const lines = cardLines(card, { expiry, folders, hasDiff: (preview ?? fetchPreview) !== undefined });
  const facts = lines.map(({ icon, text, note, opens }) => row(icon, text, note, opens));
  const pick = vscode.window.createQuickPick<Row>();
  pick.title = `${plainLine(card.agent, 30)} wants to call ${card.tool}`;
  pick.placeholder = 'Choose an answer. Escape leaves the question waiting.';
  pick.items = [...facts, ...actionRows(question)];
  pick.ignoreFocusOut = true;

  let guard: NodeJS.Timeout | undefined;
  function raiseGuard(): void {
    pick.activeItems = facts.slice(-1);
    pick.enabled = false;
    clearTimeout(guard);
    guard = setTimeout(() => (pick.enabled = true), guardMs);
  }

  return new Promise((resolve) => {
    function finish(picked?: Picked): void {
      clearTimeout(guard);
      closed.removeEventListener('abort', abandon);
      resolve(picked);
      pick.dispose();
    }
    const abandon = () => finish();
    closed.addEventListener('abort', abandon);
    pick.onDidHide(abandon);
    pick.onDidChangeValue((value) => {
      if (value) pick.value = '';
      raiseGuard();
    });
    pick.onDidAccept(() => {
      const picked = pick.selectedItems[0]?.picks;
      if (!pick.enabled) raiseGuard();
      else if (picked) finish(picked);
    });
    raiseGuard();
    pick.show();
  });
}
