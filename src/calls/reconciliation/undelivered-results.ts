import { join } from 'node:path';
import * as z from 'zod';
import type { Config } from '../../config/schema/config';
import { outcomeSchema } from '../../contracts/job';
import type { ToolResult } from '../../contracts/tool';
import { orNothing } from '../../errors/caught';
import { HEALTH_STATES } from '../../health/classify';
import { SealedFileStore } from '../../secrets/sealed-file-store';
import { WORKSPACE_STORES } from '../../state/stores';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { DAY_MS, HOUR_MS } from '../../time/units';

const resultSchema = z.object({
  /** The call that ran. The key is that of the last call to be answered with this result. */
  callId: z.string(),
  operation: z.string(),
  sessionId: z.string(),
  /** No other session's call is a retry of it: its agent knew its job, or the operation has run again. */
  isOwnOnly: z.boolean().optional(),
  /** The user ran the session's call again, and this is the result. */
  isRerun: z.boolean().optional(),
  sentAt: z.number(),
  endedAt: z.number(),
  outcome: outcomeSchema,
  health: z.enum(HEALTH_STATES).optional(),
  exitStatus: z.number().optional(),
  result: z.custom<ToolResult>(),
});

export type UndeliveredResult = z.infer<typeof resultSchema>;

interface Entry extends Pick<
  UndeliveredResult,
  'operation' | 'sessionId' | 'isOwnOnly' | 'isRerun' | 'endedAt'
> {
  /** False while the reply is on its way, or its agent knows the job that has it. */
  isLost: boolean;
  /** The whole of it, if the disk did not take it. */
  unsaved?: UndeliveredResult;
}

/** An agent that is restarted comes back as a new session. After this long, the same call is no retry. */
const RESTART_MS = HOUR_MS;
const MOST_KEPT = 1000;

/**
 * The results of side-effecting calls, from just before their terminal record until their agents have them.
 * A retry of a call whose result was lost gets that result. The journal has it too, but a host cannot read.
 */
export class UndeliveredResults {
  private readonly store: SealedFileStore<UndeliveredResult>;
  /** By call id, oldest first. */
  private readonly entries = new Map<string, Entry>();

  constructor(
    paths: Pick<WorkspacePaths, 'state' | 'home'>,
    private readonly config: () => Config,
    private readonly isConnected: (sessionId: string) => boolean,
  ) {
    this.store = new SealedFileStore(
      join(paths.state, WORKSPACE_STORES.undeliveredResults),
      resultSchema,
      paths.home,
    );
  }

  /** Takes over what earlier hosts left. The result of a call that is still open never became its record. */
  recover(isOpen: (callId: string) => boolean): void {
    const oldest = Date.now() - this.config().jobs.logDays * DAY_MS;
    for (const id of this.store.keys()) {
      const stored = this.read(id);
      if (!stored || isOpen(id) || stored.endedAt < oldest) orNothing(() => this.store.delete(id));
      else this.entries.set(id, entryOf(stored, true));
    }
  }

  keep(id: string, result: UndeliveredResult, isLost: boolean): void {
    const entry = entryOf(result, isLost);
    // Only the latest rerun answers the retry.
    if (result.isRerun) this.takeRerun(result.operation, result.sessionId);
    this.entries.set(id, entry);
    try {
      // If the host dies in this write, the call's end is not on record, and recovery treats it as open.
      this.store.setInPlace(id, result);
    } catch {
      entry.unsaved = result;
    }
    const [oldest] = this.entries.keys();
    if (oldest !== undefined && this.entries.size > MOST_KEPT) this.delete(oldest);
  }

  has(id: string): boolean {
    return this.entries.has(id);
  }

  read(id: string): UndeliveredResult | undefined {
    return this.entries.get(id)?.unsaved ?? this.store.getIfReadable(id);
  }

  markLost(id: string): void {
    const entry = this.entries.get(id);
    if (entry) entry.isLost = true;
  }

  /** Its agent has the result. */
  delete(id: string): void {
    if (this.entries.delete(id)) orNothing(() => this.store.delete(id));
  }

  /** A session has read the job's result or, with `endOnly`, has only been told that the job has ended. */
  markRead(id: string, sessionId: string, endOnly: boolean): void {
    const entry = this.entries.get(id);
    if (entry && this.isFor(entry, sessionId) && !(endOnly && entry.isLost)) this.delete(id);
  }

  /** A native call takes no lost result, since its agent runs it. It does take that of the user's rerun. */
  takeRerun(operation: string, sessionId: string): UndeliveredResult | undefined {
    for (const [id, entry] of this.entries) {
      if (!entry.isRerun || entry.operation !== operation || !this.isFor(entry, sessionId)) continue;
      const result = this.read(id);
      this.delete(id);
      if (result) return result;
    }
    return undefined;
  }

  /** If `retryId` repeats a call whose result was lost, that result becomes the one to deliver for it. */
  takeForRetry(operation: string, sessionId: string, retryId: string): UndeliveredResult | undefined {
    for (const [id, entry] of this.entries) {
      if (!entry.isLost || entry.operation !== operation) continue;
      if (!this.isFor(entry, sessionId)) {
        entry.isOwnOnly = true;
        continue;
      }
      const result = this.read(id);
      if (result) this.keep(retryId, { ...result, sessionId, isOwnOnly: false }, false);
      this.delete(id);
      if (result) return result;
    }
    return undefined;
  }

  private isFor({ sessionId, isOwnOnly, isRerun, endedAt }: Entry, asker: string): boolean {
    if (isRerun && Date.now() - endedAt >= RESTART_MS) return false;
    return (
      sessionId === asker || (!isOwnOnly && Date.now() - endedAt < RESTART_MS && !this.isConnected(sessionId))
    );
  }
}

function entryOf(result: UndeliveredResult, isLost: boolean): Entry {
  const { operation, sessionId, isOwnOnly, isRerun, endedAt } = result;
  return { operation, sessionId, isOwnOnly, isRerun, endedAt, isLost };
}
