import * as vscode from 'vscode';
import type { Choice } from '../../approvals/card';
import { LATE_ANSWER_MS, type MissedQuestion } from '../../approvals/missed-questions';
import { separator } from '../choose';
import { shortTime, timeOfDay } from '../pages/times';
import { plainLabel } from '../plain-text';
import { isWaiting, type Asked } from './asked';
import { cardLines, choiceLines } from './card-lines';

export type Picked = Choice['id'] | 'reason' | 'dismiss' | 'whole' | 'diff';

export interface QuestionRow extends vscode.QuickPickItem {
  /** Absent from the rows that describe the call. */
  picks?: Picked;
}

const ICONS: Record<Choice['id'], string> = {
  once: 'check',
  session: 'check-all',
  exact: 'pin',
  workspace: 'pass',
  deny: 'close',
};

const AT_PROMPT_ADVICE = 'The agent waits at its own prompt. Only an answer there lets it go on';

export function questionRow(icon: string, label: string, description?: string, picks?: Picked): QuestionRow {
  return {
    label: plainLabel(label),
    description: description && plainLabel(description),
    iconPath: new vscode.ThemeIcon(icon),
    alwaysShow: true,
    picks,
  };
}

function timeLine(asked: Asked): string {
  if (isWaiting(asked)) return `Expires at ${timeOfDay(asked.expiresAt)}`;
  const { answer, missedAt, isLeftToPrompt } = asked;
  const now = Date.now();
  if (answer) return `You allowed it. Its retry can run until ${shortTime(answer.at + LATE_ANSWER_MS, now)}`;
  return `Missed at ${shortTime(missedAt, now)}. ${isLeftToPrompt ? "It went on to the agent's own prompt" : 'Nothing ran'}`;
}

function lateChoices({ answer, isCut }: MissedQuestion, isAtPrompt: boolean): Choice[] {
  const deny: Choice = { id: 'deny', label: 'Deny', detail: 'The agent is told not to retry' };
  if (answer || isCut) return [deny];
  const detail = isAtPrompt
    ? 'Only if the agent sends it again'
    : 'The agent is told, and its retry runs unasked';
  return [{ id: 'once', label: 'Allow once', detail }, deny];
}

function hasDiff(asked: Asked): boolean {
  if (!isWaiting(asked)) return asked.preview !== undefined;
  const { preview, fetchPreview } = asked.request.action;
  return (preview ?? fetchPreview) !== undefined;
}

/** What a question describes, and below a line, what can be chosen: to look closer, or to answer. */
export function questionRows(asked: Asked, folders: readonly string[], isAtPrompt: boolean) {
  const isCut = !isWaiting(asked) && asked.isCut;
  const facts = [
    ...cardLines(asked.card, folders).map(({ icon, text, note }) => questionRow(icon, text, note)),
    ...(isCut ? [questionRow('warning', 'It was too large to keep, so the agent must ask again')] : []),
    ...(isAtPrompt ? [questionRow('debug-pause', AT_PROMPT_ADVICE)] : []),
  ];
  // Enter starts on it, so its highlight is a band above the answers.
  const heading = questionRow('arrow-down', 'Your answer', timeLine(asked));
  const answers = (isWaiting(asked) ? asked.choices : lateChoices(asked, isAtPrompt)).flatMap((choice) =>
    choiceLines(choice, ICONS[choice.id]).map(({ icon, text, note }, index) =>
      questionRow(icon, text, note, index === 0 ? choice.id : undefined),
    ),
  );
  const isUsers = isWaiting(asked) && asked.request.byUser;
  const dismissal = isWaiting(asked) ? 'Ends the call with no decision' : 'Forgets it. A retry asks again';
  const rows = [
    ...facts,
    separator('Look first'),
    ...(hasDiff(asked) ? [questionRow('diff', 'Show diff', undefined, 'diff')] : []),
    questionRow('go-to-file', 'Show whole arguments', asked.card.changes && 'And what changed', 'whole'),
    separator(''),
    heading,
    ...answers,
    ...(isUsers ? [] : [questionRow('comment', 'Deny with a reason…', 'The agent reads it', 'reason')]),
    questionRow('trash', 'Dismiss', dismissal, 'dismiss'),
  ];
  return { rows, heading };
}
