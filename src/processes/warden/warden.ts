import type { Readable, Writable } from 'node:stream';
import type { ProcessTree } from '../process-tree';
import { graceMs } from '../grace';
import { OpenLogs } from '../log/open-logs';
import { markOfAll } from '../marks';
import type { Identity } from '../process-table';
import { StderrBudget } from '../stderr-budget';
import { survey, sweep } from '../sweep';
import { HeldCommand, type Surroundings } from './held-command';
import { CommandStore } from './command-store';
import { Link, type FromWarden, type Orders, type Settings, type ShellLaunch, type ToWarden } from './link';
import { LogSecrets } from './log-secrets';

type HostLink = Link<ToWarden, FromWarden>;

interface Held {
  command: HeldCommand;
  holder: { host: HostLink } | { orphanTimer: NodeJS.Timeout };
}

/**
 * Serves the host that started it, and any later host that adopts one of its jobs. It is done when its own
 * host has gone and nothing of any command is left.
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
  private tidied = Promise.resolve();

  constructor(
    private readonly orders: Orders,
    private settings: Settings,
    place: { address: string; folder: string },
  ) {
    const store = new CommandStore(orders.jobsFolder, orders.home);
    this.secrets = new LogSecrets(orders.home);
    this.around = {
      ...place,
      store,
      logs: new OpenLogs(
        orders.logsFolder,
        () => this.settings,
        () => store.ids(),
        this.secrets.finder,
      ),
      stderr: new StderrBudget(() => this.settings).on('change', () => this.reportSoon()),
      graceMs: () => graceMs(this.settings.graceSeconds, this.closingSince, performance.now()),
    };
    this.done = new Promise<void>((resolve) => (this.finish = resolve)).then(() => this.sweepAll('shell'));
  }

  /** The first to be served is its own host. */
  serve(input: Readable, output: Writable): void {
    const link: HostLink = new Link(input, output, (message) => this.receive(message, link));
    this.ownHost ??= link;
    this.links.add(link);
    link.send({ type: 'ready' });
    void link.closed.then(() => this.hostEnded(link));
  }

  /** The warden itself is being told to end, as at logout. Its jobs cannot go on without it. */
  async stopEverything(): Promise<void> {
    await Promise.all([...this.held.values()].map(({ command }) => command.stop('warden_ended')));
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
        return this.handOver(message.callId, link);
      case 'stop':
        return void this.held.get(message.callId)?.command.stop('by_host');
      case 'closing':
        return void this.stopLeftovers(link);
    }
  }

  private async run(launch: ShellLaunch, host: HostLink): Promise<void> {
    const { callId } = launch;
    try {
      const held: Held = { command: new HeldCommand(launch, this.around), holder: { host } };
      this.held.set(callId, held);
      const ending = await held.command.ended;
      // First, since the host gives the command's room to others as soon as it hears of the end.
      this.reportRetained();
      if ('host' in held.holder) held.holder.host.send({ type: 'ended', callId, ending });
    } catch (error) {
      host.send({ type: 'not_started', callId, message: (error as Error).message });
      this.drop(callId);
    }
    this.tidied = this.tidied.then(() => this.dropFinished());
  }

  /** Also those that left something running earlier, so that what is remembered never outgrows what runs. */
  private async dropFinished(): Promise<void> {
    const finished = [...this.held].filter(([, { command }]) => command.finished);
    await Promise.all(
      finished.map(async ([id, { command }]) => (await command.hasLeftovers()) || this.drop(id)),
    );
  }

  private handOver(callId: string, host: HostLink): void {
    const held = this.held.get(callId);
    if (held) {
      if ('orphanTimer' in held.holder) clearTimeout(held.holder.orphanTimer);
      held.holder = { host };
    }
    if (!held || held.command.finished) host.send({ type: 'not_held', callId });
  }

  private heldFor(link: HostLink): [string, Held][] {
    return [...this.held].filter(([, { holder }]) => 'host' in holder && holder.host === link);
  }

  private stopOrphan(callId: string, { command }: Held): Promise<void> {
    return command.stop('orphaned').then(() => this.drop(callId));
  }

  /** What this host's finished commands left running ends with it. */
  private stopLeftovers(link: HostLink): Promise<unknown> {
    this.closingSince ??= performance.now();
    const finished = this.heldFor(link).filter(([, { command }]) => command.finished);
    return Promise.allSettled(finished.map(([callId, held]) => this.stopOrphan(callId, held)));
  }

  private async hostEnded(link: HostLink): Promise<void> {
    for (const [callId, held] of this.heldFor(link)) {
      if (held.command.finished) continue;
      const stop = () => void this.stopOrphan(callId, held);
      held.holder = { orphanTimer: setTimeout(stop, this.settings.orphanSeconds * 1000) };
    }
    await Promise.allSettled([this.stopLeftovers(link), link === this.ownHost && this.sweepChildren()]);
    // The jobs that live on get a whole grace when their turn comes.
    if (this.held.size > 0) this.closingSince = undefined;
    link.send({ type: 'cleaned' });
    link.end();
    this.links.delete(link);
    this.finishIfIdle();
  }

  private drop(callId: string): void {
    const holder = this.held.get(callId)?.holder;
    if (holder && 'orphanTimer' in holder) clearTimeout(holder.orphanTimer);
    this.held.delete(callId);
    this.finishIfIdle();
  }

  private finishIfIdle(): void {
    if (this.held.size === 0 && this.ownHost && !this.links.has(this.ownHost)) this.finish();
  }

  /** In one sweep, since many programs take a second SIGTERM as an order to skip their clean-up. */
  private async sweepChildren(): Promise<void> {
    const families = [...this.watched.values()];
    const alone = families.filter(({ rootOnly }) => rootOnly);
    const surveyed = await Promise.all(families.filter(({ rootOnly }) => !rootOnly).map(survey));
    const known = surveyed.flatMap((tree) => tree.known);
    await Promise.all([
      this.sweepAll('child', known),
      ...alone.map((tree) => sweep(tree, this.around.graceMs())),
    ]);
  }

  /** The mark finds what no list names: a child started just before a crash, or a late daemon. */
  private sweepAll(kind: 'child' | 'shell', known: Identity[] = []): Promise<void> {
    const { markVariable, since } = this.orders;
    return sweep({ mark: markOfAll(markVariable, kind), since, known }, this.around.graceMs());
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
