import { EventEmitter } from 'node:events';
import { onlyEnds, type HookAbilities, type HookAnswer, type HookEvent } from '../../contracts/native';
import { realPath } from '../../fs/real-path';
import { HookActivity } from '../../agents/hooks/activity';
import { HOOK_DIALECTS } from '../../agents/hooks/dialects';
import type { AgentId } from '../../agents/known';
import type { MissedQuestions } from '../../approvals/missed-questions';
import type { HookRun } from '../../calls/native/judged-call';
import type { NativeCalls } from '../../calls/native/native-calls';
import type { Session } from '../../contracts/session';
import { orNothing } from '../../errors/caught';
import { isFolder } from '../../fs/missing';
import { hasArgument } from '../../processes/agent-process';
import { NO_REPORT } from '../../tools/native/completion';
import type { Workdirs } from '../../tools/workdirs';
import type { AgentSession } from '../agent-session';
import type { HostParts } from '../parts';
import { HOOK_HEARTBEAT_MS, type HookHello, type HookReply } from '../socket/hello';
import type { LineStream } from '../socket/line-stream';
import { conversationKey } from './conversation-file';
import { Conversations, type Conversation } from './conversations';
import { awaitNews } from './waking';

export interface HookParts extends Pick<HostParts, 'paths' | 'config' | 'refresh' | 'calls' | 'profiles'> {
  readonly nativeCalls: NativeCalls;
  readonly missed: MissedQuestions;
  readonly workdirs: Workdirs;
  /** Has the credentials among an agent's variables masked from now on. */
  readonly learnEnvironment: (environment: Record<string, string>) => void;
}

interface HookEvents {
  change: [];
  /** An agent has finished its turn, and waits for the user. */
  turnEnd: [Session];
  sessionEnd: [Session];
}

/** Answers the agents' hooks: one event on each connection. */
export class HookEndpoint extends EventEmitter<HookEvents> {
  readonly conversations: Conversations;
  private readonly activity: HookActivity;
  /** For each idle conversation, ends the wait that would wake it. */
  private readonly idle = new Map<string, AbortController>();
  private isClosing = false;

  constructor(
    private readonly parts: HookParts,
    connected: () => AgentSession[],
  ) {
    super();
    const { paths, profiles, nativeCalls } = parts;
    this.activity = new HookActivity(paths.home);
    const onEnd = async ({ key, session }: Conversation) => {
      this.idle.get(key)?.abort();
      await nativeCalls.endWhere(key, () => NO_REPORT);
      this.emit('sessionEnd', session);
    };
    const onChange = () => this.emit('change');
    const onAnswered = ({ key }: Conversation) => nativeCalls.promptAnswered(key);
    const endDeclined = (conversation: Conversation) => this.endDeclined(conversation);
    const events = { onChange, onAnswered, endDeclined, onEnd };
    this.conversations = new Conversations({ paths, profiles, connected, ...events });
  }

  /** Call this after recovery, which adopts commands whose agents may have gone since. */
  open(): void {
    const { nativeCalls } = this.parts;
    this.conversations.recover();
    for (const key of nativeCalls.conversations())
      if (!this.conversations.get(key)) void nativeCalls.endWhere(key, () => NO_REPORT);
  }

  /** Whether the agent still waits at its own prompt for a call that went on to it. */
  isAtPrompt(sessionId: string, callId: string): boolean {
    return this.conversations.isAtPrompt(sessionId) && !this.parts.nativeCalls.hasEnded(callId);
  }

  /** From now on no hook is answered: each asks the next host. */
  close(): void {
    this.isClosing = true;
    this.conversations.close();
  }

  async serve(lines: LineStream, hello: HookHello): Promise<void> {
    const abilities = HOOK_DIALECTS[hello.agent as AgentId]?.abilities;
    if (!abilities) throw new Error('This release does not know that agent.');
    const going = new AbortController();
    void lines.closed.then(() => going.abort());
    const heartbeat = setInterval(() => lines.send({} satisfies HookReply), HOOK_HEARTBEAT_MS);
    try {
      const answer = this.isClosing ? undefined : await this.answer(hello, abilities, going.signal);
      if (this.isClosing) return await lines.closed;
      lines.send({ answer } satisfies HookReply);
      lines.close();
    } finally {
      clearInterval(heartbeat);
    }
  }

