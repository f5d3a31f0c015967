import type { HelperConfig } from '../config/schema/helper';
import type { Evidence } from '../health/evidence';
import type { Session } from '../contracts/session';
import type { Tool, ToolDefinition } from '../contracts/tool';
import { emptyCatalog, type CatalogCache, type ListKind } from './catalog/catalog';
import { CatalogKeeper, isFresh } from './catalog/catalog-keeper';
import { Channel, type ChannelLimits } from './lifecycle/channel';
import type { HelperContext, HelperDependencies } from './context';
import { notSent } from './client/fault';
import { helperTool } from './helper-tool';
import type { Json } from '../json/values';
import { Credentials } from './remote/credentials';
import { statusOf, type HelperState, type HelperStatus } from './lifecycle/status';
import { Subscriptions } from './client/subscriptions';
import { Supervisor } from './lifecycle/supervisor';
import { within } from '../async/waiting';
import { digestOf } from '../json/digest';
import { expandHelper } from '../config/variables';
import { Run } from './lifecycle/run';

const DEBUG_MS = 600_000;
const DEBUG_FACTOR = 16;
/** How soon `tools/list` retries a helper that never gave a catalog. The user may have signed in elsewhere. */
const RETRY_MS: Partial<Record<HelperState['kind'], number>> = { failed: 60_000, needs_auth: 5000 };

interface HelperOptions {
  readonly name: string;
  readonly settings: HelperConfig;
  readonly services: HelperDependencies;
  /** Absent for a helper that is only being tried out. */
  readonly cache?: CatalogCache;
  readonly onChange: (kind?: ListKind) => void;
  readonly onNotification: (method: string, params: Json, sessionId: string | undefined) => void;
}

/** One entry of the config. It keeps its channel through changes to that entry. */
export class Helper {
  context: HelperContext;
  private settings: HelperConfig;
  private readonly channel: Channel;
  /** Each with the id of its session. One with no id is shared or, with `perSession`, not yet assigned. */
  private readonly supervisors = new Map<Supervisor, string | undefined>();
  private readonly subscriptions = new Subscriptions();
  private readonly offered = new WeakMap<ToolDefinition, Tool>();
  private discovery: { done: Promise<unknown>; at: number } | undefined;
  private debugging: { until: number; timer: NodeJS.Timeout } | undefined;
  private previousStop: Promise<unknown> = Promise.resolve();

  constructor(private readonly options: HelperOptions) {
    const { name, settings, services } = options;
    this.settings = settings;
    this.channel = new Channel({
      openSink: () => services.output(name),
      limits: () => this.limits(),
      redactor: services.redactor,
      onFlood: () => options.onChange(),
    });
    this.context = this.makeContext();
  }

  get enabled(): boolean {
    return !this.settings.disabled;
  }

  /** Its catalog has not been read yet, or the first read is still in progress. */
  get isUnread(): boolean {
    return (
      !this.context.keeper.catalog.evidence || (this.discovery !== undefined && this.starts().length > 0)
    );
  }

  /** Restarts it only if its launch settings or `disabled` changed. Returns whether they did. */
  reconfigure(settings: HelperConfig): boolean {
    const switched = settings.disabled !== this.settings.disabled;
    this.settings = settings;
    const changed = this.fingerprint() !== this.context.keeper.catalog.fingerprint;
    if (!changed && !switched) {
      for (const supervisor of this.supervisors.keys()) supervisor.resetIdleTimer();
      return false;
    }
    const previous = this.all();
    const wasWanted = previous.some(({ state }) => state.kind !== 'stopped');
    this.supervisors.clear();
    this.previousStop = Promise.all([this.previousStop, ...previous.map((supervisor) => supervisor.close())]);
    this.context = this.makeContext();
    this.discovery = undefined;
    if (wasWanted && this.enabled) void this.discover();
    return true;
  }

  tools(): Tool[] {
    const { context } = this;
    const supervisorFor = (session: Session) => this.supervisorFor(session, context);
    return context.keeper.catalog.tools.map((definition) => {
      const tool =
        this.offered.get(definition) ?? helperTool(context, definition, supervisorFor, () => this.evidence());
      this.offered.set(definition, tool);
      return tool;
    });
  }

  /** With no catalog yet, starts it and waits a little. One that failed is tried again now and then. */
  async ready(): Promise<void> {
    if (!this.enabled || (this.context.keeper.catalog.evidence && !this.discovery)) return;
    const retryMs = this.context.keeper.catalog.evidence ? undefined : RETRY_MS[this.status().state.kind];
    const due = !this.discovery || Date.now() - this.discovery.at > (retryMs ?? Infinity);
    await (due ? this.discover() : this.discovery?.done);
  }

  /** Like `ready`, but it waits for as long as the start takes. */
  async listed(): Promise<void> {
    void this.ready();
    await Promise.allSettled(this.starts());
  }

  /** `context` is the one under which a call was approved. It never runs under another. */
  supervisorFor(session: Session | undefined, context = this.context): Supervisor {
    if (context !== this.context || !this.enabled)
      throw notSent('It was switched off or reconfigured meanwhile.');
    const owner = this.settings.perSession ? session?.id : undefined;
    const all = [...this.supervisors];
    const [supervisor = this.makeSupervisor()] =
      all.find(([, id]) => id === owner) ?? all.find(([, id]) => id === undefined) ?? [];
    this.supervisors.set(supervisor, owner);
    // A verifier may run for a session that has gone. Its process ends with that one request.
    if (owner && session?.ended.aborted) queueMicrotask(() => supervisor.retire());
    return supervisor;
  }

