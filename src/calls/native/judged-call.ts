import type { NativeAsking } from '../../approvals/request';
import { explainDecision } from '../../approvals/explain';
import {
  type HookAbilities,
  type HookAnswer,
  type NativeCall,
  type NativeReport,
} from '../../contracts/native';
import { errorResult, textOf } from '../../contracts/results';
import { NO_AGENT, type Session } from '../../contracts/session';
import type { Action, Dispatch, Tool } from '../../contracts/tool';
import type { Decision } from '../../records/events';
import type { Boundaries } from '../../tools/files/boundaries';
import { NO_REPORT } from '../../tools/native/completion';
import { describeAction, describeTool } from '../../tools/native/describe-call';
import type { Call } from '../call';
import { isOpen } from '../call-state';
import type { Calls } from '../calls';
import type { CallServices } from '../services';
import { PendingNativeCall, type CallKey } from './pending-native-call';

/** One run of an agent's hook. */
export interface HookRun {
  readonly conversation: string;
  readonly session: Session;
  readonly abilities: HookAbilities;
  /** The user chose to answer this agent's own prompts in Callkeeper. */
  readonly asksHere: boolean;
  readonly folder: string;
  readonly environment: Readonly<Record<string, string>>;
  readonly startedAt: number;
  readonly answerBy: number;
  /** Why only a person may answer its prompt. */
  readonly why?: string;
  /** What has become of a command that had no after-event, where the agent keeps a note of that. */
  readonly lookUp: (id: string | undefined) => NativeReport | 'running' | undefined;
  /** Aborts if the hook goes before it is answered. */
  readonly gone: AbortSignal;
}

export interface JudgingParts extends Pick<CallServices, 'config' | 'journal' | 'redactor' | 'approvals'> {
  readonly calls: Calls;
  readonly boundaries: Boundaries;
  readonly workspaceFolders: readonly string[];
}

/** A native call that this host judges: it puts the call through the pipeline, and answers its hooks. */
export class JudgedCall {
  readonly open: PendingNativeCall;
  /** The answer to its `before` hook. */
  readonly answer: Promise<HookAnswer>;
  private readonly call: Call;
  private readonly tool: Tool;
  private action: Action | undefined;
  private prompt: { readonly withdrawal: AbortController; readonly answer: Promise<HookAnswer> } | undefined;
  private promotion: NodeJS.Timeout | undefined;
  private answeredAt = Infinity;

  constructor(
    readonly native: NativeCall,
    key: CallKey,
    hook: HookRun,
    traits: Partial<Tool>,
    private readonly parts: JudgingParts,
  ) {
    const { session, abilities, folder, environment, gone } = hook;
    const { boundaries, workspaceFolders, config } = parts;
    const { editableFileBytes } = config().limits;
    const context = { folder, workspaceFolders, environment, boundaries, editableFileBytes };
    this.open = new PendingNativeCall(key, () => this.call.ended);
    const prepare = async () =>
      (this.action = {
        ...(await describeAction(native, context)),
        savesInEditor: abilities.savesInEditor,
        run: this.open.run,
      });
    this.tool = { ...traits, ...describeTool(native.tool, native.effect.kind, native.alias), prepare };
    const asking = askingOf(hook, native, { stage: 'before', canFallBack: abilities.canAsk });
    const request = { session, name: native.tool, tool: this.tool, args: native.arguments, agent: NO_AGENT };
    const call = (this.call = parts.calls.start({ ...request, asking }));
    const withdraw = () => !this.open.callId && call.stop('cancelled');
    if (gone.aborted) withdraw();
    gone.addEventListener('abort', withdraw);
    void call.ended.then(() => clearTimeout(this.promotion));
    this.answer = Promise.race([
      this.open.dispatched.then((dispatch) => this.letRun(dispatch, hook)),
      call.ended.then(({ result }): HookAnswer => ({ decision: 'deny', reason: textOf(result) })),
    ]);
  }

  get shell(): Action['shell'] {
    return this.action?.shell;
  }

  /** Whether it is that command line, and only reads. */
  onlyReadsWith(command: string): boolean {
    return this.action?.readOnly === true && this.action.target === command;
  }

  /** Whether its agent was still waiting to start it at that time. */
  wasWaitingAt(time: number): boolean {
    return time < this.answeredAt;
  }

