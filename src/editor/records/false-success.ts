import * as vscode from 'vscode';
import { classify } from '../../health/classify';
import type { CallEvent } from '../../records/events';
import type { History } from '../../records/history';
import type { Journal } from '../../records/journal';
import { NoticeBatcher } from '../notice-batcher';
import { listen } from '../listen';
import { reportingFailure, commandAction } from '../notices';
import { plainLine } from '../plain-text';

/** Tells the user of calls that reported success although their verifier failed. */
export function announceFalseSuccess(journal: Journal, history: History): vscode.Disposable {
  const bursts = new NoticeBatcher<{ callId: string; text: string }>(
    ({ callId, text }, count) => ({
      level: 'warning',
      text:
        count === 1 ? text : `${count} calls reported success but failed their verifiers. The last: ${text}`,
      buttons: { 'Open Record': commandAction('callkeeper.openRecord', callId) },
    }),
    'falseSuccess',
  );

  function inspect(event: CallEvent): void {
    const evidence = 'evidence' in event ? event.evidence : undefined;
    if (evidence?.outcome?.receipt?.status !== 'failed' && evidence?.effect?.receipt?.status !== 'failed')
      return;
    void reportingFailure(async () => {
      // While history is locked, this one event is all that can be known.
      const record = await history.get(event.call_id);
      const { health, reason } = classify(record?.evidence ?? evidence);
      const call = record ? `${record.name} (${plainLine(record.target ?? '', 60)})` : 'A call';
      if (health === 'false_success')
        bursts.add({ callId: event.call_id, text: `${call}: ${record?.health_reason ?? reason}` });
    });
  }

  return vscode.Disposable.from(bursts, listen(journal, 'event', inspect));
}