  private async answer(hello: HookHello, abilities: HookAbilities, gone: AbortSignal): Promise<HookAnswer> {
    const { event, environment, startedAt, answerBy, parent } = hello;
    const { profiles, calls, refresh, learnEnvironment } = this.parts;
    const agent = hello.agent as AgentId;
    const key = conversationKey(agent, event.session);
    const folder = orNothing(() => realPath(event.folder)) ?? event.folder;
    refresh();
    const conversation = onlyEnds(event)
      ? this.conversations.get(key)
      : await this.conversations.open(key, agent, folder, parent);
    if (!conversation) return {};
    if (hello.host?.address !== conversation.stored.host?.address)
      this.conversations.update(conversation, { host: hello.host });
    this.activity.fired(agent);
    learnEnvironment(environment);

    const { session } = conversation;
    const asksHere = profiles.current(session.profile ?? agent)?.asksItself === false;
    const hook: HookRun = {
      conversation: key,
      session,
      abilities,
      asksHere,
      folder,
      environment,
      startedAt,
      answerBy,
      why: event.kind === 'prompt' ? event.why : undefined,
      lookUp: (id) =>
        id && event.transcript ? HOOK_DIALECTS[agent]?.lookUp?.(event.transcript, id) : undefined,
      gone,
    };
    // A subagent may go on while the agent itself is idle, and is not who a notice is for.
    const isSubagent = Boolean(actorOf(event));
    if (!isSubagent) this.idle.get(key)?.abort();
    if (!isSubagent || conversation.stored.waiting?.after === 'prompt')
      this.conversations.setWaiting(conversation);
    // A hook that waits to wake its agent comes again to each new host, long after the turn ended.
    if (event.kind === 'turn_end') this.conversations.setWaiting(conversation, 'turn', startedAt);
    const answer = await this.handle(event, hook, conversation);
    if (answer.decision === 'ask' || (event.kind === 'prompt' && !answer.decision))
      this.conversations.setAtPrompt(conversation, event.transcript);
    if (event.kind === 'turn_end' && answer.context) this.conversations.setWaiting(conversation);
    if (!abilities.contextIn.includes(event.kind) || gone.aborted) return answer;
    // An agent may drop the context of a call that does not run.
    const isRead = !isSubagent && event.kind !== 'own_tool' && event.kind !== 'before';
    const context = [answer.context, isRead && calls.notices.take(session.id)].filter(Boolean).join('\n');
    return { ...answer, context: context || undefined };
  }

  private async handle(event: HookEvent, hook: HookRun, conversation: Conversation): Promise<HookAnswer> {
    const { nativeCalls } = this.parts;
    const { key } = conversation;
    switch (event.kind) {
      case 'before':
        return nativeCalls.before(event.call, hook);
      case 'prompt':
        return nativeCalls.prompt(event.call, hook);
      case 'after':
        return { context: await nativeCalls.after(event.call, event.report, hook) };
      case 'own_tool':
        return { context: this.follow(conversation, hook.folder) };
      case 'calls_over': {
        await this.endDeclined(conversation);
        const reports = new Map(Object.entries(event.reports ?? {}));
        await nativeCalls.endWhere(key, ({ id = '', task, actor, at }) => {
          if (task !== undefined) return reports.get(task);
          return reports.get(id) ?? (actor === event.actor && at < hook.startedAt ? NO_REPORT : undefined);
        });
        return {};
      }
      case 'turn_end':
        return this.endTurn(event, hook, conversation);
      case 'session_end':
        await this.conversations.end(conversation);
        return {};
      case 'session_start':
        return {};
    }
  }

  private async endDeclined({ key, stored: { agent, transcript } }: Conversation): Promise<boolean> {
    const wereDeclined: boolean[] = [];
    await this.parts.nativeCalls.endWhere(key, ({ id, isAtPrompt }) => {
      if (!isAtPrompt || !id || !transcript) return undefined;
      const known = HOOK_DIALECTS[agent as AgentId]?.lookUp?.(transcript, id);
      // Any other end comes with a hook of its own.
      const isDeclined = typeof known === 'object' && ['refused', 'interrupted'].includes(known.status);
      wereDeclined.push(isDeclined);
      return isDeclined ? known : undefined;
    });
    return wereDeclined.length > 0 && wereDeclined.every(Boolean);
  }

  /** Moves Callkeeper's tools to where the agent has gone, and says so. */
  private follow(conversation: Conversation, folder: string): string | undefined {
    if (folder === conversation.stored.folder || !isFolder(folder)) return undefined;
    this.parts.workdirs.set(conversation.session.id, { local: folder });
    this.conversations.update(conversation, { folder });
    const helpers = `Its helpers still run in ${this.parts.paths.folders[0] ?? 'their own folders'}, so give them full paths.`;
    return `[Callkeeper: its shell and file tools have followed you to ${folder}. ${helpers}]`;
  }

  private async endTurn(
    event: Extract<HookEvent, { kind: 'turn_end' }>,
    hook: HookRun,
    { stored }: Conversation,
  ): Promise<HookAnswer> {
    const { nativeCalls, calls, missed, config } = this.parts;
    const { conversation: key, session, startedAt, gone } = hook;
    const waiting = new AbortController();
    this.idle.set(key, waiting);
    await nativeCalls.endWhere(key, ({ id, task, actor, at }) => {
      // With nothing in the background, no subagent is at work either.
      const isOver = (task === undefined && actor === undefined) || event.tasks?.length === 0;
      if (!isOver || at >= startedAt) return undefined;
      const known = hook.lookUp(id);
      return typeof known === 'object' ? known : NO_REPORT;
    });
    this.emit('turnEnd', session);
    const mayWake =
      event.canWake && config().jobs.wakeAgents && (calls.jobs.owes(session.id) || missed.owes(session.id));
    const wakes =
      mayWake && (!event.needsArgument || (await hasArgument(stored.process, event.needsArgument)));
    const over = AbortSignal.any([waiting.signal, gone]);
    const context = wakes ? await awaitNews(calls.jobs, missed, session.id, over) : undefined;
    if (this.idle.get(key) === waiting) this.idle.delete(key);
    return { context };
  }
}

function actorOf(event: HookEvent): string | undefined {
  if ('call' in event) return event.call.actor;
  return event.kind === 'calls_over' ? event.actor : undefined;
}
