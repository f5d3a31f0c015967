import type { Readable, Writable } from 'node:stream';
import { isDeepStrictEqual } from 'node:util';
import type { ProcessTree } from '../process-tree';
import { graceMs } from '../grace';
import { OpenLogs } from '../log/open-logs';
import { markOfAll } from '../marks';
import { StderrBudget } from '../stderr-budget';
import { survey, sweep } from '../sweep';
import { HeldCommand, type Surroundings } from './held-command';
import { CommandStore, type JobEnding, type LeftProcess } from './command-store';
import { Link, type FromWarden, type Orders, type Settings, type ShellLaunch, type ToWarden } from './link';
import { LogSecrets } from './log-secrets';

type HostLink = Link<ToWarden, FromWarden>;

interface Held {
  command: HeldCommand;
  /** Absent while it waits for the next host. */
  host?: HostLink;
  orphanTimer?: NodeJS.Timeout;
}

const CHECK_MS = 1000;

/**
 * Serves the host that started it, and any later host that adopts one of its commands. It is done when its
 * own host has gone and nothing of any command is left.
 */
export class Warden {
  readonly done: Promise<void>;
  private finish = (): void => undefined;
  private readonly watched = new Map<number, ProcessTree>();
  private readonly held = new Map<string, Held>();
  private readonly links = new Set<HostLink>();
  private readonly around: Surroundings;
  private readonly secrets: LogSecrets;
  private ownHost: HostLink | undefined;
  private closingSince: number | undefined;
  private reportDue = false;
  private checkTimer: NodeJS.Timeout | undefined;

  /**
   * `listen` is first called once its own host has gone. By then it has read all that this host sent, so the
   * next host cannot ask about a command whose `start` is still in the pipe.
   */
  constructor(
    private readonly orders: Orders,
    private settings: Settings,
    private readonly listen: () => void,
  ) {
    const store = new CommandStore(orders.jobsFolder, orders.home);
    this.secrets = new LogSecrets(orders.home);
    this.around = {
      home: orders.home,
      store,
      logs: new OpenLogs(
        orders.logsFolder,
        orders.home,
        () => this.settings,
        () => store.ids(),
        this.secrets.finder,
      ),
      stderr: new StderrBudget(() => this.settings).on('change', () => this.reportSoon()),
      graceMs: () => graceMs(this.settings.graceSeconds, this.closingSince, performance.now()),
    };
    // Any pane that is open by then may be the user's.
    this.done = new Promise<void>((resolve) => (this.finish = resolve)).then(() =>
      this.sweepAll('shell', { ownPanes: [] }),
    );
  }

  /** The first to be served is its own host. */
  serve(input: Readable, output: Writable): void {
    const link: HostLink = new Link(input, output, (message) => this.receive(message, link));
    this.ownHost ??= link;
    this.links.add(link);
    link.send({ type: 'ready' });
    void link.closed.then(() => this.hostEnded(link));
  }

  /** The warden itself is being told to end, as at logout. Its commands cannot go on without it. */
  async stopEverything(): Promise<void> {
    await Promise.all([...this.held.keys()].map((callId) => this.stop(callId, 'warden_ended')));
    this.finish();
  }

  private receive(message: ToWarden, link: HostLink): void {
    switch (message.type) {
      case 'settings':
        this.settings = message.settings;
        return this.around.stderr.makeRoom();
      case 'secrets':
        return this.secrets.update(link, message.secrets);
      case 'watch':
        return void this.watched.set(message.serial, message.tree);
      case 'forget':
        return void this.watched.delete(message.serial);
      case 'start':
        return void this.run(message.launch, link);
      case 'adopt':
      case 'keep':
        return this.handOver(message.callId, link, message.type === 'adopt');
      case 'stop':
        return void this.stop(message.callId, 'by_host').then((processes) =>
          link.send({ type: 'stopped', callId: message.callId, processes }),
        );
      case 'claim_panes':
        return this.held.forEach(({ command }) => void command.leftovers?.claimPanes(message.since));
      case 'closing':
        return void (this.closingSince ??= performance.now());
    }
  }

  private async run(launch: ShellLaunch, host: HostLink): Promise<void> {
    const { callId } = launch;
    let held: Held | undefined;
    try {
      held = { command: new HeldCommand(launch, this.around), host };
      this.held.set(callId, held);
      const ending = await held.command.ended;
      // First, since the host gives the command's room to others as soon as it hears of the end.
      this.reportRetained();
      this.reportLeft(held);
      held.host?.send({ type: 'ended', callId, ending });
      this.checkSoon();
    } catch (error) {
      (held?.host ?? host).send({ type: 'not_started', callId, message: (error as Error).message });
      this.drop(callId);
    }
  }

