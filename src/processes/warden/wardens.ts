import { isDeepStrictEqual } from 'node:util';
import { orNothing } from '../../errors/caught';
import type { WorkspacePaths } from '../../state/workspace-paths';
import type { Config } from '../../config/schema/config';
import type { KeptProcesses } from '../kept';
import { TMUX, type ProcessTree } from '../process-tree';
import type { KnownSecrets } from '../../secrets/known-secrets';
import { LaunchError } from '../launch';
import { bootId, isRunning } from '../process-table';
import type { Runtime } from '../runtime';
import type { StderrBudget } from '../stderr-budget';
import { sweep } from '../sweep';
import { dialWarden, WardenConnection, type HeldJob, type Streams } from './connection';
import { CommandStore, jobsFolder, type JobEnding, type StoredCommand } from './command-store';
import type { Settings, ShellLaunch } from './link';
import { settingsOf, startWarden, type WardenLocation } from './start';

interface Options {
  paths: WorkspacePaths;
  runtime: Runtime;
  config: () => Config;
  markVariable: string;
  stderr: StderrBudget;
  secrets: KnownSecrets | undefined;
  kept: KeptProcesses;
}

const NEVER_STARTED =
  'Callkeeper or its warden ended before starting it. Send it again, and if that fails too, restart Callkeeper.';

/** A host's dealings with its own warden, and with those of earlier hosts whose commands it has adopted. */
export class Wardens {
  private readonly store: CommandStore;
  /** By the warden's address. */
  private readonly connections = new Map<string, WardenConnection>();
  private readonly watched = new Map<number, ProcessTree>();
  /** The commands whose end is not yet on record. */
  private readonly jobs = new Map<string, HeldJob>();
  private readonly sentSecrets = new WeakMap<WardenConnection, readonly string[]>();
  private readonly closing = new AbortController();
  private own: { connection: WardenConnection; location: WardenLocation } | undefined;
  private settings: Settings;

  constructor(private readonly options: Options) {
    this.store = new CommandStore(jobsFolder(options.paths), options.paths.home);
    options.secrets?.on('change', () => this.sendSecrets(this.connections.values()));
    this.settings = settingsOf(options.config(), 1);
  }

  /** Makes sure that this host's own warden runs, with the present config. */
  prepare() {
    this.sendSettings();
    return (this.own ??= this.startOwn());
  }

  /** Has the tree stopped if this host dies. */
  watch(serial: number, tree: ProcessTree): void {
    this.watched.set(serial, tree);
    this.own?.connection.send({ type: 'watch', serial, tree });
  }

  forget(serial: number): void {
    this.watched.delete(serial);
    this.own?.connection.send({ type: 'forget', serial });
  }

  /** The command is stored before anything is awaited, so that after a crash the next host knows whom to ask. */
  async start(
    { callId, ...job }: { callId: string; command: string; folder: string; mark: string },
    howToRun: () => Promise<Pick<ShellLaunch, 'shell' | 'env'>>,
  ): Promise<HeldJob> {
    const { connection, location } = this.prepare();
    const stored = { ...job, ...location, startedAt: Date.now(), boot: bootId(), unstarted: true };
    this.store.set(callId, stored);
    const launch = { callId, stored, ...(await howToRun()) };
    const held = this.follow(connection, callId, stored);
    this.sendSecrets([connection]);
    connection.send({ type: 'start', launch });
    return held;
  }

  adopt(isOpen: (callId: string) => boolean): HeldJob[] {
    this.store.deleteClaimFiles();
    const adopted: HeldJob[] = [];
    for (const callId of this.store.ids()) {
      const stored = this.stored(callId);
      if (!stored) this.store.delete(callId);
      if (!stored || this.jobs.has(callId) || stored.warden === this.own?.location.warden) continue;
      const connection = this.connections.get(stored.warden) ?? this.connectTo(stored);
      // Listed at once, though the warden's answer is still to come.
      this.options.kept.update({ ...stored, callId, left: stored.left?.filter(isRunning) ?? [] }, connection);
      connection.send({ type: isOpen(callId) ? 'adopt' : 'keep', callId });
      if (isOpen(callId)) adopted.push(this.follow(connection, callId, stored));
    }
    this.sendSettings();
    return adopted;
  }

  release(callId: string): void {
    this.jobs.delete(callId);
    this.tidy(callId);
  }

  announceClosing(): void {
    for (const connection of this.connections.values()) connection.send({ type: 'closing' });
  }

  async close(mode: 'stop' | 'leave-jobs', childrenStopped: Promise<unknown>): Promise<void> {
    const { kept } = this.options;
    if (mode === 'stop') {
      const jobs = [...this.jobs.values()];
      for (const job of jobs) job.stop();
      const stopKept = () => Promise.all(kept.list().map(({ id }) => kept.stop(id)));
      await Promise.all([stopKept(), Promise.allSettled(jobs.map(({ ended }) => ended)).then(stopKept)]);
    }
    await childrenStopped;
    this.closing.abort();
    await Promise.all([...this.connections.values()].map((connection) => connection.close()));
  }

