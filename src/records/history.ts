import { EventEmitter } from 'node:events';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { statOrUndefined } from '../fs/missing';
import { FileWatch } from '../state/file-watch';
import type { WorkspacePaths } from '../state/workspace-paths';
import type { SecretVault } from '../secrets/secrets';
import type { CallEvent } from './events';
import { GapFinder } from './gaps';
import { allRecords } from './history/all-records';
import { CallIndex } from './history/call-index';
import { type CallFilter, compileFilter } from './history/filter';
import { jobTextOf } from './history/kinds';
import { type SessionSummary, sumSessions } from './history/sessions';
import { type CallSummary, summarize } from './history/summary';
import type { Journal } from './journal';
import { JournalReader } from './journal/reader';
import { journalFolder } from './journal/segment-files';
import { backUpKey, openBackup } from './keys/backup';
import type { KeyPair } from './keys/key-pair';
import { ReadingKeys } from './keys/reading-keys';
import type { CallRecord } from './record';
import { describeJournalFault } from './verification';
import { HOME_STORES, WORKSPACE_STORES } from '../state/stores';

export type { CallFilter, CallSummary, SessionSummary };

/** Events within this time make one `change`. */
const CHANGE_MS = 200;
/** After this many events within `CHANGE_MS`, the `change` waits longer, or redrawing would keep the window busy. */
const BURST = { events: 100, furtherMs: 800 };
/** While a burst lasts, indexing pauses this long after each chunk, so that it does not delay calls. */
const BURST_REST_MS = 8;

export const LOCKED_ADVICE =
  'Its reading key is not here. If the key was moved into SecretStorage, read the history in the editor, or pass ' +
  '--key BACKUP. To restore the key from its backup, run "callkeeper key unlock BACKUP". Recording goes on meanwhile.';

export interface HistoryOptions {
  paths: WorkspacePaths;
  secrets?: { readonly editorVault?: SecretVault | undefined };
  /** This process's own writer, whose events then show at once. */
  journal?: Journal;
  /** Keys for this reading only, as from a backup. */
  extraKeys?: KeyPair[];
}

/** The reading side of the journal. It does nothing until it is asked, and skips segments whose key is missing. */
export class History extends EventEmitter<{ change: []; newListener: [name: string] }> {
  readonly keys: ReadingKeys;
  private readonly gaps: GapFinder;
  private opened: { index: CallIndex; keys: string; storage: string } | undefined;
  private watcher: FileWatch | undefined;
  private eventsSinceChange = 0;
  private burstUntil = 0;
  private changeTimer: NodeJS.Timeout | undefined;

  constructor(private readonly options: HistoryOptions) {
    super();
    this.keys = new ReadingKeys(options.paths.home, options.secrets?.editorVault);
    this.gaps = new GapFinder(options.paths.state);
    this.once('newListener', () => this.watch());
  }

  /** `locked` if any of the history is, even when the rest can be read. */
  async status(): Promise<'open' | 'locked'> {
    const isLocked = async () => (await this.index()).isLocked();
    // Finding a locked segment makes `index` reload the keys, so the second answer may differ.
    return (await isLocked()) && (await isLocked()) ? 'locked' : 'open';
  }

  /** Says what is wrong, if a segment is cut short or missing, or if the reading so far met damaged entries. */
  async damage(): Promise<string | undefined> {
    const fault = await this.gaps.find();
    if (fault) return `The history is damaged, so calls may be missing. ${describeJournalFault(fault)}`;
    const metDamage = (this.opened?.index.journal.damaged.size ?? 0) > 0;
    return metDamage ? 'Some entries are damaged, and were left out.' : undefined;
  }

  /** Newest first. */
  async list(filter: CallFilter, limit: number): Promise<CallSummary[]> {
    const newest = (calls: CallSummary[]) =>
      calls.sort((a, b) => b.times.received - a.times.received).slice(0, limit);
    // A long result is not cached, to bound memory.
    const query = limit <= 2000 ? JSON.stringify([filter, limit]) : undefined;
    const parts = (await this.index()).scan(query, (rows) => rows.latest(filter, limit));
    let found: CallSummary[] = [];
    for await (const { value, restReceivedBy } of parts) {
      if (value.length > 0) found = newest(found.concat(value));
      if (restReceivedBy < (filter.since ?? 0) || restReceivedBy <= (found[limit - 1]?.times.received ?? -1))
        break;
    }
    return found;
  }

  async get(callId: string): Promise<CallRecord | undefined> {
    const index = await this.index();
    const parts = index.scan(`call ${callId}`, (rows) => rows.has(callId));
    for await (const { segment, value } of parts) {
      if (value) return (await index.records(segment, new Set([callId]))).get(callId);
    }
    return undefined;
  }

