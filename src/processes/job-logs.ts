import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { WorkspacePaths } from '../state/workspace-paths';
import type { Config } from '../config/schema/config';
import { currentFinder, type SecretFinder } from '../secrets/secret-finder';
import type { Secrets } from '../secrets/secrets';
import { LogPruner } from './log/prune';
import { gapMarker, LogReader } from './log/reader';
import { appearsIn, findIn, type Matches } from './log/search';
import { CLOSED, logFolder, logsFolder, type Track } from './log/segments';
import { tailOf } from './log/tail';
import { LogWriter } from './log/writer';
import { CommandStore, jobsFolder } from './warden/command-store';

export interface Page {
  text: string;
  /** Offsets count the bytes that were written, dropped ones included, so they never move. */
  offset: number;
  /** Null at the end of what has been written so far. */
  next: number | null;
  size: number;
}

interface JobLogsOptions {
  paths: WorkspacePaths;
  config: () => Config;
  secrets?: Pick<Secrets, 'known'>;
}

const NO_SECRETS: readonly string[] = [];
// Logs are polled, and only while someone waits on one: file watches are a scarce resource in an editor,
// and a flood would fire one without pause.
const UNTIL_MS = 50;
const FOLLOW_MS = 250;
const SAVE_BYTES_PER_TURN = 1024 * 1024;
/** A page holds at least one whole character, so paging always advances. */
const SMALLEST_PAGE = 8;

const pause = (ms: number, signal: AbortSignal) => sleep(ms, undefined, { signal }).catch(() => undefined);

/** The output of shell commands, and results too large to send, by call id. All text comes cleaned. */
export class JobLogs {
  private readonly folder: string;
  private readonly home: string;
  private readonly config: () => Config;
  private readonly secrets: () => SecretFinder;
  private readonly pruner: LogPruner;

  constructor({ paths, config, secrets }: JobLogsOptions) {
    this.folder = logsFolder(paths);
    this.home = paths.home;
    this.config = config;
    this.secrets = currentFinder(() => secrets?.known() ?? NO_SECRETS, 'latin1');
    const jobs = new CommandStore(jobsFolder(paths), paths.home);
    const inUse = () => new Set(jobs.ids().map((id) => logFolder(this.folder, id)));
    this.pruner = new LogPruner(this.folder, () => config().jobs, inUse);
  }

  has(id: string): boolean {
    return existsSync(logFolder(this.folder, id));
  }

  async save(id: string, text: string): Promise<void> {
    const bytes = Buffer.from(text);
    const folder = logFolder(this.folder, id);
    // The new key could not read what is left of an earlier text.
    rmSync(folder, { recursive: true, force: true });
    const writer = new LogWriter(
      folder,
      this.home,
      this.config().jobs,
      () => this.pruner.workingBytes,
      this.secrets,
    );
    for (let at = 0; at < bytes.length; at += SAVE_BYTES_PER_TURN) {
      if (at > 0) await nextTurn();
      writer.write('all', bytes.subarray(at, at + SAVE_BYTES_PER_TURN));
    }
    writer.close();
    if (writer.failure) throw new Error(`The result could not be stored: ${writer.failure}`);
    void this.pruner.grew(writer.bytesOnDisk);
  }

  tail(id: string, stderrBytes = Infinity): Promise<string> {
    return tailOf((track) => this.open(id, track), this.config().output.tailBytes, stderrBytes);
  }

  /** A negative offset counts from the end. */
  async page(id: string, offset: number, maxBytes: number): Promise<Page> {
    const reader = this.open(id);
    const { size } = reader;
    const from = offset < 0 ? Math.max(0, size + offset) : Math.min(offset, size);
    // Cleaning can add bytes, as where one that is not UTF-8 becomes a replacement character.
    for (let length = Math.max(maxBytes, SMALLEST_PAGE); ; length >>= 1) {
      const { start, bytes } = await reader.readLines(from, length);
      const skipped = start - from >= SMALLEST_PAGE / 2 ? gapMarker(from, start) : '';
      const text = skipped + reader.text(bytes);
      if (Buffer.byteLength(text) > maxBytes && length >= 2 * SMALLEST_PAGE) continue;
      const end = start + bytes.length;
      return { text, offset: from, next: end < size ? end : null, size };
    }
  }

  find(id: string, text: string, offset: number, maxBytes: number): Promise<Matches> {
    const reader = this.open(id);
    return findIn(reader, text, offset < 0 ? Math.max(0, reader.size + offset) : offset, maxBytes);
  }

  /** True once `text` is in the log, which need not exist yet. False if it is not when `signal` aborts. */
  async until(id: string, text: string, signal: AbortSignal): Promise<boolean> {
    for (let searched = 0; ; await pause(UNTIL_MS, signal)) {
      const lastLook = signal.aborted;
      const reader = this.open(id);
      if (await appearsIn(reader, text, searched)) return true;
      if (lastLook) return false;
      searched = reader.size;
    }
  }

  /** Passes on the log's end and then what is added, at a bounded rate, until it closes or `signal` aborts. */
  async follow(id: string, onText: (text: string) => void, signal: AbortSignal): Promise<void> {
    let [position, lastSize] = [0, -1];
    let allowance = this.config().output.tailBytes;
    for (; !signal.aborted; await pause(FOLLOW_MS, signal)) {
      const closed = this.isClosed(id);
      const reader = this.open(id);
      const behind = reader.size - position > allowance;
      const { start, bytes } = await (behind ? reader.readEnd(allowance) : reader.read(position, allowance));
      // An unfinished line may yet be drawn over, so it waits until the log is quiet.
      const settled = closed || behind || reader.size === lastSize;
      const ready = settled ? bytes : bytes.subarray(0, bytes.lastIndexOf('\n') + 1);
      const text = (start > position ? gapMarker(position, start) : '') + reader.text(ready);
      if (text !== '' && !signal.aborted) onText(text);
      [position, lastSize] = [start + ready.length, reader.size];
      if (closed && position >= reader.size) return;
      allowance = Math.ceil((this.config().output.channelBytesPerSecond * FOLLOW_MS) / 1000);
    }
  }

  prune(): Promise<void> {
    return this.pruner.prune();
  }

  /** The log of a writer that was killed is never marked closed. It counts as closed once it is pruned. */
  private isClosed(id: string): boolean {
    return !this.has(id) || existsSync(join(logFolder(this.folder, id), CLOSED));
  }

  private open(id: string, track: Track = 'all'): LogReader {
    return new LogReader(logFolder(this.folder, id), this.home, track, this.secrets);
  }
}
