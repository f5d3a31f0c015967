import type { AgentProfile, AgentProfiles } from '../agents/profiles';
import type { BuiltinGroup } from '../config/schema/config';
import type { Session } from '../contracts/session';
import { agentProcessOf } from '../processes/agent-process';
import type { Identity } from '../processes/process-table';
import { sha256 } from '../text/sha256';
import { orNothing } from '../errors/caught';

const LONGEST_NAME = 200;

interface SessionOptions {
  /** Known only to the agent's own end. The id, which records show, is a hash of it. */
  readonly secret: string;
  readonly folder: string;
  readonly helper?: string;
  readonly token?: string;
  readonly parent?: number;
  readonly environment?: Record<string, string>;
  readonly profiles: AgentProfiles;
  readonly hasHelper: (name: string) => boolean;
  /** The agent's name by its hooks, if they share this session. */
  readonly hookedName: (id: string) => string | undefined;
  readonly onRename: () => void;
}

export function sessionIdOf(secret: string): string {
  return sha256(secret).slice(0, 24);
}

export class AgentSession implements Session {
  readonly id: string;
  readonly folder: string;
  /** Set if the agent reaches this one helper, under the helper's own names. */
  readonly helper: string | undefined;
  /** The helpers whose instructions have gone out with a result. */
  readonly instructedBy = new Set<string>();
  private readonly ending = new AbortController();
  readonly ended = this.ending.signal;
  private process: Promise<Identity | undefined> | undefined;
  private claimedName: string | undefined;
  private storedProfile: AgentProfile | undefined;
  private checkedThisTurn = false;

  constructor(private readonly options: SessionOptions) {
    this.id = sessionIdOf(options.secret);
    this.folder = options.folder;
    this.helper = options.helper;
    this.refresh();
  }

  get secret(): string {
    return this.options.secret;
  }

  get environment(): Record<string, string> | undefined {
    return this.options.environment;
  }

  get parent(): number | undefined {
    return this.options.parent;
  }

  /** The process that started its `connect`. */
  async agentProcess(): Promise<Identity | undefined> {
    const { parent } = this.options;
    return parent === undefined ? undefined : (this.process ??= agentProcessOf(parent));
  }

  get agent(): string {
    return (
      this.options.hookedName(this.id) ?? this.claimedName ?? this.storedProfile?.label ?? 'unnamed agent'
    );
  }

  get clientName(): string | undefined {
    return this.claimedName;
  }

  get profile(): string | undefined {
    return this.storedProfile?.id;
  }

  get revoked(): boolean {
    return this.options.token !== undefined && !this.storedProfile;
  }

  get asksItself(): boolean {
    return this.storedProfile?.asksItself === true;
  }

  offers(group: BuiltinGroup): boolean {
    if (this.revoked) return false;
    return (this.helper === undefined || group === 'jobs') && (this.storedProfile?.builtins[group] ?? true);
  }

  /** Helpers that bear the name of one of this agent's own servers. By that name, it would act as another account. */
  get hidden(): readonly string[] {
    if (this.helper !== undefined) return [];
    const renamed = Object.entries(this.storedProfile?.renamedServers ?? {});
    return renamed.filter(([, own]) => this.options.hasHelper(own)).map(([name]) => name);
  }

  sees(helper: string): boolean {
    return !this.revoked && (this.helper ?? helper) === helper && !this.hidden.includes(helper);
  }

  /** Called for each request: HTTP clients that share a token share the session, each under its own name. */
  beginRequest(clientName: unknown): void {
    this.checkProfile();
    this.setClientName(clientName);
  }

  /** Reads the profile again, so that a change or a removal takes effect on the next request. */
  checkProfile(): void {
    if (this.options.token === undefined || this.checkedThisTurn) return;
    // Once per turn of the event loop is enough: its requests were all sent before this check.
    this.checkedThisTurn = true;
    setImmediate(() => (this.checkedThisTurn = false));
    this.refresh();
  }

  refresh(): void {
    const { token, profiles } = this.options;
    this.storedProfile = token === undefined ? undefined : orNothing(() => profiles.byToken(token));
  }

  setClientName(name: unknown): void {
    const claimed = typeof name === 'string' ? name.slice(0, LONGEST_NAME) : '';
    if (claimed === '' || claimed === this.claimedName) return;
    this.claimedName = claimed;
    this.options.onRename();
  }

  /** This session as one of its HTTP clients sees it: that client can leave while the others stay. */
  withEndSignal(ended: AbortSignal): Session {
    const { id, agent, profile, asksItself, folder } = this;
    return { id, agent, profile, asksItself, folder, ended, offers: (group) => this.offers(group) };
  }

  end(): void {
    this.ending.abort();
  }
}
