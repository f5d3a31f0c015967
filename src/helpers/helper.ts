import type { HelperConfig } from '../config/schema/helper';
import type { Evidence } from '../health/evidence';
import type { Session } from '../contracts/session';
import type { Tool, ToolDefinition } from '../contracts/tool';
import { emptyCatalog, type CatalogCache, type ListKind } from './catalog/catalog';
import { CatalogKeeper, isFresh } from './catalog/catalog-keeper';
import { Channel, type ChannelLimits } from './lifecycle/channel';
import { expandedSettings, type HelperContext, type Services } from './context';
import { notSent } from './client/fault';
import { helperTool } from './helper-tool';
import type { Json } from '../json/values';
import { Credentials } from './remote/credentials';
import { statusOf, type HelperState, type HelperStatus } from './lifecycle/status';
import { Subscriptions } from './client/subscriptions';
import { Supervisor } from './lifecycle/supervisor';
import { within } from '../async/waiting';
import { digestOf } from '../json/digest';

const DEBUG_MS = 600_000;
const DEBUG_FACTOR = 16;
/** How soon a tool list tries again a helper that has never given one. A sign-in may have been made elsewhere. */
const RETRY_MS: Partial<Record<HelperState['kind'], number>> = { failed: 60_000, needs_auth: 5000 };

interface HelperOptions {
  readonly name: string;
  readonly settings: HelperConfig;
  readonly services: Services;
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
  /** Each with the session that it serves. The one without serves all, or waits for the first. */
  private readonly supervisors = new Map<Supervisor, string | undefined>();
  private readonly subscriptions = new Subscriptions();
  private readonly offered = new WeakMap<ToolDefinition, Tool>();
  private discovery: { done: Promise<unknown>; at: number } | undefined;
  private debugging: { until: number; timer: NodeJS.Timeout } | undefined;
  private leaving: Promise<unknown> = Promise.resolve();

  constructor(private readonly options: HelperOptions) {
    const { name, settings, services } = options;
    this.settings = settings;
    const { redactor } = services;
    this.channel = new Channel({
      openSink: () => services.output(name),
      limits: () => this.limits(),
      redactor,
    });
    this.context = this.makeContext();
  }

  get enabled(): boolean {
    return !this.settings.disabled;
  }

  /** It has yet to give its lists, of which the tools come first. */
  get isUnread(): boolean {
    return (
      !this.context.keeper.catalog.evidence || (this.discovery !== undefined && this.starts().length > 0)
    );
  }

  /** Restarts it only if how it is launched has changed. Returns whether its catalog is another now. */
  reconfigure(settings: HelperConfig): boolean {
    const switched = settings.disabled !== this.settings.disabled;
    this.settings = settings;
    const changed = this.fingerprint() !== this.context.keeper.catalog.fingerprint;
    if (!changed && !switched) {
      for (const supervisor of this.supervisors.keys()) supervisor.resetIdleTimer();
      return false;
    }
    const wasWanted = [...this.supervisors.keys()].some(({ state }) => state.kind !== 'stopped');
    const previous = [...this.supervisors.keys()];
    this.supervisors.clear();
    this.leaving = Promise.all([this.leaving, ...previous.map((supervisor) => supervisor.close())]);
    this.context = this.makeContext();
    this.discovery = undefined;
    if (wasWanted && this.enabled) void this.discover();
    return true;
  }

