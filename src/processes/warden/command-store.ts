import { rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { SealedFileStore } from '../../secrets/sealed-file-store';
import type { Sample } from '../retention';
import { WORKSPACE_STORES } from '../../state/stores';
import { namesIn } from '../../fs/missing';

const identitySchema = z.object({ pid: z.number(), started: z.number() });

function sampleSchema<Bytes extends z.ZodType>(bytes: Bytes) {
  return z.object({
    retain: z.enum(['tail', 'head', 'both']),
    seen: z.number(),
    head: bytes,
    tail: bytes,
    afterHead: bytes,
    beforeTail: bytes,
    discardedSha256: z.string().nullable(),
  });
}

const base64Bytes = z.codec(z.string(), z.custom<Buffer>(), {
  decode: (text) => Buffer.from(text, 'base64'),
  encode: (bytes) => bytes.toString('base64'),
});

/** Converts between a `Sample` and the `stderr` of an ending, which has its bytes in base64. */
export const sampleCodec = sampleSchema(base64Bytes) satisfies z.ZodType<Sample>;

const endingSchema = z.object({
  at: z.number(),
  status: z.number().nullable(),
  signal: z.string().nullable(),
  forced: z.boolean(),
  streamEnd: z.enum(['eof', 'open', 'held_open', 'error']),
  /** Absent if it ended by itself. `orphaned`: no host came back for it in time. */
  stopped: z.enum(['by_host', 'orphaned', 'warden_ended']).optional(),
  /** It was told to stop, and something of it either survived or could not be looked for. */
  mayStillRun: z.boolean().optional(),
  logFailure: z.string().optional(),
  stderr: sampleSchema(z.base64()),
});

const leftSchema = z.object({ ...identitySchema.shape, program: z.string() });

const jobSchema = z.object({
  command: z.string(),
  folder: z.string(),
  startedAt: z.number(),
  /** The socket of the warden that holds it. */
  warden: z.string(),
  wardenProcess: identitySchema.optional(),
  /** Set by the host. The warden clears it before it starts the command, and starts none if it cannot. */
  unstarted: z.boolean().optional(),
  /** What it left running. */
  left: z.array(leftSchema).optional(),
  mark: z.string(),
  boot: z.string(),
  root: identitySchema.optional(),
  ending: endingSchema.optional(),
});

export type JobEnding = z.infer<typeof endingSchema>;
export type StoredCommand = z.infer<typeof jobSchema>;
export type LeftProcess = z.infer<typeof leftSchema>;

export function jobsFolder(paths: WorkspacePaths): string {
  return join(paths.state, WORKSPACE_STORES.commands);
}

/** The shell commands whose end is not yet on record, or that left something running. */
export class CommandStore {
  private readonly store: SealedFileStore<StoredCommand>;

  constructor(
    private readonly folder: string,
    home: string,
  ) {
    this.store = new SealedFileStore(folder, jobSchema, home);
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

  delete(callId: string): void {
    this.store.delete(callId);
  }

  /** 0.1.0 put an empty file, `<call id>@<host>`, beside each entry. */
  deleteClaimFiles(): void {
    for (const name of namesIn(this.folder))
      if (name.includes('@')) rmSync(join(this.folder, name), { force: true });
  }
}
