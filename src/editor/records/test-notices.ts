import * as vscode from 'vscode';
import type { CallEvent } from '../../records/events';
import type { History } from '../../records/history';
import type { Journal } from '../../records/journal';
import { listen } from '../listen';
import { NoticeBatcher } from '../notice-batcher';
import { commandAction, reportingFailure } from '../notices';
import { plainLine } from '../plain-text';

interface Stop {
  sessionId: string;
  callId: string;
  over: AbortController;
}

/** Tells the user when an agent stops on tests that failed, or that files have outdated, for as long as that holds. */
export function announceTestsLeft(journal: Journal, history: History): vscode.Disposable {
  const stops = new Map<string, Stop>();
  let unannounced: { stop: Stop; text: string }[] = [];
  const notices = new NoticeBatcher<void>(() => {
    const burst = unannounced.filter(({ stop }) => !stop.over.signal.aborted);
    unannounced = [];
    const last = burst.at(-1);
    const several =
      burst.length > 1 ? `${burst.length} agents stopped on failed or stale tests. The last: ` : '';
    return (
      last && {
        level: 'warning',
        text: several + last.text,
        buttons: { 'Open Session': commandAction('callkeeper.openSession', last.stop.sessionId) },
        until: AbortSignal.any(burst.map(({ stop }) => stop.over.signal)),
      }
    );
  }, 'failedTests');

  function withdraw(isOver: (stop: Stop) => boolean): void {
    for (const stop of stops.values()) {
      if (!isOver(stop)) continue;
      stops.delete(stop.callId);
      stop.over.abort();
    }
  }

  async function announce(callId: string): Promise<void> {
    // Its session is known only from the record, and the flag may be cleared while that is read.
    const stop: Stop = { callId, sessionId: '', over: new AbortController() };
    stops.set(callId, stop);
    const record = await history.get(callId);
    if (!record?.tests_left) return;
    const command = plainLine(record.target ?? '', 60);
    const how =
      record.tests_left === 'failed'
        ? `with “${command}” failing`
        : `and files have changed since “${command}” passed`;
    stop.sessionId = record.session_id;
    unannounced.push({ stop, text: `${record.agent} has stopped ${how}.` });
    notices.add();
  }

  function inspect(event: CallEvent): void {
    if (event.kind === 'received') withdraw(({ sessionId }) => sessionId === event.session_id);
    if (event.kind === 'acknowledged' || (event.kind === 'evidence' && event.tests_left !== undefined))
      withdraw(({ callId }) => callId === event.call_id);
    if (event.kind === 'evidence' && event.tests_left) void reportingFailure(() => announce(event.call_id));
  }

  return vscode.Disposable.from(notices, listen(journal, 'event', inspect), {
    dispose: () => withdraw(() => true),
  });
}
