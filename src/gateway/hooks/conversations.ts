import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import * as z from 'zod';
import { AGENTS, profileIdOf, type AgentId } from '../../agents/known';
import type { AgentProfiles } from '../../agents/profiles';
import type { Session } from '../../contracts/session';
import { orNothing } from '../../errors/caught';
import { agentProcessOf, runsProgramSince } from '../../processes/agent-process';
import { isRunning, isSameProcess, type Identity } from '../../processes/process-table';
import { JsonFileStore } from '../../state/json-file-store';
import { HOME_STORES } from '../../state/stores';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { sessionIdOf, type AgentSession } from '../agent-session';
import type { AgentHello } from '../socket/hello';
import type { StoredConversation } from './conversation-file';

const CHECK_MS = 1000;
/** The agent's processes are looked at this often while it is at its own prompt. Its hooks are over by then. */
const PROMPT_CHECK_MS = 10_000;
/** A younger program may be a hook or a status line, and not the command that was asked about. */
const BRIEF_PROGRAM_MS = 2000;
/** An agent whose process cannot be seen is taken to have gone after this long without a hook. */
const SILENCE_MS = 30 * 60_000;

const processSchema = z.object({ pid: z.number(), started: z.number() });
const storedSchema: z.ZodType<StoredConversation> = z.object({
  agent: z.string(),
  secret: z.string(),
  folders: z.array(z.string()),
  folder: z.string(),
  process: processSchema.optional(),
  host: z.object({ address: z.string(), process: processSchema.optional() }).optional(),
  waiting: z.object({ after: z.enum(['turn', 'prompt']), since: z.number() }).optional(),
  transcript: z.string().optional(),
});

export function conversationStore(home: string): JsonFileStore<StoredConversation> {
  return new JsonFileStore(join(home, HOME_STORES.conversations), storedSchema);
}

export interface Conversation {
  readonly key: string;
  readonly session: Session;
  stored: StoredConversation;
  heardAt: number;
}

interface Options {
  readonly paths: WorkspacePaths;
  readonly profiles: AgentProfiles;
  /** The sessions of `connect` processes, oldest first. */
  readonly connected: () => AgentSession[];
  readonly onChange: () => void;
  readonly onAnswered: (conversation: Conversation) => void;
  /** Ends the calls at the agent's prompt that the user declined or interrupted. True if that was all of them. */
  readonly endDeclined: (conversation: Conversation) => Promise<boolean>;
  readonly onEnd: (conversation: Conversation) => Promise<void>;
}

/**
 * The agents that reach this host through hooks. A conversation shares its session with the `connect` that
 * the same process started, whichever of them comes first.
 */
export class Conversations {
  private readonly live = new Map<string, Conversation>();
  private readonly store: JsonFileStore<StoredConversation>;
  private timer: NodeJS.Timeout | undefined;
  private promptsCheckedAt = 0;

  constructor(private readonly options: Options) {
    this.store = conversationStore(options.paths.home);
  }

  list(): Conversation[] {
    return [...this.live.values()];
  }

  get(key: string): Conversation | undefined {
    return this.live.get(key);
  }

  /** Takes over this workspace's conversations, and forgets those of any whose agent has gone. */
  recover(): void {
    for (const key of orNothing(() => this.store.keys()) ?? []) {
      const stored = this.store.getIfReadable(key);
      const isOurs = stored && stored.folders[0] === this.options.paths.folders[0];
      if (stored?.process && !isRunning(stored.process)) orNothing(() => this.store.delete(key));
      else if (isOurs) this.add(key, stored);
    }
  }

  isAtPrompt(sessionId: string): boolean {
    return this.list().some(
      ({ session, stored }) => session.id === sessionId && stored.waiting?.after === 'prompt',
    );
  }

  async open(key: string, agent: AgentId, folder: string, parent: number): Promise<Conversation> {
    const known = this.live.get(key);
    if (known && this.isAlive(known)) return Object.assign(known, { heardAt: Date.now() });
    if (known) await this.end(known);
    const process = await agentProcessOf(parent);
    const partner = process && (await this.connectOf(process, agent));
    const { folders } = this.options.paths;
    const stored = { agent, secret: partner?.secret ?? randomUUID(), folders, folder, process };
    // Another hook of this conversation may have come meanwhile.
    const conversation = this.live.get(key) ?? this.add(key, stored);
    this.update(conversation, { folder: partner?.folder ?? conversation.stored.folder });
    return conversation;
  }

