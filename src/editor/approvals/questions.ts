import * as vscode from 'vscode';
import type { Approvals, Question } from '../../approvals/approvals';
import { cardText } from '../../approvals/card';
import type { AgentProfiles } from '../../agents/profiles';
import { NoticeBatcher } from '../notice-batcher';
import { cancelledBy } from '../choose';
import { listen } from '../listen';
import { inform, reportingFailure, commandAction, type Notice } from '../notices';
import { Previews } from '../previews';
import { settleWhoAsks } from '../setup/chat';
import { pickAnswer, type Picked } from './question-pick';
import { showQuestionStatus, summaryOf } from './question-status';
import { QueuePlaces } from './queue-places';

const settings = () => vscode.workspace.getConfiguration('callkeeper.approvals');
const guardMs = () => settings().get('guardMilliseconds', 500);

/** The whole card. JSON keeps a script on one line, so one of several lines is also shown as written. */
function wholeText({ card, request }: Question): string {
  const command = request.action.shell?.command ?? '';
  return `${cardText(card)}\n${command.includes('\n') ? `Command:\n${command.replace(/^/gm, '  | ')}\n` : ''}`;
}

/** Puts the host's questions to the user. */
export class Questions implements vscode.Disposable {
  private readonly previews = new Previews('callkeeper-question');
  private readonly positions = new QueuePlaces();
  private readonly notices = new NoticeBatcher<Question>(() => this.notice());
  private readonly parts: vscode.Disposable;
  private reviews = 0;

  constructor(
    private readonly approvals: Approvals,
    private readonly profiles: AgentProfiles,
    private readonly folders: readonly string[],
  ) {
    const track = () =>
      this.positions.update(
        approvals.waiting().map(({ id }) => id),
        Date.now(),
      );
    this.parts = vscode.Disposable.from(
      this.previews,
      this.notices,
      showQuestionStatus(approvals),
      listen(approvals, 'change', track),
    );
  }

  announce(question: Question): void {
    question.closed.addEventListener('abort', () => this.previews.close(question.id));
    if (settings().get('openAtOnce') && this.reviews === 0)
      void reportingFailure(() => this.review(question.id));
    else this.notices.add(question);
  }

  /** Opens the given question, else the one in the active editor, else the oldest; then each next one. */
  async review(id = this.previews.ownerOf(vscode.window.activeTextEditor?.document.uri)): Promise<void> {
    let question = this.find(id) ?? this.approvals.waiting()[0];
    if (!question) return inform('No call waits for approval.');
    this.reviews++;
    try {
      while (question && (await this.act(question, await pickAnswer(question, this.folders, guardMs())))) {
        [question] = this.approvals.waiting();
      }
    } finally {
      this.reviews--;
    }
  }

  /** Answers from a row of the sidebar. With no row there is nothing in view to answer, so it opens one. */
  async answer(id: string | undefined, choice: 'once' | 'deny'): Promise<void> {
    if (id === undefined) return this.review();
    const question = this.find(id);
    if (!question) return inform('That call no longer waits for approval.');
    if (choice === 'once' && (question.card.warning || question.card.changes)) return this.review(id);
    if (this.positions.hasSettled(id, Date.now(), guardMs())) await this.act(question, choice);
    else vscode.window.setStatusBarMessage('The queue has just moved. Check the row and click again.', 4000);
  }

  dispose(): void {
    this.parts.dispose();
  }

  private find(id: string | undefined): Question | undefined {
    return this.approvals.waiting().find((question) => question.id === id);
  }

  /** Resolves with whether the user answered. */
  private async act(question: Question, picked: Picked | undefined): Promise<boolean> {
    const { id, card, request, closed } = question;
    switch (picked) {
      case undefined:
        return false;
      case 'whole':
        await this.previews.show(id, `${card.tool}.callkeeper-call`, wholeText(question));
        return false;
      case 'diff': {
        // Asking for the diff is the user's consent to contact an SSH host.
        const preview = request.action.preview ?? (await request.action.fetchPreview?.());
        if (preview && !closed.aborted)
          await this.previews.showDiff(
            id,
            `${vscode.workspace.asRelativePath(preview.path)} (proposed edit)`,
            preview,
          );
        return false;
      }
      case 'reason': {
        const prompt = {
          title: `Deny ${card.tool}`,
          prompt: 'Tell the agent why, or what to do instead',
          ignoreFocusOut: true,
        };
        const reason = await vscode.window.showInputBox(prompt, cancelledBy(closed));
        if (reason !== undefined) question.answer({ choice: 'deny', reason });
        return reason !== undefined;
      }
      case 'deny':
      case 'dismiss':
        question.answer({ choice: picked });
        return true;
      case 'once':
      case 'session':
      case 'exact':
      case 'workspace':
        question.answer({ choice: picked });
        await settleWhoAsks(this.profiles, request.session);
        return true;
    }
  }

  /** It has no Allow button: a notification appears under a pointer that was aimed at something else. */
  private notice(): Notice | undefined {
    const waiting = this.approvals.waiting();
    const [first] = waiting;
    if (!first || this.reviews > 0) return undefined;
    const more = waiting.length > 1 ? ` (and ${waiting.length - 1} more)` : '';
    return {
      level: 'warning',
      text: summaryOf(first) + more,
      buttons: { Review: commandAction('callkeeper.review', first.id) },
    };
  }
}