  /** Answers in place of the agent's own prompt, if the user chose that. With no decision, the agent asks. */
  async answerPrompt(hook: HookRun): Promise<HookAnswer> {
    const first = await this.answer;
    if (first.decision === 'deny') return first;
    const withdrawal = new AbortController();
    hook.gone.addEventListener('abort', () => withdrawal.abort());
    this.prompt ??= { withdrawal, answer: this.decidePrompt(hook, withdrawal.signal) };
    return this.prompt.answer;
  }

  /** The agent has gone on without an answer, so any question about this call is pointless. */
  async stopAsking(): Promise<void> {
    if (!this.open.callId) this.call.stop('cancelled');
    this.prompt?.withdrawal.abort();
    await this.prompt?.answer;
  }

  private letRun(dispatch: Dispatch, hook: HookRun): HookAnswer {
    this.answeredAt = Date.now();
    const { decision } = this.call;
    const context = hook.abilities.contextIn.includes('before') ? dispatch.takeWarning() : undefined;
    this.startRunning();
    if (decision?.left_to_prompt)
      return { decision: 'ask', reason: `Callkeeper: ${decision.reason}`, context };
    // Such an agent does not say when it would ask, so only what the user has already allowed skips its prompt.
    const mayAllow = hook.asksHere && hook.abilities.allowsBefore;
    const standing = decision?.by === 'user' || !mayAllow ? decision : this.standingDecision(hook);
    const isAllowed = standing?.verdict === 'allowed' && ['user', 'rule', 'grant'].includes(standing.by);
    return { decision: mayAllow && isAllowed ? 'allow' : undefined, context };
  }

  private standingDecision(hook: HookRun): Decision | undefined {
    const request = this.promptRequest(hook);
    return request && this.parts.approvals.decideWithoutAsking(request);
  }

  private promptRequest(hook: HookRun) {
    const { call, tool, action } = this;
    const { session, args, agent } = call.request;
    const asking = askingOf(hook, this.native, { stage: 'prompt', canFallBack: true });
    return action && { callId: call.id, session, agent, tool, args, action, asking };
  }

  private async decidePrompt(hook: HookRun, withdrawn: AbortSignal): Promise<HookAnswer> {
    const { call } = this;
    const request = this.promptRequest(hook);
    const earlier = call.decision;
    // The user has answered this already, or its question has already gone back to the agent.
    if (hook.asksHere && earlier?.by === 'user') return { decision: 'allow' };
    const isOurs = hook.asksHere && !earlier?.left_to_prompt && call.state.kind === 'dispatched';
    if (!request || !isOurs) return {};

    clearTimeout(this.promotion);
    const { operation } = call;
    call.step({ kind: 'prompted' });
    const decision = await this.parts.calls.decideAgain(
      call,
      request,
      AbortSignal.any([withdrawn, call.signal]),
    );
    if (decision.verdict === 'allowed' && decision.by === 'user')
      await (await this.open.dispatched).restartTracking();
    if (decision.verdict === 'denied' || call.signal.aborted) {
      const reason = explainDecision(decision, call.request.name);
      call.end({ kind: 'cancelled', decision }, { result: errorResult(reason) });
      this.open.end({ ...NO_REPORT, status: 'refused' });
      return { decision: 'deny', reason };
    }
    call.record({ kind: 'authorized', decision });
    call.record({ kind: 'dispatched', operation });
    this.startRunning();
    return decision.left_to_prompt ? {} : { decision: 'allow' };
  }

  private startRunning(): void {
    const { call, parts } = this;
    if (!this.tool.durable || !isOpen(call.state)) return;
    call.step({ kind: 'held' });
    const promote = () => parts.calls.promote(call);
    this.promotion = setTimeout(promote, parts.config().jobs.shellPromoteSeconds * 1000).unref();
  }
}

function askingOf(
  { asksHere, answerBy, abilities, why }: HookRun,
  { effect }: NativeCall,
  own: Pick<NativeAsking, 'stage' | 'canFallBack'>,
): NativeAsking {
  const isLocal = effect.kind === 'command' || effect.kind === 'edit';
  const mayLeave = 'leavesSandbox' in effect || (isLocal && abilities.promptsLeaveSandbox === true);
  return { ...own, asksHere, answerBy, why, mayLeaveSandbox: asksHere && mayLeave };
}
