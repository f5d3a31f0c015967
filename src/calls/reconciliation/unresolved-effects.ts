import { join } from 'node:path';
import * as z from 'zod';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { JsonFileStore } from '../../state/json-file-store';
import { orNothing } from '../../errors/caught';
import { effectOf } from '../../health/classify';
import type { Evidence } from '../../health/evidence';
import type { Journal } from '../../records/journal';
import type { CallRecord } from '../../records/record';
import type { Operation } from '../operations';
import { BaselineStore } from './baseline-store';
import { WORKSPACE_STORES } from '../../state/stores';

const effectSchema = z.object({
  callId: z.string(),
  sentAt: z.number(),
  /**
   * - `unknown`: it may have happened.
   * - `absent`: a verifier found nothing. The helper may still have been at work, so a retry looks again.
   * - `happened`: a verifier found the change.
   * - `answered`: a late reply or the user said that it happened, and the agent has yet to hear so.
   */
  effect: z.enum(['unknown', 'absent', 'happened', 'answered']),
});

/** A call that may have acted, and whose reply was lost. */
export type UnresolvedEffect = z.infer<typeof effectSchema> & { key: string };

/** An agent whose command gave a decision, which the user let it give. */
export interface ActingAgent {
  readonly agent: string;
  readonly callId: string;
}

/** The operations that must not simply be dispatched again. They last across restarts. */
export class UnresolvedEffects {
  readonly baselines: BaselineStore;
  readonly folder: string;
  private readonly overruled = new Set<string>();
  /** By operation. Several of its calls may have been running when their helper died. */
  private readonly store: JsonFileStore<z.infer<typeof effectSchema>[]>;
  /** What could not be stored, as on a full disk. It blocks all the same. */
  private readonly unsaved = new Map<string, UnresolvedEffect[]>();
  /** What was last read or stored. It is stored again if its file is lost with the state folder. */
  private readonly known = new Map<string, UnresolvedEffect[]>();

  constructor(
    paths: WorkspacePaths,
    private readonly journal: Journal,
  ) {
    this.folder = join(paths.state, WORKSPACE_STORES.unresolvedEffects);
    this.store = new JsonFileStore(this.folder, z.array(effectSchema));
    this.baselines = new BaselineStore(paths);
    journal.on('resumed', () => {
      for (const key of [...this.known.keys()]) this.readable(key);
      new Map(this.unsaved).forEach((unresolved, key) => this.save(key, unresolved));
    });
  }

  about({ key, wholeKey }: Operation): UnresolvedEffect[] {
    return wholeKey === key ? this.get(key) : [...this.get(key), ...this.get(wholeKey)];
  }

  all(): UnresolvedEffect[] {
    const keys = new Set([...this.store.keys(), ...this.unsaved.keys(), ...this.known.keys()]);
    return [...keys].flatMap((key) => this.get(key));
  }

  keep(entry: UnresolvedEffect): void {
    this.save(entry.key, [...this.besides(entry), entry]);
  }

  lift(entry: UnresolvedEffect): void {
    this.baselines.delete(entry.callId);
    this.save(entry.key, this.besides(entry));
  }

  /** The user let a retry run, though the effect is as unknown as before. */
  overrule(entry: UnresolvedEffect, retryId: string): void {
    this.overruled.add(entry.callId);
    this.journal.appendEvidence(entry.callId, {}, `The user allowed it to run again, as call ${retryId}.`);
    this.lift(entry);
  }

  wasOverruled(callId: string): boolean {
    return this.overruled.has(callId);
  }

  /** Moves a call's unresolved effect, if it still has one, to what the evidence now says. */
  update(key: string, callId: string, evidence: Evidence): void {
    const entry = this.readable(key).find((one) => one.callId === callId);
    if (!entry || entry.effect === 'answered') return;
    const reply = evidence.request?.reply?.kind ?? 'lost';
    if (reply === 'result') this.keep({ ...entry, effect: 'answered' });
    else if (reply !== 'lost') this.lift(entry);
    // Evidence of another layer, such as a refreshed catalog, says nothing about the effect.
    else if (evidence.effect?.receipt ?? evidence.outcome?.receipt)
      this.keep({ ...entry, effect: effectOf(evidence) });
  }

