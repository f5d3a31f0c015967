import { EventEmitter } from 'node:events';
import type { HelperConfig } from '../config/schema/helper';
import type { Session } from '../contracts/session';
import type { Tool } from '../contracts/tool';
import { CatalogCache, LIST_KINDS, type HelperCatalog, type ListKind } from './catalog/catalog';
import { NO_OUTPUT } from './lifecycle/channel';
import type { HelperDependencies } from './context';
import type { Requester } from './client/requests';
import { pendingToolOf, unacceptedToolOf, type PendingTool } from './catalog/pending-tool';
import { asFault, describeFault, HelperFault, rpcFault } from './client/fault';
import { forwardedWithoutNulls } from './null-fields';
import { Helper } from './helper';
import type { Json } from '../json/values';
import { offeredName } from './catalog/names';
import type { HelperStatus } from './lifecycle/status';
import { unlessAborted, within } from '../async/waiting';

/** An entry of a helper's catalog, as the helper gave it. */
export interface Listed<List extends 'prompts' | 'resources' | 'templates'> {
  readonly helper: string;
  readonly definition: HelperCatalog[List][number];
}

interface HelpersEvents {
  change: [];
  list: [kind: ListKind];
  /** One that belongs to no request. With a session, it is from that session's own process. */
  notification: [helper: string, method: string, params: Json, sessionId: string | undefined];
}

/** All the helpers of a host. None is started until something needs it. */
export class Helpers extends EventEmitter<HelpersEvents> {
  private helpers = new Map<string, Helper>();
  /** Settles once the helpers that have left the config have stopped. */
  private removals: Promise<unknown> = Promise.resolve();
  private toolList: readonly Tool[] | undefined;
  private wasListed = false;

  constructor(private readonly services: HelperDependencies) {
    super();
    this.reconfigure();
  }

  /** Follows the config. A helper whose launch is unchanged is left running. */
  reconfigure(): void {
    const previous = this.helpers;
    const entries = Object.entries(this.services.config().mcpServers).sort(([a], [b]) => (a < b ? -1 : 1));
    const changed: Helper[] = [];
    this.helpers = new Map(
      entries.map(([name, settings]) => [name, previous.get(name) ?? this.make(name, settings)]),
    );
    for (const [name, settings] of entries) {
      const helper = this.named(name);
      if (!previous.delete(name) || helper.reconfigure(settings)) changed.push(helper);
    }
    for (const helper of previous.values()) this.removals = Promise.all([this.removals, helper.close()]);
    if (changed.length + previous.size > 0) for (const kind of LIST_KINDS) this.emitListChange(kind);
    // Agents that have already listed tools hear of a new helper's only if it is started now.
    if (this.wasListed) for (const helper of changed) void helper.ready();
    this.emit('change');
  }

  async ready(): Promise<void> {
    this.wasListed = true;
    await Promise.all(this.enabled().map((helper) => helper.ready()));
  }

  /** Starts those that have yet to give a catalog. Each promise resolves once one has, or has failed to. */
  listings(): Promise<void>[] {
    return this.unread().map((helper) => helper.listed());
  }

  /** For an unknown name: the tool that it may be, once the remaining catalogs have been read or accepted. */
  pendingTool(name: string, onlyHelper?: string): PendingTool | undefined {
    return (
      pendingToolOf(this.unread(), name, onlyHelper) ??
      unacceptedToolOf(this.services.unaccepted?.() ?? [], name, onlyHelper)
    );
  }

  /** In order of helper and name, with those that the config switches off. */
  tools(): readonly Tool[] {
    return (this.toolList ??= unique(this.enabled().flatMap((helper) => helper.tools())));
  }

  prompts(): (Listed<'prompts'> & { readonly name: string })[] {
    const prompts = this.listed('prompts');
    return unique(
      prompts.map((prompt) => ({ ...prompt, name: offeredName(prompt.helper, prompt.definition.name) })),
    );
  }

  resources(): Listed<'resources'>[] {
    return this.listed('resources');
  }

  templates(): Listed<'templates'>[] {
    return this.listed('templates');
  }

  instructions(helper: string): string | undefined {
    return this.helpers.get(helper)?.context.keeper.catalog.instructions;
  }