  private async stop(callId: string, reason: JobEnding['stopped']): Promise<LeftProcess[]> {
    const held = this.held.get(callId);
    if (!held) return [];
    const stopped = await held.command.stop(reason);
    await this.check(held);
    return stopped;
  }

  /** A running command goes only to a host that will record its end. Otherwise it stays an orphan. */
  private handOver(callId: string, host: HostLink, callIsOpen: boolean): void {
    const held = this.held.get(callId);
    if (!held) return host.send({ type: 'not_held', callId });
    const { ending } = held.command.stored;
    if (!ending && !callIsOpen) return;
    clearTimeout(held.orphanTimer);
    held.host = host;
    if (!ending) return;
    this.reportLeft(held);
    host.send({ type: 'ended', callId, ending });
  }

  private reportLeft({ host, command: { callId, stored } }: Held): void {
    const { command, startedAt, left = [] } = stored;
    host?.send({ type: 'left', callId, command, startedAt, left });
  }

  /** Tells its host of a change in what a command left running, and drops the command once nothing is left. */
  private async check(held: Held): Promise<void> {
    const { command } = held;
    if (!command.leftovers) return;
    await command.leftovers.refresh();
    const left = command.leftovers.processes;
    if (!isDeepStrictEqual(left, command.stored.left)) {
      command.stored.left = left;
      if (left.length > 0) command.save();
      this.reportLeft(held);
    }
    if (command.leftovers.gone) this.drop(command.callId);
  }

  /** Nothing is polled while every command is running and has its host. */
  private checkSoon(): void {
    const all = [...this.held.values()];
    if (all.some(({ host }) => !host)) this.listen();
    if (this.checkTimer || all.every(({ host, command }) => host && !command.leftovers)) return;
    this.checkTimer = setTimeout(() => {
      void Promise.all([...this.held.values()].map((held) => this.check(held))).then(() => {
        this.checkTimer = undefined;
        this.checkSoon();
      });
    }, CHECK_MS);
  }

  private async hostEnded(link: HostLink): Promise<void> {
    const orphans = [...this.held.values()].filter(({ host }) => host === link);
    for (const held of orphans) {
      const { command } = held;
      const stop = () => void this.stop(command.callId, 'orphaned').then(() => this.drop(command.callId));
      held.host = undefined;
      held.orphanTimer = setTimeout(stop, this.settings.orphanSeconds * 1000);
      // In case the state folder has been deleted since.
      if (!command.leftovers || command.stored.left?.length) command.save();
    }
    this.checkSoon();
    const checks = orphans.map((held) => this.check(held));
    await Promise.allSettled([...checks, link === this.ownHost && this.sweepChildren()]);
    // The commands that live on get a whole grace when their turn comes.
    if (this.held.size > 0) this.closingSince = undefined;
    link.send({ type: 'cleaned' });
    link.end();
    this.links.delete(link);
    this.finishIfIdle();
  }

  private drop(callId: string): void {
    clearTimeout(this.held.get(callId)?.orphanTimer);
    this.held.delete(callId);
    this.finishIfIdle();
  }

  private finishIfIdle(): void {
    if (this.held.size === 0 && this.ownHost && !this.links.has(this.ownHost)) this.finish();
  }

  /** In one sweep, since many programs take a second SIGTERM as an order to skip their clean-up. */
  private async sweepChildren(): Promise<void> {
    const trees = [...this.watched.values()];
    const alone = trees.filter(({ rootOnly }) => rootOnly);
    const surveyed = await Promise.all(trees.filter(({ rootOnly }) => !rootOnly).map(survey));
    await Promise.all([
      this.sweepAll('child', { known: surveyed.flatMap((tree) => tree.known) }),
      ...alone.map((tree) => sweep(tree, this.around.graceMs())),
    ]);
  }

  /** The mark finds what no list names: a child started just before a crash, or a late daemon. */
  private async sweepAll(kind: 'child' | 'shell', more: Partial<ProcessTree>): Promise<void> {
    const { markVariable, since } = this.orders;
    await sweep({ mark: markOfAll(markVariable, kind), since, ...more }, this.around.graceMs());
  }

  private reportSoon(): void {
    if (this.reportDue) return;
    this.reportDue = true;
    setImmediate(() => this.reportRetained());
  }

  private reportRetained(): void {
    if (!this.reportDue) return;
    this.reportDue = false;
    for (const link of this.links) link.send({ type: 'retained', bytes: this.around.stderr.retainedBytes });
  }
}