  /** Lets a tool look again at each call whose effect is unknown, and tell what it finds. */
  revisit(look: (callId: string, tell: (evidence: Evidence, note: string) => void) => void): void {
    for (const { key, callId } of this.all().filter(({ effect }) => effect === 'unknown')) {
      look(callId, (evidence, note) => {
        this.journal.appendEvidence(callId, evidence, note);
        this.update(key, callId, evidence);
      });
    }
  }

  /** Appends the user's or an agent's word on whether a call's change happened, and lifts its block. */
  decide(callId: string, happened: boolean, by?: ActingAgent): void {
    const kind = by ? 'agent' : 'user';
    const reason = happened ? undefined : `the ${kind} found that the change did not happen`;
    const receipt = { status: happened ? 'passed' : 'failed', at: Date.now(), reason } as const;
    const finding = happened ? 'happened' : 'did not happen';
    const note = by
      ? `The agent ${JSON.stringify(by.agent)} said that it ${finding}, in call ${by.callId}, which the user allowed.`
      : `The user decided that it ${finding}.`;
    const evidence: Evidence = { effect: { verifier: { kind }, receipt } };
    this.journal.appendEvidence(callId, evidence, note);
    this.journal.flush();
    this.baselines.delete(callId);
    for (const entry of this.all().filter((one) => one.callId === callId)) {
      if (happened) this.keep({ ...entry, effect: 'answered' });
      // A running host takes a missing file for a lost one, so an empty list is left in its place.
      else this.save(entry.key, this.besides(entry), { keepFile: true });
    }
  }

  /** Takes back what the user or an agent said of a call. It blocks its operation again, until `decide`. */
  reopen({ call_id: callId, operation, times }: Pick<CallRecord, 'call_id' | 'operation' | 'times'>): void {
    const receipt = { status: 'inconclusive', at: Date.now(), reason: 'the finding was taken back' } as const;
    this.journal.appendEvidence(callId, { effect: { receipt } }, 'That finding was taken back.');
    this.journal.flush();
    const sentAt = times.dispatched ?? times.received;
    if (operation !== null) this.keep({ key: operation, callId, sentAt, effect: 'unknown' });
  }

  private get(key: string): UnresolvedEffect[] {
    const found = this.unsaved.get(key) ?? this.store.get(key)?.map((stored) => ({ ...stored, key }));
    const known = this.known.get(key);
    if (found) this.known.set(key, found);
    else if (known) this.save(key, known);
    return found ?? known ?? [];
  }

  /** A damaged file refuses a new call, but must not keep a dispatched one from ending. */
  private readable(key: string): UnresolvedEffect[] {
    return orNothing(() => this.get(key)) ?? [];
  }

  private besides({ key, callId }: UnresolvedEffect): UnresolvedEffect[] {
    return this.readable(key).filter((other) => other.callId !== callId);
  }

  private save(key: string, unresolved: UnresolvedEffect[], { keepFile = false } = {}): void {
    const stored = unresolved.map(({ callId, sentAt, effect }) => ({ callId, sentAt, effect }));
    if (stored.length > 0) this.known.set(key, unresolved);
    else this.known.delete(key);
    try {
      if (stored.length > 0 || keepFile) this.store.set(key, stored);
      else this.store.delete(key);
      this.unsaved.delete(key);
    } catch {
      this.unsaved.set(key, unresolved);
    }
  }
}

/** Whether the call's effect rests on somebody's word, which can be corrected. */
export function wasReconciled({ evidence: { effect } }: Pick<CallRecord, 'evidence'>): boolean {
  const isWord = effect?.verifier?.kind === 'user' || effect?.verifier?.kind === 'agent';
  return isWord && (effect.receipt?.status === 'passed' || effect.receipt?.status === 'failed');
}

/** It can be weeks old, and whoever reads of it must be able to tell. */
export function firstAttempt({ callId, sentAt }: Pick<UnresolvedEffect, 'callId' | 'sentAt'>): string {
  return `The first attempt (call ${callId}, sent ${new Date(sentAt).toISOString().slice(0, 16)}Z)`;
}

/** For the user who is asked about a retry, and for the agent whose retry is refused. */
export function retryWarning(entry: UnresolvedEffect): string {
  if (entry.effect === 'answered')
    return `${firstAttempt(entry)} lost its reply, but it did happen. Running it again would do it twice.`;
  return entry.effect === 'happened'
    ? `${firstAttempt(entry)} lost its reply, but it did happen: its verifier found the change. Running it again would do it twice.`
    : `${firstAttempt(entry)} lost its reply, and may have happened. Running it again could do it twice.`;
}