  private startOwn() {
    const { streams, location } = startWarden(this.options, this.settings);
    const connection = this.open(location.warden, Promise.resolve(streams));
    for (const [serial, tree] of this.watched) connection.send({ type: 'watch', serial, tree });
    void connection.closed
      .then(() => {
        this.own = undefined;
        if (connection.ready && !this.closing.signal.aborted) this.prepare();
      })
      // The next launch tries again, and reports why it cannot.
      .catch(() => undefined);
    return { connection, location };
  }

  private connectTo(stored: StoredCommand): WardenConnection {
    const connection = this.open(stored.warden, dialWarden(stored, this.closing.signal));
    connection.send({ type: 'settings', settings: this.settings });
    this.sendSecrets([connection]);
    return connection;
  }

  private open(address: string, streams: Promise<Streams | undefined>): WardenConnection {
    const { kept } = this.options;
    const connection: WardenConnection = new WardenConnection(streams, {
      load: () => this.reserveStderr(),
      left: (report) => {
        kept.update(report, connection);
        this.tidy(report.callId);
      },
      notHeld: (callId) => this.forgetKept(callId),
    });
    this.connections.set(address, connection);
    void connection.closed.then(async () => {
      this.connections.delete(address);
      this.reserveStderr();
      if (this.closing.signal.aborted) return;
      // The warden has ended, and nobody holds what it kept.
      const stored = this.store.ids().filter((callId) => this.stored(callId)?.warden === address);
      for (const callId of new Set([...stored, ...kept.heldBy(connection)])) {
        if (!this.jobs.has(callId) || kept.get(callId)) await this.stopUnheld(this.stored(callId));
        this.forgetKept(callId);
      }
    });
    return connection;
  }

  private follow(connection: WardenConnection, callId: string, stored: StoredCommand): HeldJob {
    const { command, folder, startedAt } = stored;
    const ended = connection.ending(callId).then((ending) => ending ?? this.withoutWarden(callId));
    if (TMUX.test(command)) ended.then(() => this.claimPanes(callId)).catch(() => undefined);
    const stop = () => connection.send({ type: 'stop', callId });
    const job = { callId, command, folder, startedAt, ended, stop };
    this.jobs.set(callId, job);
    return job;
  }

  /** The server may be one that an earlier host's warden keeps. */
  private claimPanes(callId: string): void {
    const since = this.stored(callId)?.root?.started;
    if (since)
      for (const connection of this.connections.values()) connection.send({ type: 'claim_panes', since });
  }

  /** No warden has the command: it never started, its ending is stored, or its warden was killed. */
  private async withoutWarden(callId: string): Promise<JobEnding | undefined> {
    const stored = this.stored(callId);
    // After a power cut, the entry may be older than the warden's last write.
    if (stored?.unstarted && stored.boot === bootId()) throw new LaunchError(NEVER_STARTED);
    if (!stored?.ending) await this.stopUnheld(stored);
    return stored?.ending;
  }

  private async stopUnheld(stored: StoredCommand | undefined): Promise<void> {
    if (stored?.boot !== bootId() || (stored.ending && !stored.left?.length)) return;
    const { root, mark, left } = stored;
    // The root's pid may have been free for long, so it vouches only for itself. Any pane may be the user's.
    const tree = { known: left ?? (root && [root]), mark, since: root?.started ?? 0, ownPanes: left && [] };
    await sweep(tree, this.options.config().output.graceSeconds * 1000).catch(() => undefined);
  }

  private forgetKept(callId: string): void {
    this.options.kept.delete(callId);
    this.tidy(callId);
  }

  /** An entry is needed until the call's end is on record and nothing of the command runs. */
  private tidy(callId: string): void {
    if (!this.jobs.has(callId) && !this.options.kept.get(callId)) this.store.delete(callId);
  }

  /** A power cut can leave an entry torn, and then the job has gone too. */
  private stored(callId: string): StoredCommand | undefined {
    return orNothing(() => this.store.get(callId));
  }

  private sendSecrets(connections: Iterable<WardenConnection>): void {
    const secrets = this.options.secrets?.current() ?? [];
    for (const connection of connections) {
      if (this.sentSecrets.get(connection) !== secrets) connection.send({ type: 'secrets', secrets });
      this.sentSecrets.set(connection, secrets);
    }
  }

  private sendSettings(): void {
    const connections = [...this.connections.values()];
    const adopted = connections.filter((each) => each !== this.own?.connection && each.commands > 0);
    const settings = settingsOf(this.options.config(), 1 + adopted.length);
    if (isDeepStrictEqual(settings, this.settings)) return;
    this.settings = settings;
    for (const connection of connections) connection.send({ type: 'settings', settings });
    this.reserveStderr();
  }

  /** It runs before a command is started, so the room is there before the command can fill it. */
  private reserveStderr(): void {
    const { retainedPerCallBytes, retainedTotalBytes } = this.settings;
    const total = { reserved: 0, retained: 0 };
    for (const { commands, retained } of this.connections.values()) {
      total.reserved += Math.min(commands * retainedPerCallBytes, retainedTotalBytes);
      total.retained += retained;
    }
    this.options.stderr.reserve(total);
  }
}