  endSession(session: Session): void {
    for (const [supervisor, id] of this.supervisors) if (id === session.id) supervisor.retire();
  }

  rootsChanged(session: Session): void {
    for (const run of this.runs()) run.connection.rootsChanged(session);
  }

  /** A failure to start is not thrown: `status` reports it. */
  async start(): Promise<void> {
    if (!this.enabled)
      throw new Error(`${this.options.name} is switched off. Remove its "disabled" to start it.`);
    if (this.supervisors.size === 0) this.supervisorFor(undefined);
    await Promise.allSettled(this.all().map((supervisor) => supervisor.start()));
  }

  async stop(): Promise<void> {
    await Promise.all(this.all().map((supervisor) => supervisor.stop()));
  }

  async signIn(signal?: AbortSignal): Promise<void> {
    const { name, credentials, prompts, expandedSettings } = this.context;
    const settings = await expandedSettings();
    if (settings.url === undefined)
      throw new Error(`${name} is a local program. Only a remote helper has a sign-in.`);
    // The helper's refusal says where to sign in, and for which scope.
    if (!credentials.refusal) await this.start();
    await credentials.signIn({ ...settings, url: settings.url }, prompts, signal);
    await this.start();
    for (const run of this.runs()) run.refreshers.tools.request();
  }

  debug(): void {
    clearTimeout(this.debugging?.timer);
    const end = () => {
      this.debugging = undefined;
      this.channel.note('Debugging has ended.');
      this.options.onChange();
    };
    this.debugging = { until: Date.now() + DEBUG_MS, timer: setTimeout(end, DEBUG_MS).unref() };
    this.channel.note('Debugging for 10 minutes: limits are raised, and messages are traced.');
    this.options.onChange();
  }

  status(): HelperStatus {
    return statusOf(this.context, this.all(), this.debugging?.until);
  }

  async close(): Promise<void> {
    this.settings = { ...this.settings, disabled: true };
    clearTimeout(this.debugging?.timer);
    this.context.credentials.abandonSignIn();
    await Promise.all([this.previousStop, ...this.all().map((supervisor) => supervisor.close())]);
    this.channel.dispose();
  }

  private all(): Supervisor[] {
    return [...this.supervisors.keys()];
  }

  private runs(): Run[] {
    return this.all().flatMap(({ state }) => (state.kind === 'running' ? [state.run] : []));
  }

  private starts(): Promise<unknown>[] {
    return this.all().flatMap(({ state }) => (state.kind === 'starting' ? [state.ready] : []));
  }

  private discover(): Promise<unknown> {
    this.discovery = { done: within(this.settings.listWaitSeconds * 1000, this.start()), at: Date.now() };
    return this.discovery.done;
  }

  /** Evidence to record before dispatch. A fault is left out, since the call's start or refresh may fix it. */
  private evidence(): Evidence {
    const layers = this.runs().map((run) => run.evidence());
    return layers.find(({ catalog }) => catalog && isFresh(catalog)) ?? {};
  }

  private makeSupervisor(): Supervisor {
    const { context } = this;
    const forward = (method: string, params: Json) =>
      this.options.onNotification(method, params, this.supervisors.get(supervisor));
    const supervisor: Supervisor = new Supervisor(context, {
      startRun: (signal) => Run.start(context, signal, forward),
      previousStop: this.previousStop,
      subscriptions: this.settings.perSession ? new Subscriptions() : this.subscriptions,
      onChange: () => this.options.onChange(),
      onClosed: () => this.supervisors.delete(supervisor),
    });
    return supervisor;
  }

  private makeContext(): HelperContext {
    const { name, services, cache, onChange } = this.options;
    const { paths, config, processes, secrets, redactor } = services;
    const [folder, fingerprint] = [this.folder(), this.fingerprint()];
    const keeper: CatalogKeeper = new CatalogKeeper({
      cached: cache?.load(name, fingerprint) ?? emptyCatalog(fingerprint),
      limits: () => config().limits,
      seconds: () => this.settings.startSeconds,
      redactor,
      note: (text) => this.channel.note(text),
      schemas: processes.schemas,
      onChange: (kind) => {
        if (this.context.keeper !== keeper) return;
        cache?.save(name, keeper.catalog);
        onChange(kind);
      },
    });
    return {
      ...services,
      name,
      folder,
      keeper,
      channel: this.channel,
      credentials: new Credentials(name, paths.home, secrets, services.fetch, () => onChange()),
      settings: () => this.settings,
      expandedSettings: async () =>
        expandHelper(name, this.settings, { folder, secrets, env: await processes.environment() }),
      debugging: () => this.debugging !== undefined,
    };
  }

  private folder(): string | undefined {
    const { name, services } = this.options;
    return services.folderOf(name) ?? services.paths.folders[0];
  }

  private fingerprint(): string {
    const { type, command, args, env, envFile, cwd, url, headers, oauth, perSession, sweep } = this.settings;
    const launch = { type, command, args, env, envFile, cwd, url, headers, oauth, perSession, sweep };
    return digestOf({ ...launch, folder: this.folder() });
  }

  private limits(): ChannelLimits {
    const { output } = this.options.services.config();
    if (!this.debugging) return output;
    return {
      channelBytes: output.channelBytes * DEBUG_FACTOR,
      channelBytesPerSecond: output.channelBytesPerSecond * DEBUG_FACTOR,
      channelTotalBytes: output.channelTotalBytes * DEBUG_FACTOR,
    };
  }
}