  /** The sessions that have a matching call, the last active first. */
  async sessions(filter: CallFilter, limit: number): Promise<SessionSummary[]> {
    const scan = (await this.index()).scan(JSON.stringify(filter), (rows) => rows.sessions(filter));
    const parts: SessionSummary[][] = [];
    for await (const { value, restReceivedBy } of scan) {
      parts.push(value);
      if (restReceivedBy < (filter.since ?? 0)) break;
    }
    return sumSessions(parts.flat())
      .sort((a, b) => b.last_at - a.last_at)
      .slice(0, limit);
  }

  /** Oldest first. It reads the journal itself, and neither needs nor builds the index. */
  async *records(filter: CallFilter = {}): AsyncGenerator<CallRecord> {
    const testFor = compileFilter(filter);
    const jobs = new Map<string, string>();
    const jobText = (id: string) => jobs.get(id);
    for await (const record of allRecords((await this.index()).journal)) {
      const call = summarize(record);
      if (call.job && filter.text) jobs.set(call.call_id, jobTextOf(call, call.mainArgument));
      if (testFor(call)?.(call.call_id, call.mainArgument, call.times.received, jobText)) yield record;
    }
  }

  /** Indexes now what the next query would otherwise have to decrypt first. */
  async prepare(): Promise<void> {
    await (await this.index()).complete();
  }

  /** Every event as it was stored, segment by segment. */
  async *events(): AsyncGenerator<CallEvent> {
    const { journal } = await this.index();
    for (const segment of journal.segments()) yield* await journal.events(segment);
  }

  /** The key's file is deleted only after both the backup and SecretStorage have been read back. */
  async moveKeyToEditor(backupFile: string, passphrase: string): Promise<void> {
    await this.keys.store(await backUpKey(this.keys, backupFile, passphrase), 'editor');
  }

  /** Restores the reading key from a backup. */
  async unlock(backupFile: string, passphrase: string, place: 'file' | 'editor'): Promise<void> {
    await this.keys.store(await openBackup(backupFile, passphrase), place);
    this.scheduleChange();
  }

  close(): void {
    this.watcher?.close();
    this.options.journal?.off('event', this.scheduleChange);
    clearTimeout(this.changeTimer);
  }

  private async index(): Promise<CallIndex> {
    const { paths, journal, extraKeys = [] } = this.options;
    journal?.tryFlush();
    const storage = this.storageStamp();
    if (this.opened && this.opened.storage !== storage) {
      this.opened = undefined;
      this.watcher?.check();
    }
    // Keys can appear later: the first record makes one, and another process may restore one.
    if (!this.opened?.keys || this.opened.index.journal.locked.size > 0) {
      const pairs = [...(await this.keys.available()), ...extraKeys];
      const keys = pairs.map((pair) => pair.public).join();
      if (this.opened?.keys !== keys) {
        const reader = new JournalReader(journalFolder(paths.state), pairs);
        const index = new CallIndex(reader, join(paths.state, WORKSPACE_STORES.index), this.pauseInBurst);
        this.opened = { index, keys, storage };
      }
    }
    return this.opened.index;
  }

  /** Changes when the journal's folder or its keys are deleted or replaced. */
  private storageStamp(): string {
    const { home, state } = this.options.paths;
    const folders = [journalFolder(state), join(home, HOME_STORES.publicKeys)].map(statOrUndefined);
    // A folder that is made again may get the same inode, but not the same time of birth.
    return folders.map((stats) => `${stats?.ino} ${stats?.birthtimeMs}`).join();
  }

  private watch(): void {
    this.options.journal?.on('event', this.scheduleChange);
    const { state } = this.options.paths;
    // Heads move at each checkpoint, while segments would wake us for every write. The folders above
    // them show when the state is moved or replaced.
    const folders = [join(state, WORKSPACE_STORES.heads), state, dirname(state)];
    this.watcher = new FileWatch(folders, this.scheduleChange);
  }

  private readonly pauseInBurst = async (): Promise<void> => {
    if (performance.now() < this.burstUntil) await sleep(BURST_REST_MS);
  };

  private readonly scheduleChange = (): void => {
    if (++this.eventsSinceChange === BURST.events)
      this.burstUntil = performance.now() + CHANGE_MS + BURST.furtherMs;
    if (this.eventsSinceChange > 1) return;
    const emitChange = () => {
      this.eventsSinceChange = 0;
      this.emit('change');
    };
    this.changeTimer = setTimeout(() => {
      if (this.eventsSinceChange < BURST.events) emitChange();
      else this.changeTimer = setTimeout(emitChange, BURST.furtherMs).unref();
    }, CHANGE_MS).unref();
  };
}
