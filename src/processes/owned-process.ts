import type { ChildProcess } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import treeKill from 'tree-kill';
import { within } from '../async/waiting';
import type { ProcessTree } from './process-tree';
import type { Identity } from './process-table';
import type { StreamEnd } from './stderr-report';
import { survey, sweep } from './sweep';

/** An exit as it was observed. Both `status` and `signal` are null if none was. */
export interface Exit {
  status: number | null;
  signal: string | null;
  /** It outlasted the grace, and was killed. */
  forced: boolean;
  streamEnd: StreamEnd;
}

export interface Ownership {
  child: ChildProcess;
  identity: Identity;
  /** False if its descendants cannot all be found. */
  isTraceable: boolean;
  /** Absent for a process whose descendants are to be left alone. */
  mark?: string;
  /** What becomes of its descendants when it exits without being stopped. */
  leftovers: 'sweep' | 'keep';
  readers: [stream: Readable | null, onChunk: (chunk: Buffer) => void][];
  graceMs: () => number;
}

/** MCP's stdio shutdown: a server gets a moment to exit at the end of its input, before any signal. */
const END_OF_INPUT_MS = 250;
/** How long to wait for the pipes after the exit: for a sweep to close them, or only for what is in them. */
const PIPE_PATIENCE_MS = { sweep: 500, keep: 50 };
const UNKILLABLE_MS = 1000;
/** A read this large means that more is waiting. */
const FLOOD_BYTES = 16 * 1024;
/** Enough turns of the event loop to empty a full pipe, at one read a turn. */
const TURNS_TO_EMPTY = 16;

/** The one owner of a child, its readers and its descendants. It outlives the request that started it. */
export class OwnedProcess {
  readonly pid: number;
  readonly stdin: Writable | null;
  /** Its exit, once its output has been read. No descendant can hold this up. */
  readonly ended: Promise<Exit>;
  /** Its pipes have closed, which may be long after `ended` if it left something running. */
  readonly drained: Promise<unknown>;
  tree: ProcessTree;
  /** After `stop`: all its descendants were looked for, and none was left. */
  isSurelyStopped = false;
  private readonly exited: Promise<void>;
  private abandon = (): void => undefined;
  private stopping: Promise<Exit> | undefined;
  private forced = false;
  private wasNotFound = false;

  constructor(private readonly owned: Ownership) {
    const { child, identity, mark, readers } = owned;
    this.pid = identity.pid;
    this.tree = { root: identity, since: identity.started, mark, rootOnly: mark === undefined };
    // A write to a process that has gone fails; its exit is what tells the story.
    this.stdin = child.stdin?.on('error', () => undefined) ?? null;
    this.exited = new Promise((resolve) => {
      this.abandon = resolve;
      // cross-spawn reports a missing Windows command as an error, in place of the exit.
      child
        .once('exit', () => resolve())
        .on('error', ({ code }: NodeJS.ErrnoException) => {
          this.wasNotFound = code === 'ENOENT';
          resolve();
        });
    });
    const ends = readers.flatMap(([stream, onChunk]) => (stream ? [drain(stream, onChunk)] : []));
    this.drained = Promise.all(ends);
    this.ended = this.observe(ends);
  }

  get running(): boolean {
    return this.owned.child.exitCode === null && this.owned.child.signalCode === null;
  }

  /** Stops it and its descendants, draining throughout. Safe to call again, and after the exit. */
  stop(): Promise<Exit> {
    return (this.stopping ??= this.shutDown());
  }

  private async observe(ends: Promise<StreamEnd>[]): Promise<Exit> {
    const { child, leftovers } = this.owned;
    await this.exited;
    if (leftovers === 'sweep') void this.stop();
    const streamEnd = await finishReading(ends, PIPE_PATIENCE_MS[this.stopping ? 'sweep' : 'keep']);
    // cmd.exe exits with 1 then, like a program that ran and failed. 127 is what POSIX shells give.
    const status = this.wasNotFound ? 127 : child.exitCode;
    return { status, signal: child.signalCode, forced: this.forced, streamEnd };
  }

  private async shutDown(): Promise<Exit> {
    try {
      if (this.running && this.stdin?.writable) {
        // Look first: a child that has dropped the mark is known only through its living parent.
        this.tree = { ...(await survey(this.tree)), root: this.tree.root };
        this.stdin.end();
        await within(END_OF_INPUT_MS, this.exited);
      }
      const onKill = (pid: number) => (this.forced ||= pid === this.pid);
      this.isSurelyStopped = (await sweep(this.tree, this.owned.graceMs(), onKill)) && this.owned.isTraceable;
    } catch {
      await this.stopUnseen();
    }
    await within(UNKILLABLE_MS, this.exited);
    this.abandon();
    const exit = await this.ended;
    this.stdin?.destroy();
    for (const [stream] of this.owned.readers) stream?.destroy();
    return exit;
  }

  /** With no process table, only a child not yet reaped is surely ours. */
  private async stopUnseen(): Promise<void> {
    for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
      if (!this.running) return;
      this.forced = signal === 'SIGKILL';
      if (process.platform === 'win32' && !this.tree.rootOnly) treeKill(this.pid, signal, () => undefined);
      else this.owned.child.kill(signal);
      await within(this.owned.graceMs(), this.exited);
    }
  }
}

/**
 * Reads a stream to its end. Node would take up to 32 reads from a flooded pipe before doing anything else,
 * so this gives way after each; the writer waits meanwhile, and nothing piles up.
 */
function drain(stream: Readable, onChunk: (chunk: Buffer) => void): Promise<StreamEnd> {
  stream.on('data', (chunk: Buffer) => {
    onChunk(chunk);
    if (chunk.length < FLOOD_BYTES) return;
    stream.pause();
    setImmediate(() => stream.resume());
  });
  return new Promise((resolve) => {
    stream.once('end', () => resolve('eof'));
    stream.on('error', () => resolve('error'));
    stream.once('close', () => resolve('held_open'));
  });
}

/** After an exit: waits for the readers, but not for a descendant that keeps a pipe open. */
async function finishReading(readers: Promise<StreamEnd>[], patienceMs: number): Promise<StreamEnd> {
  const all = Promise.all(readers);
  const giveUp = async (): Promise<StreamEnd[]> => {
    // On a busy host the timer may fire before what the process wrote has had its turn.
    for (let turn = 0; turn < TURNS_TO_EMPTY; turn++) await nextTurn();
    return ['held_open'];
  };
  const ends = (await within(patienceMs, all)) ?? (await Promise.race([all, giveUp()]));
  return ends.find((end) => end !== 'eof') ?? 'eof';
}
