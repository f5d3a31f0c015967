import { connect, type Socket } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import type { WorkspacePaths } from '../../state/workspace-paths';
import type { Config } from '../../config/schema/config';
import type { ProcessTree } from '../process-tree';
import type { KnownSecrets } from '../../secrets/known-secrets';
import { LaunchError } from '../launch';
import { logsFolder } from '../log/segments';
import { bootId, identify } from '../process-table';
import type { Runtime } from '../runtime';
import type { StderrBudget } from '../stderr-budget';
import { sweep } from '../sweep';
import { WardenConnection, type HeldJob } from './connection';
import { CommandStore, jobsFolder, type JobEnding, type StoredCommand } from './command-store';
import type { Settings, ShellLaunch } from './link';
import { settingsOf, startWarden } from './start';

const DAY_MS = 86_400_000;

interface Options {
  paths: WorkspacePaths;
  runtime: Runtime;
  config: () => Config;
  markVariable: string;
  stderr: StderrBudget;
  secrets: KnownSecrets | undefined;
}

/** A host's dealings with its own warden, and with those of earlier hosts whose jobs it has adopted. */
export class Wardens {
  private readonly store: CommandStore;
  private readonly connections = new Set<WardenConnection>();
  private readonly watched = new Map<number, ProcessTree>();
  /** Claimed, until their end is on record. */
  private readonly jobs = new Map<string, HeldJob>();
  private readonly sentSecrets = new WeakMap<WardenConnection, readonly string[]>();
  private own: WardenConnection | undefined;
  private settings: Settings;
  private closing = false;

  constructor(private readonly options: Options) {
    this.store = new CommandStore(jobsFolder(options.paths), options.paths.home);
    options.secrets?.on('change', () => this.sendSecrets(this.connections));
    this.settings = settingsOf(options.config(), 1);
  }

  /** Makes sure that this host's own warden runs, with the present config. */
  prepare(): WardenConnection {
    this.sendSettings();
    return (this.own ??= this.startOwn());
  }

  /** Has the family swept if this host dies. */
  watch(serial: number, tree: ProcessTree): void {
    this.watched.set(serial, tree);
    this.own?.send({ type: 'watch', serial, tree });
  }

  forget(serial: number): void {
    this.watched.delete(serial);
    this.own?.send({ type: 'forget', serial });
  }

  start(launch: ShellLaunch): HeldJob {
    const { callId, command, folder } = launch;
    const own = this.prepare();
    this.store.claimNew(callId);
    const job = this.follow(own, { callId, command, folder, startedAt: Date.now() });
    this.sendSecrets([own]);
    own.send({ type: 'start', launch });
    return job;
  }

  async adopt(wanted: (callId: string) => boolean = () => true): Promise<HeldJob[]> {
    const byAddress = new Map<string, WardenConnection>();
    const expiry = Date.now() - this.options.config().jobs.logDays * DAY_MS;
    const expired = (callId: string) => (this.stored(callId)?.ending?.at ?? Infinity) < expiry;
    const claimed = await this.store.claimAbandoned((callId) => wanted(callId) || expired(callId));
    const adopted = claimed.flatMap((callId) => {
      const stored = this.stored(callId);
      if (!stored || !wanted(callId)) {
        // Its host died before the warden heard of it, or between recording its end and releasing it.
        this.store.delete(callId);
        return [];
      }
      const { warden, command, folder, startedAt } = stored;
      const connection = byAddress.get(warden) ?? this.connectTo(warden);
      byAddress.set(warden, connection);
      connection.send({ type: 'adopt', callId });
      return [this.follow(connection, { callId, command, folder, startedAt })];
    });
    this.sendSettings();
    return adopted;
  }

  release(callId: string): void {
    if (this.jobs.delete(callId)) this.store.delete(callId);
  }

  announceClosing(): void {
    for (const connection of this.connections) connection.send({ type: 'closing' });
  }