  /** A request other than a tool call. Its error has the `code`, `message` and `data` to pass on. */
  async request(helper: string, method: string, params: Json, caller: Requester): Promise<Json> {
    const { config, redactor } = this.services;
    const seconds = config().mcpServers[helper]?.absoluteSeconds ?? config().limits.callAbsoluteSeconds;
    const deadline = new AbortController();
    const signal = AbortSignal.any([caller.signal, deadline.signal]);
    const result = this.named(helper)
      .supervisorFor(caller.session)
      .use(signal, ({ connection }) => connection.forward({ caller: { ...caller, signal } }, method, params));
    const answer = await within(seconds * 1000, result).catch((error: unknown) =>
      this.rethrowForAgent(helper, error),
    );
    if (answer) return redactor.known(forwardedWithoutNulls(answer));
    deadline.abort();
    return this.rethrowForAgent(helper, `It did not answer within ${seconds} s.`);
  }

  /** Updates arrive as `notification` events, across restarts, until the returned function is called. */
  async subscribe(helper: string, uri: string, session: Session): Promise<() => void> {
    return this.named(helper)
      .supervisorFor(session)
      .subscribe(uri, session.ended)
      .catch((error: unknown) => this.rethrowForAgent(helper, error));
  }

  rootsChanged(session: Session): void {
    for (const helper of this.helpers.values()) helper.rootsChanged(session);
  }

  endSession(session: Session): void {
    for (const helper of this.helpers.values()) helper.endSession(session);
  }

  status(): HelperStatus[] {
    return [...this.helpers.values()].map((helper) => helper.status());
  }

  /** A failure to start is not thrown: it is in the status. */
  async start(name: string): Promise<HelperStatus> {
    const helper = this.named(name);
    await helper.start();
    return helper.status();
  }

  async stop(name: string): Promise<void> {
    await this.named(name).stop();
  }

  async restart(name: string): Promise<HelperStatus> {
    await this.stop(name);
    return this.start(name);
  }

  debug(name: string): void {
    this.named(name).debug();
  }

  async signIn(name: string, signal?: AbortSignal): Promise<void> {
    await this.named(name).signIn(signal);
  }

  showTail(name: string): void {
    this.named(name).context.channel.showTail();
  }

  /** Starts a helper that is not in the config, reads its catalog, and stops it again. */
  async probe(name: string, settings: HelperConfig, signal = new AbortController().signal) {
    const ignore = () => undefined;
    const services = { ...this.services, output: () => NO_OUTPUT };
    const helper = new Helper({ name, settings, services, onChange: ignore, onNotification: ignore });
    try {
      await unlessAborted(signal, helper.start());
      return { status: helper.status(), tools: helper.tools().map((tool) => tool.name) };
    } finally {
      await helper.close();
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.removals, ...[...this.helpers.values()].map((helper) => helper.close())]);
  }

  private make(name: string, settings: HelperConfig): Helper {
    return new Helper({
      name,
      settings,
      services: this.services,
      cache: new CatalogCache(this.services.paths),
      onChange: (kind) => {
        if (kind) this.emitListChange(kind);
        this.emit('change');
      },
      onNotification: (...heard) => this.emit('notification', name, ...heard),
    });
  }

  private emitListChange(kind: ListKind): void {
    if (kind === 'tools') this.toolList = undefined;
    this.emit('list', kind);
  }

  private named(name: string): Helper {
    const helper = this.helpers.get(name);
    if (!helper) throw new Error(`There is no helper named ${JSON.stringify(name)} in the config.`);
    return helper;
  }

  private enabled(): Helper[] {
    return [...this.helpers.values()].filter((helper) => helper.enabled);
  }

  private unread(): Helper[] {
    return this.enabled().filter((helper) => helper.isUnread);
  }

  private listed<List extends 'prompts' | 'resources' | 'templates'>(list: List): Listed<List>[] {
    return this.enabled().flatMap(({ context }) =>
      context.keeper.catalog[list].map((definition) => ({ helper: context.name, definition })),
    );
  }

  private rethrowForAgent(helper: string, error: unknown): never {
    const { redactor } = this.services;
    const fault = asFault(error);
    if (fault.facts.rpc) throw rpcFault(redactor.known(fault.facts.rpc));
    throw new HelperFault(
      redactor.text(`The helper ${helper} gave no result. ${describeFault(fault)}`),
      fault.reply,
    );
  }
}

/** Names collide only if a helper sets out to copy another's digest. The first keeps the name. */
function unique<Named extends { readonly name: string }>(all: Named[]): Named[] {
  const seen = new Set<string>();
  return all.filter(({ name }) => !seen.has(name) && seen.add(name));
}