  tools(): Tool[] {
    const { context } = this;
    return context.keeper.catalog.tools.map((definition) => {
      const tool =
        this.offered.get(definition) ??
        helperTool(
          context,
          definition,
          (session) => this.supervisorFor(session, context),
          () => this.evidence(),
        );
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
    for (const { state } of this.supervisors.keys()) {
      if (state.kind === 'running') state.run.connection.rootsChanged(session);
    }
  }

  /** Its state says how that went. */
  async start(): Promise<void> {
    if (!this.enabled)
      throw new Error(`${this.options.name} is switched off. Remove its "disabled" to start it.`);
    if (this.supervisors.size === 0) this.supervisorFor(undefined);
    await Promise.allSettled([...this.supervisors.keys()].map((supervisor) => supervisor.start()));
  }

  async stop(): Promise<void> {
    await Promise.all([...this.supervisors.keys()].map((supervisor) => supervisor.stop()));
  }

  async signIn(signal?: AbortSignal): Promise<void> {
    const { name, credentials, services } = this.context;
    const settings = await expandedSettings(this.context);
    if (settings.url === undefined)
      throw new Error(`${name} is a local program. Only a remote helper has a sign-in.`);
    // The helper's refusal says where to sign in, and for which scope.
    if (!credentials.refusal) await this.start();
    await credentials.signIn({ ...settings, url: settings.url }, services.prompts, signal);
    await this.start();
    for (const { state } of this.supervisors.keys())
      if (state.kind === 'running') state.run.refreshers.tools.request();
  }

  debug(): void {
    clearTimeout(this.debugging?.timer);
    const end = () => {
      this.debugging = undefined;
      this.channel.line('callkeeper', 'Debugging has ended.');
      this.options.onChange();
    };
    this.debugging = { until: Date.now() + DEBUG_MS, timer: setTimeout(end, DEBUG_MS).unref() };
    this.channel.line('callkeeper', 'Debugging for 10 minutes: limits are raised, and messages are traced.');
    this.options.onChange();
  }

  status(): HelperStatus {
    return statusOf(this.context, [...this.supervisors.keys()], this.debugging?.until);
  }

  async close(): Promise<void> {
    this.settings = { ...this.settings, disabled: true };
    clearTimeout(this.debugging?.timer);
    this.context.credentials.abandonSignIn();
    await Promise.all([
      this.leaving,
      ...[...this.supervisors.keys()].map((supervisor) => supervisor.close()),
    ]);
    this.channel.dispose();
  }

  private starts(): Promise<unknown>[] {
    return [...this.supervisors.keys()].flatMap(({ state }) =>
      state.kind === 'starting' ? [state.ready] : [],
    );
  }

  private discover(): Promise<unknown> {
    this.discovery = { done: within(this.settings.listWaitSeconds * 1000, this.start()), at: Date.now() };
    return this.discovery.done;
  }

  /** Before dispatch, only what is in good order is given: a start or a refresh may mend the rest. */
  private evidence(): Evidence {
    for (const { state } of this.supervisors.keys()) {
      const layers = state.kind === 'running' ? state.run.evidence() : undefined;
      if (layers?.catalog && isFresh(layers.catalog)) return layers;
    }
    return {};
  }

  private makeSupervisor(): Supervisor {
    const subscriptions = this.settings.perSession ? new Subscriptions() : this.subscriptions;
    const supervisor: Supervisor = new Supervisor(this.context, subscriptions, this.leaving, {
      onChange: () => this.options.onChange(),
      onClosed: () => this.supervisors.delete(supervisor),
      onNotification: (method, params) =>
        this.options.onNotification(method, params, this.supervisors.get(supervisor)),
    });
    return supervisor;
  }

  private makeContext(): HelperContext {
    const { name, services, cache, onChange } = this.options;
    const fingerprint = this.fingerprint();
    const keeper: CatalogKeeper = new CatalogKeeper({
      cached: cache?.load(name, fingerprint) ?? emptyCatalog(fingerprint),
      limits: () => services.config().limits,
      seconds: () => this.settings.startSeconds,
      redactor: services.redactor,
      note: (text) => this.channel.line('callkeeper', text),
      onChange: (kind) => {
        if (this.context.keeper !== keeper) return;
        cache?.save(name, keeper.catalog);
        onChange(kind);
      },
    });
    return {
      name,
      services,
      keeper,
      folder: this.folder(),
      channel: this.channel,
      credentials: new Credentials({ name, services, onChange: () => onChange() }),
      settings: () => this.settings,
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
