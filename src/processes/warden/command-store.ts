import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { JsonFileStore } from '../../state/json-file-store';
import { bootId, identify, isSameProcess, processTable } from '../process-table';
import type { Sample } from '../retention';
import { WORKSPACE_STORES } from '../../state/stores';
import { namesIn, isMissing } from '../../fs/missing';

const identitySchema = z.object({ pid: z.number(), started: z.number() });

const endingSchema = z.object({
  at: z.number(),
  status: z.number().nullable(),
  signal: z.string().nullable(),
  forced: z.boolean(),
  streamEnd: z.enum(['eof', 'open', 'held_open', 'error']),
  /** Absent if it ended by itself. `orphaned`: no host came back for it in time. */
  stopped: z.enum(['by_host', 'orphaned', 'warden_ended']).optional(),
  logFailure: z.string().optional(),
  /** A `Sample`, with its bytes in base64. */
  stderr: z.object({
    retain: z.enum(['tail', 'head', 'both']),
    seen: z.number(),
    head: z.base64(),
    tail: z.base64(),
    afterHead: z.base64(),
    beforeTail: z.base64(),
    discardedSha256: z.string().nullable(),
  }),
});

const jobSchema = z.object({
  command: z.string(),
  folder: z.string(),
  startedAt: z.number(),
  /** The socket of the warden that holds it. */
  warden: z.string(),
  mark: z.string(),
  boot: z.string(),
  root: identitySchema.optional(),
  ending: endingSchema.optional(),
});

export type JobEnding = z.infer<typeof endingSchema>;
export type StoredCommand = z.infer<typeof jobSchema>;

const NOBODY = 'nobody';

export function encodeSample(sample: Sample): JobEnding['stderr'] {
  return withBytes(sample, (bytes) => bytes.toString('base64'));
}

export function decodeSample(stored: JobEnding['stderr']): Sample {
  return withBytes(stored, (text) => Buffer.from(text, 'base64'));
}

function withBytes<From, To>(sample: Sample<From>, convert: (bytes: From) => To): Sample<To> {
  const { head, tail, afterHead, beforeTail } = sample;
  return {
    ...sample,
    head: convert(head),
    tail: convert(tail),
    afterHead: convert(afterHead),
    beforeTail: convert(beforeTail),
  };
}

export function jobsFolder(paths: WorkspacePaths): string {
  return join(paths.state, WORKSPACE_STORES.commands);
}

/**
 * The shell calls whose end is not yet on record. The warden writes what it knows of each. Beside that lies
 * an empty file, `<call id>@<holder>`, naming the host that will record the end; a host takes a job over by
 * renaming it, which only one can do.
 */
export class CommandStore {
  private readonly store: JsonFileStore<StoredCommand>;
  private ownName: string | undefined;

  constructor(private readonly folder: string) {
    this.store = new JsonFileStore(folder, jobSchema);
  }

  ids(): string[] {
    return this.store.keys();
  }

  get(callId: string): StoredCommand | undefined {
    return this.store.get(callId);
  }

  /** Not synced: a job does not outlive the machine, and the journal has the attempt. */
  set(callId: string, job: StoredCommand): void {
    this.store.set(callId, job, { fsync: false });
  }

  claimNew(callId: string): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileSync(this.claim(callId, this.self), '', { mode: 0o600 });
  }

  /** Claims each wanted job whose holder has let go or died. */
  async claimAbandoned(wanted: (callId: string) => boolean): Promise<string[]> {
    const claims = namesIn(this.folder).flatMap((name) => {
      const [, id, holder] = /^(.+)@(.+)$/.exec(name) ?? [];
      return id && holder ? [{ callId: decodeURIComponent(id), holder }] : [];
    });
    if (claims.length === 0) return [];
    const table = await processTable().catch(() => []);
    const lives = (holder: string) => {
      const [boot, pid, started] = holder.split('-');
      return (
        boot === bootId() &&
        table.some((row) => isSameProcess(row, { pid: Number(pid), started: Number(started) }))
      );
    };
    return claims
      .filter(
        ({ callId, holder }) => wanted(callId) && !lives(holder) && this.pass(callId, holder, this.self),
      )
      .map(({ callId }) => callId);
  }

  /** Lets the next host have it, though this process may live on. */
  letGo(callId: string): void {
    this.pass(callId, this.self, NOBODY);
  }

  delete(callId: string): void {
    this.store.delete(callId);
    for (const holder of [this.self, NOBODY]) rmSync(this.claim(callId, holder), { force: true });
  }

  private get self(): string {
    return (this.ownName ??= `${bootId()}-${process.pid}-${identify(process.pid).started}`);
  }

  private claim(callId: string, holder: string): string {
    return join(this.folder, `${encodeURIComponent(callId)}@${holder}`);
  }

  private pass(callId: string, from: string, to: string): boolean {
    try {
      renameSync(this.claim(callId, from), this.claim(callId, to));
      return true;
    } catch (error) {
      if (isMissing(error)) return false;
      throw error;
    }
  }
}
