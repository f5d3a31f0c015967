import * as vscode from 'vscode';
import type { Card } from '../../approvals/card';
import { isTerminal, type CallEvent } from '../../records/events';
import type { Journal } from '../../records/journal';
import { listen } from '../listen';
import { commandAction, warn } from '../notices';
import { plainLine } from '../plain-text';
import { describeCall } from './asked';

/** Why a call that the user allowed did not run. Undefined if it did. */
function obstacleIn(event: CallEvent, isEdit: boolean): string | undefined {
  switch (event.kind) {
    case 'failed_before_dispatch':
      return event.error;
    case 'cancelled': {
      const { verdict, by, reason, rule } = event.decision;
      if (by === 'user') return undefined;
      if (verdict === 'expired') return 'Its question had just expired. You can allow it again as missed.';
      if (verdict === 'denied') return reason ?? `The config now denies it${rule ? `: ${rule}` : ''}.`;
      return reason ?? 'Its agent had withdrawn it.';
    }
    case 'finished':
    case 'cancelled_after_dispatch': {
      const reply = event.evidence?.request?.reply?.kind;
      // An edit is made whole or not at all, so one that failed has not run.
      return reply === 'not_sent' || (isEdit && reply === 'tool_error') ? (event.error ?? '') : undefined;
    }
    default:
      return undefined;
  }
}

/** Tells the user when a call that they allowed could not run after all. */
export class NotRunNotices implements vscode.Disposable {
  private readonly allowed = new Map<string, { card: Card; isEdit: boolean }>();
  private readonly listener: vscode.Disposable;

  constructor(journal: Journal) {
    this.listener = listen(journal, 'event', (event: CallEvent) => {
      const call = isTerminal(event.kind) ? this.allowed.get(event.call_id) : undefined;
      if (!call) return;
      this.allowed.delete(event.call_id);
      const obstacle = obstacleIn(event, call.isEdit);
      if (obstacle === undefined) return;
      warn(`You allowed “${describeCall(call.card)}”, but it did not run. ${plainLine(obstacle, 400)}`, {
        'Open Record': commandAction('callkeeper.openRecord', event.call_id),
      });
    });
  }

  follow(callId: string, card: Card, isEdit: boolean): void {
    this.allowed.set(callId, { card, isEdit });
  }

  dispose(): void {
    this.listener.dispose();
  }
}
