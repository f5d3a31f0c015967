import * as vscode from 'vscode';
import type { CallEvent } from '../../records/events';
import type { History } from '../../records/history';
import type { Journal } from '../../records/journal';
import { listen } from '../listen';
import { NoticeBatcher } from '../notice-batcher';
import { commandAction, reportingFailure } from '../notices';
import { plainLine } from '../plain-text';

/** Tells the user when an agent stops on tests that failed, or that files have outdated. */
export function announceTestsLeft(journal: Journal, history: History): vscode.Disposable {
  const notices = new NoticeBatcher<{ sessionId: string; text: string }>(
    ({ sessionId, text }, count) => ({
      level: 'warning',
      text: count === 1 ? text : `${count} agents stopped on failed or stale tests. The last: ${text}`,
      buttons: { 'Open Session': commandAction('callkeeper.openSession', sessionId) },
    }),
    'failedTests',
  );

  async function announce(callId: string): Promise<void> {
    const record = await history.get(callId);
    if (!record?.tests_left) return;
    const command = plainLine(record.target ?? '', 60);
    const how =
      record.tests_left === 'failed'
        ? `with “${command}” failing`
        : `and files have changed since “${command}” passed`;
    notices.add({ sessionId: record.session_id, text: `${record.agent} has stopped ${how}.` });
  }

  function inspect(event: CallEvent): void {
    if (event.kind === 'evidence' && event.tests_left) void reportingFailure(() => announce(event.call_id));
  }

  return vscode.Disposable.from(notices, listen(journal, 'event', inspect));
}
