import { createHmac } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { WorkspacePaths } from '../state/workspace-paths';
import type { Config } from '../config/schema/config';
import type { Evidence } from '../health/evidence';
import { isTerminal, type CallEvent } from './events';
import type { OpenCall } from './journal/entry';
import { EventQueue } from './journal/event-queue';
import { Writer } from './journal/writer';
import { writeCanonical } from '../json/canonical';

export type { OpenCall };

/** How long after a write the chain is signed and its head moved. */
const CHECKPOINT_MS = 500;
/** In characters. A longer queue is written at once. While that fails, refused calls are dropped from it. */
const MAX_QUEUED = 1024 * 1024;

const END_LOST = {
  kind: 'finished',
  outcome: 'unknown',
  error: 'The journal was replaced by an older copy, which does not say how this call ended.',
  evidence: { request: { reply: { kind: 'lost', cause: 'host_ended' } } },
} as const;

const ignore = () => undefined;
/** Called from a promise's callback, this resolves after every promise callback that is ready has run. */
const nextTick = () => new Promise((resolve) => process.nextTick(resolve));

/** The journal cannot be written. The message says why, and what to do. */
export class JournalError extends Error {
  constructor(folder: string, cause: unknown) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const isFull = code === 'ENOSPC' || code === 'EDQUOT' || code === 'EFBIG';
    super(
      isFull
        ? `The journal cannot be written, because the disk is full (${code}). Free some space for ${folder}.`
        : `The journal in ${folder} cannot be written: ${message}`,
      { cause },
    );
  }
}

/**
 * The writing side of the journal. It cannot read back what it wrote. It emits `resumed` when it writes
 * again after a failure, or after its files were deleted or replaced.
 */
export class Journal extends EventEmitter<{ event: [CallEvent]; resumed: [] }> {
  private readonly queue = new EventQueue();
  private readonly writer: Writer;
  private state: 'writing' | 'failing' | 'closed' = 'writing';
  private checkpointing: NodeJS.Timeout | undefined;
  private lastSync: Promise<unknown> = Promise.resolve();
  /** Undefined unless this is a host's journal, since only a host recovers. */
  private lastRecovery: Promise<unknown> | undefined;
  private nextWrite: Promise<void> | undefined;
  private nextSync: Promise<void> | undefined;

  /** Touches no file: a host that records nothing leaves nothing behind. */
  constructor(private readonly options: { paths: WorkspacePaths; config: () => Config }) {
    super();
    const limit = () => options.config().limits.journalBytes;
    this.writer = new Writer(options.paths, limit, () => queueMicrotask(() => this.afterRepair()));
    // A write past `ulimit -f` raises SIGXFSZ. Node ignores that signal, but write-file-atomic's exit hook
    // makes it fatal. With a listener of ours the write just fails, as on a full disk.
    if (process.platform !== 'win32' && !process.listeners('SIGXFSZ').includes(ignore))
      process.on('SIGXFSZ', ignore);
  }

  /** Never throws. The event is written before the event loop next waits, or by an earlier `flush`. */
  append(event: CallEvent): void {
    if (this.state === 'closed') return;
    if (this.queue.length > MAX_QUEUED && this.state === 'writing') this.tryFlush();
    this.queue.add(event);
    // While nothing can be written, calls are refused or only list jobs. Those must not fill the memory.
    if (isTerminal(event.kind) && this.state === 'failing' && this.queue.length > MAX_QUEUED)
      this.queue.drop(event.call_id);
    if (!this.nextWrite) this.written().catch(ignore);
    this.emit('event', event);
  }

  /** Adds what was learnt about a call afterwards. */
  appendEvidence(callId: string, evidence: Evidence, note: string, lookedAt?: string): void {
    this.append({ kind: 'evidence', call_id: callId, at: Date.now(), evidence, note, looked_at: lookedAt });
  }

  /** Writes every queued event, without a sync. That survives a crash of this process, but not a power cut. */
  flush(): void {
    if (this.state === 'closed') throw this.failure(new Error('the host is shutting down.'));
    if (this.state === 'writing' && this.queue.length === 0 && !this.writer.isBehind) return;
    try {
      this.writer.write(this.queue);
    } catch (cause) {
      this.state = 'failing';
      throw this.failure(cause);
    }
    this.checkpointing ??= setTimeout(() => this.checkpoint(), CHECKPOINT_MS).unref();
    if (this.state === 'writing') return;
    this.state = 'writing';
    this.emit('resumed');
  }

  /** Resolves after the next `flush`, which all callers in this turn of the event loop share. */
  written(): Promise<void> {
    return (this.nextWrite ??= Promise.resolve()
      .then(nextTick)
      .then(() => {
        this.nextWrite = undefined;
        this.flush();
      }));
  }

  /** Writes every event and syncs it to the disk. Callers that arrive during one sync share the next. */
  sync(): Promise<void> {
    if (this.nextSync) return this.nextSync;
    const next = this.lastSync.then(async () => {
      this.nextSync = undefined;
      this.flush();
      await this.writer.sync().catch((cause: unknown) => Promise.reject(this.failure(cause)));
    });
    this.lastSync = next.catch(ignore);
    return (this.nextSync = next);
  }

  /** A keyed hash: the same in every host of this state folder, and useless for guessing `text`. */
  operationKey(operation: unknown): string {
    try {
      const hmac = createHmac('sha256', this.writer.keys.get().operations);
      writeCanonical(operation, (chunk) => hmac.update(chunk));
      return hmac.digest('base64url');
    } catch (cause) {
      throw this.failure(cause);
    }
  }

  /**
   * Gives `close` the calls that dead writers left open. It should append an end, or `adopted`, for each.
   * On a full disk those events wait like any other, and every new call is refused. Only the
   * process that holds the workspace's socket may call this.
   */
  recover(close: (open: OpenCall[]) => Promise<void> | void): Promise<void> {
    this.writer.keys.preload();
    const recovery = Promise.resolve(this.lastRecovery).then(async () => {
      await close(await this.writer.inherit().catch((cause: unknown) => Promise.reject(this.failure(cause))));
      await this.sync().catch(ignore);
    });
    this.lastRecovery = recovery.catch(ignore);
    return recovery;
  }

  /** Calls that are still open are left to the next host's `recover`. */
  async close(): Promise<void> {
    await this.lastSync;
    if (this.state === 'closed') return;
    const complete = this.tryFlush();
    this.state = 'closed';
    clearTimeout(this.checkpointing);
    this.writer.close(complete);
  }

  /** `flush` that returns false instead of throwing. The events stay queued, and the next call gets the error. */
  tryFlush(): boolean {
    try {
      this.flush();
      return true;
    } catch {
      return false;
    }
  }

  /** An older copy of the journal shows calls as open that have ended since. */
  private afterRepair(): void {
    if (!this.lastRecovery || this.state === 'closed') return;
    this.recover((open) => {
      for (const { call_id } of open) this.append({ ...END_LOST, call_id, at: Date.now() });
    }).catch(ignore);
    this.emit('resumed');
  }

  private checkpoint(): void {
    this.writer.checkpoint().catch(() => {
      if (this.state === 'writing') this.state = 'failing';
    });
    this.checkpointing = undefined;
  }

  private failure(cause: unknown): JournalError {
    return new JournalError(this.options.paths.state, cause);
  }
}