  /** The secret that a new `connect` is to take, if its agent's hooks came first. */
  async secretFor({ parent, token, helper, isNew }: AgentHello): Promise<string | undefined> {
    if (!isNew || parent === undefined || helper !== undefined || this.live.size === 0) return undefined;
    const process = await agentProcessOf(parent);
    const profile =
      token === undefined ? undefined : orNothing(() => this.options.profiles.byToken(token))?.id;
    const taken = new Set(this.options.connected().map(({ id }) => id));
    return this.list().findLast(
      ({ stored, session }) =>
        isSame(stored.process, process) &&
        (profile ?? session.profile) === session.profile &&
        !taken.has(session.id),
    )?.stored.secret;
  }

  update(conversation: Conversation, change: Partial<StoredConversation>): void {
    conversation.stored = { ...conversation.stored, ...change };
    orNothing(() => this.store.set(conversation.key, conversation.stored, { fsync: false }));
  }

  /** Notes what the agent waits for the user after, or with nothing that it is at work. */
  setWaiting(conversation: Conversation, after?: 'turn' | 'prompt', since = Date.now()): void {
    if (this.live.get(conversation.key) !== conversation || !(after ?? conversation.stored.waiting)) return;
    this.update(conversation, { waiting: after && { after, since } });
    this.options.onChange();
  }

  setAtPrompt(conversation: Conversation, transcript: string | undefined): void {
    conversation.stored = { ...conversation.stored, transcript };
    this.setWaiting(conversation, 'prompt');
  }

  /** No hook tells of an answer at an agent's own prompt. A no is in its transcript, and a yes starts a command. */
  async findAnsweredPrompts(now = Date.now()): Promise<void> {
    this.promptsCheckedAt = Date.now();
    for (const conversation of this.list()) {
      const { waiting, process } = conversation.stored;
      if (waiting?.after !== 'prompt' || now - waiting.since < PROMPT_CHECK_MS) continue;
      const isAnswered =
        (await this.options.endDeclined(conversation)) ||
        (process && (await runsProgramSince(process, waiting.since, now - BRIEF_PROGRAM_MS)));
      if (!isAnswered || conversation.stored.waiting !== waiting) continue;
      this.setWaiting(conversation);
      this.options.onAnswered(conversation);
    }
  }

  async end(conversation: Conversation): Promise<void> {
    if (this.live.get(conversation.key) !== conversation) return;
    this.live.delete(conversation.key);
    orNothing(() => this.store.delete(conversation.key));
    await this.options.onEnd(conversation);
    this.options.onChange();
  }

  close(): void {
    clearInterval(this.timer);
    this.live.clear();
  }

  /** The newest `connect` of that process which no other conversation shares. */
  private async connectOf(process: Identity, agent: AgentId): Promise<AgentSession | undefined> {
    const candidates = this.options
      .connected()
      .filter(
        ({ helper, profile }) =>
          helper === undefined && (profile === undefined || profile === profileIdOf(agent)),
      );
    const processes = await Promise.all(candidates.map((session) => session.agentProcess()));
    const taken = new Set(this.list().map(({ session }) => session.id));
    return candidates.findLast(({ id }, at) => isSame(processes[at], process) && !taken.has(id));
  }

  private add(key: string, stored: StoredConversation): Conversation {
    const { agent, secret, folder, process } = stored;
    const id = sessionIdOf(secret);
    const session: Session = {
      id,
      agent: AGENTS[agent as AgentId]?.label ?? agent,
      profile: profileIdOf(agent),
      asksItself: false,
      folder,
      parent: process?.pid,
      // Its calls are ended one by one, each with what is known of it.
      ended: new AbortController().signal,
      offers: (group) => this.options.connected().some((other) => other.id === id && other.offers(group)),
    };
    const conversation = { key, session, stored, heardAt: Date.now() };
    this.live.set(key, conversation);
    this.timer ??= setInterval(() => this.check(), CHECK_MS).unref();
    this.options.onChange();
    return conversation;
  }

  private isAlive({ stored, heardAt }: Conversation): boolean {
    return stored.process ? isRunning(stored.process) : Date.now() - heardAt < SILENCE_MS;
  }

  private check(): void {
    if (Date.now() - this.promptsCheckedAt >= PROMPT_CHECK_MS) void this.findAnsweredPrompts();
    for (const conversation of this.list()) if (!this.isAlive(conversation)) void this.end(conversation);
    if (this.live.size > 0) return;
    clearInterval(this.timer);
    this.timer = undefined;
  }
}

function isSame(one: Identity | undefined, other: Identity | undefined): boolean {
  return one !== undefined && other !== undefined && isSameProcess(one, other);
}
