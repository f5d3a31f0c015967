import * as vscode from 'vscode';
import type { Approvals, Question } from '../../approvals/approvals';
import { reportingFailure } from '../notices';
import { askUntil } from '../passing-notice';
import { summaryOf } from './asked';

const GATHER_MS = 300;

/** One notification at a time, for the oldest waiting question that the user has not seen. It goes with it. */
export class QuestionNotice implements vscode.Disposable {
  private readonly seen = new WeakSet<Question>();
  private shown: AbortController | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly approvals: Approvals) {}

  request(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void reportingFailure(() => this.show()), GATHER_MS);
  }

  /** The user knows of the questions that wait now. */
  clear(): void {
    for (const question of this.approvals.waiting()) this.seen.add(question);
    this.shown?.abort();
  }

  dispose(): void {
    this.clear();
    clearTimeout(this.timer);
  }

  /** It has no Allow button: a notification appears under a pointer that was aimed at something else. */
  private async show(): Promise<void> {
    const question = this.approvals.waiting().find((each) => !this.seen.has(each));
    if (!question || this.shown) return;
    this.shown = new AbortController();
    const over = AbortSignal.any([question.closed, this.shown.signal]);
    const choice = await askUntil(over, summaryOf(question), 'Review');
    this.shown = undefined;
    if (over.aborted) this.request();
    else this.clear();
    if (choice) await vscode.commands.executeCommand('callkeeper.review', question.id);
  }
}