  async close(mode: 'stop' | 'leave-jobs', childrenStopped: Promise<unknown>): Promise<void> {
    this.closing = true;
    if (mode === 'stop') {
      const jobs = [...this.jobs.values()];
      for (const job of jobs) job.stop();
      await Promise.allSettled(jobs.map(({ ended }) => ended));
    }
    // Before the wait for helpers: an editor gives a closing extension only a few seconds.
    for (const callId of this.jobs.keys()) this.store.letGo(callId);
    await childrenStopped;
    await Promise.all([...this.connections].map((connection) => connection.close()));
  }

  private startOwn(): WardenConnection {
    const { paths, runtime, markVariable } = this.options;
    const since = identify(process.pid).started;
    const orders = {
      markVariable,
      since,
      home: paths.home,
      jobsFolder: jobsFolder(paths),
      logsFolder: logsFolder(paths),
    };
    const own = this.open(...startWarden(runtime, orders, this.settings));
    for (const [serial, tree] of this.watched) own.send({ type: 'watch', serial, tree });
    void own.closed
      .then(() => {
        this.own = undefined;
        if (own.ready && !this.closing) this.prepare();
      })
      // The next launch tries again, and reports why it cannot.
      .catch(() => undefined);
    return own;
  }

  private connectTo(address: string): WardenConnection {
    const socket = connect(address);
    const connection = this.open(socket, socket);
    connection.send({ type: 'settings', settings: this.settings });
    this.sendSecrets([connection]);
    return connection;
  }

  private open(input: Socket, output: Socket): WardenConnection {
    const connection = new WardenConnection(input, output, () => this.reserveStderr());
    this.connections.add(connection);
    void connection.closed.then(() => {
      this.connections.delete(connection);
      this.reserveStderr();
    });
    return connection;
  }

  private follow(connection: WardenConnection, facts: Omit<HeldJob, 'ended' | 'stop'>): HeldJob {
    const { callId } = facts;
    const ended = connection.ending(callId).then((ending) => ending ?? this.withoutWarden(callId));
    const job = { ...facts, ended, stop: () => connection.send({ type: 'stop', callId }) };
    this.jobs.set(callId, job);
    return job;
  }

  /** The warden has gone. Either it stored the ending first, or it was killed and nobody holds the job. */
  private async withoutWarden(callId: string): Promise<JobEnding | undefined> {
    const stored = this.stored(callId);
    if (!stored) throw new LaunchError("Callkeeper's warden ended before it started the command. Try again.");
    const { ending, root, mark, boot } = stored;
    if (!ending && boot === bootId()) {
      // The root's pid may have been free for long, so it vouches only for itself.
      const tree = { known: root ? [root] : [], mark, since: root?.started ?? 0 };
      await sweep(tree, this.options.config().output.graceSeconds * 1000).catch(() => undefined);
    }
    return ending;
  }

  /** A power cut can leave an entry torn, and then the job has gone too. */
  private stored(callId: string): StoredCommand | undefined {
    try {
      return this.store.get(callId);
    } catch {
      return undefined;
    }
  }

  private sendSecrets(connections: Iterable<WardenConnection>): void {
    const secrets = this.options.secrets?.current() ?? [];
    for (const connection of connections) {
      if (this.sentSecrets.get(connection) !== secrets) connection.send({ type: 'secrets', secrets });
      this.sentSecrets.set(connection, secrets);
    }
  }

  private sendSettings(): void {
    const adopted = [...this.connections].filter((each) => each !== this.own && each.commands > 0);
    const settings = settingsOf(this.options.config(), 1 + adopted.length);
    if (isDeepStrictEqual(settings, this.settings)) return;
    this.settings = settings;
    for (const connection of this.connections) connection.send({ type: 'settings', settings });
    this.reserveStderr();
  }

  /** It runs before a command is started, so the room is there before the command can fill it. */
  private reserveStderr(): void {
    const { retainedPerCallBytes, retainedTotalBytes } = this.settings;
    const total = { reserved: 0, retained: 0 };
    for (const { commands, retained } of this.connections) {
      total.reserved += Math.min(commands * retainedPerCallBytes, retainedTotalBytes);
      total.retained += retained;
    }
    this.options.stderr.reserve(total);
  }
}
