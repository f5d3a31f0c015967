import { isDeepStrictEqual } from 'node:util';
import { within } from '../../async/waiting';
import type { HookAnswer, NativeCall, NativeReport } from '../../contracts/native';
import type { Durability, Tool } from '../../contracts/tool';
import { orNothing } from '../../errors/caught';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { NO_REPORT } from '../../tools/native/completion';
import { describeTool } from '../../tools/native/describe-call';
import { commandStore, type CommandStore } from './command-store';
import { JudgedCall, type HookRun, type JudgingParts } from './judged-call';
import { keyOf, PendingNativeCall, type CallKey } from './pending-native-call';
import { recordUnseen } from './unseen-call';

/** Calls whose agents never report them must not pile up. */
const OPEN_CALLS = 200;
/** Ended calls are known this far back, so that a report which comes late or twice makes no second record. */
const ENDED_CALLS = 200;
/** How long a command that only reads waits for the same one to end, before it is refused as a duplicate. */
const SAME_READ_MS = 3000;

/** The agents' own calls: each hook event is matched to its call, which goes through the pipeline once. */
export class NativeCalls {
  /** Stands for every agent's shell when a host takes over the commands that an earlier one let run. */
  readonly adopter: Tool;
  private readonly open = new Map<PendingNativeCall, JudgedCall | undefined>();
  private readonly ended: PendingNativeCall[] = [];
  private readonly store: CommandStore;
  private readonly durable: Durability = {
    adopt: (wanted) => Promise.resolve(this.adopt(wanted)),
    release: (callId) => orNothing(() => this.store.delete(callId)),
  };

  constructor(
    paths: WorkspacePaths,
    private readonly parts: JudgingParts,
  ) {
    this.store = commandStore(paths);
    const prepare = () => Promise.reject(new Error('Only its agent can run a native command.'));
    this.adopter = { ...this.commandTraits(), ...describeTool('shell', 'command'), prepare };
  }

  /** The conversations that have open calls. */
  conversations(): Set<string> {
    return new Set([...this.open.keys()].map(({ key }) => key.conversation));
  }

  async before(call: NativeCall, hook: HookRun): Promise<HookAnswer> {
    const judged = await this.judged(call, hook);
    const answer = await judged.answer;
    if (answer.decision === 'ask') this.leaveToPrompt(judged.open);
    return answer;
  }

  async prompt(call: NativeCall, hook: HookRun): Promise<HookAnswer> {
    const open = this.find(keyOf(hook.conversation, call, hook.startedAt), call);
    // A command that an earlier host let run is left to the agent's prompt.
    const judged = open ? this.open.get(open) : await this.judged(call, hook);
    const answer = (await judged?.answerPrompt(hook)) ?? {};
    if (!answer.decision) this.leaveToPrompt(judged?.open ?? open);
    return answer;
  }

  /** Resolves once the call's end is on record, with what its model must hear beyond the result. */
  async after(call: NativeCall, report: NativeReport, hook: HookRun): Promise<string | undefined> {
    const key = keyOf(hook.conversation, call, hook.startedAt);
    const open = this.find(key, call);
    if (!open) {
      const isUnreported = (ended: PendingNativeCall) =>
        key.id !== undefined || ended.report?.status === 'unreported';
      const ended = this.ended.findLast((other) => isSameCall(other.key, key) && isUnreported(other));
      return void (ended ? ended.end(report) : await recordUnseen(call, report, hook.session, this.parts));
    }
    if (report.task === undefined) return this.end(open, report);
    open.key.task = report.task;
    this.save(open);
    await this.open.get(open)?.stopAsking();
    this.leftPrompt(open);
    return undefined;
  }

  /** Ends the conversation's open calls for which `endOf` gives a report. */
  async endWhere(conversation: string, endOf: (key: CallKey) => NativeReport | undefined): Promise<void> {
    const own = [...this.open.keys()].filter(({ key }) => key.conversation === conversation);
    const reports = own.map((open) => [open, endOf(open.key)] as const);
    await Promise.all(reports.flatMap(([open, report]) => (report ? this.end(open, report) : [])));
  }

  /** The user has answered at that agent's own prompt. */
  promptAnswered(conversation: string): void {
    for (const open of this.open.keys()) if (open.key.conversation === conversation) this.leftPrompt(open);
  }

  hasEnded(callId: string): boolean {
    return this.ended.some((ended) => ended.callId === callId);
  }

  /** No hook says when the user answers there. */
  private leaveToPrompt(open: PendingNativeCall | undefined): void {
    // Its report may have come while its question was open here.
    if (!open || open.report || open.key.task !== undefined) return;
    open.setAtPrompt(true);
    this.save(open);
  }

  private leftPrompt(open: PendingNativeCall): void {
    if (!open.key.isAtPrompt) return;
    open.setAtPrompt(false);
    this.save(open);
    // Or a late approval would let it run a second time.
    if (open.callId) this.parts.approvals.missed.forget(open.callId);
  }

  /** One call can arrive twice, as when its hook is installed in two files. */
  private twinOf(key: CallKey, call: NativeCall): JudgedCall | undefined {
    return [...this.open].find(([open, judged]) =>
      key.id === undefined
        ? this.isIdentical(open, key, call) && judged?.wasWaitingAt(key.at)
        : hasSameId(open.key, key),
    )?.[1];
  }

  private async judged(call: NativeCall, hook: HookRun): Promise<JudgedCall> {
    const key = keyOf(hook.conversation, call, hook.startedAt);
    await this.endSuperseded(key, call, hook);
    if (!this.twinOf(key, call)) await this.awaitSameRead(call);
    const twin = this.twinOf(key, call);
    if (twin) return twin;
    const traits = call.effect.kind === 'command' ? this.commandTraits() : {};
    const judged = new JudgedCall(call, key, hook, traits, this.parts);
    this.track(judged.open, judged);
    // The hook is answered first: this is done before its process has ended.
    void judged.open.dispatched.then(() => setImmediate(() => this.save(judged.open)));
    return judged;
  }

  /**
   * A call that the agent refused or that failed early has no after-event. The same command again, or
   * another edit of its file, shows that it is over, unless the agent made the two side by side.
   */
  private async endSuperseded(key: CallKey, call: NativeCall, hook: HookRun): Promise<void> {
    const files = editedFiles(call);
    const superseded = [...this.open].filter(([{ key: other }, judged], older) => {
      if (this.open.size - older >= OPEN_CALLS) return true;
      const isOwn = other.conversation === key.conversation && other.actor === key.actor;
      if (!isOwn || other.task !== undefined || hasSameId(other, key)) return false;
      if (judged?.wasWaitingAt(key.at)) return false;
      const sharesFile = judged && editedFiles(judged.native).some((file) => files.includes(file));
      return sharesFile || (call.effect.kind === 'command' && other.fingerprint === key.fingerprint);
    });
    const ends = superseded.flatMap(([open]) => {
      const known = hook.lookUp(open.key.id);
      return known === 'running' && open.key.fingerprint === key.fingerprint
        ? []
        : this.end(open, typeof known === 'object' ? known : NO_REPORT);
    });
    await Promise.all(ends);
  }

  /** Agents that work side by side all run `git status`. That is over soon, and is no cause to refuse one. */
  private async awaitSameRead({ effect }: NativeCall): Promise<void> {
    if (effect.kind !== 'command') return;
    const giveUpAt = Date.now() + SAME_READ_MS;
    const isSameRead = ([, judged]: [PendingNativeCall, JudgedCall | undefined]) =>
      judged?.onlyReadsWith(effect.command);
    for (let same; Date.now() < giveUpAt && (same = [...this.open].find(isSameRead));)
      await within(giveUpAt - Date.now(), same[0].ended());
  }

  private async end(open: PendingNativeCall, report: NativeReport): Promise<string | undefined> {
    await this.open.get(open)?.stopAsking();
    open.end(report);
    return (await open.ended())?.warning;
  }

  private find(key: CallKey, call: NativeCall): PendingNativeCall | undefined {
    const open = [...this.open.keys()];
    return (
      open.find((other) => hasSameId(other.key, key)) ??
      open.findLast((other) => this.isIdentical(other, key, call)) ??
      open.findLast((other) => isSameCall(other.key, key))
    );
  }

  /** Calls with one effect can differ in their arguments, as two searches of one folder do. */
  private isIdentical(open: PendingNativeCall, key: CallKey, call: NativeCall): boolean {
    return (
      isSameCall(open.key, key) && isDeepStrictEqual(this.open.get(open)?.native.arguments, call.arguments)
    );
  }

  private track(open: PendingNativeCall, judged?: JudgedCall): void {
    this.open.set(open, judged);
    void open.ended().then((reply) => {
      this.open.delete(open);
      if (reply?.outcome && this.ended.push(open) > ENDED_CALLS) this.ended.shift();
    });
  }

  private commandTraits(): Pick<Tool, 'durable' | 'absoluteSeconds'> {
    return { durable: this.durable, absoluteSeconds: () => this.parts.config().limits.shellAbsoluteSeconds };
  }

  /** A command outlives this host, so the next must be able to take its report. */
  private save(open: PendingNativeCall): void {
    const { callId, key } = open;
    if (!callId || !this.open.has(open)) return;
    const judged = this.open.get(open);
    const command = judged
      ? judged.shell && { label: judged.shell.command, folder: judged.shell.folder }
      : this.store.getIfReadable(callId);
    if (command) orNothing(() => this.store.setInPlace(callId, { ...command, key }));
  }

  private adopt(wanted: (callId: string) => boolean) {
    return this.store.keys().flatMap((callId) => {
      const stored = wanted(callId) ? this.store.getIfReadable(callId) : undefined;
      if (!stored) return (this.durable.release(callId), []);
      const { key, label, folder } = stored;
      const open: PendingNativeCall = new PendingNativeCall(key, () =>
        open.dispatched.then(({ signal }) => this.parts.calls.jobs.result(callId, signal)),
      );
      this.track(open);
      return { callId, label, folder, startedAt: key.at, run: open.run };
    });
  }
}

function hasSameId(one: CallKey, other: CallKey): boolean {
  return one.id !== undefined && one.id === other.id && one.conversation === other.conversation;
}

function isSameCall(one: CallKey, other: CallKey): boolean {
  if (one.id !== undefined && other.id !== undefined) return hasSameId(one, other);
  return one.conversation === other.conversation && one.fingerprint === other.fingerprint;
}

function editedFiles({ effect }: NativeCall): string[] {
  return effect.kind === 'edit' ? effect.files.map(({ path }) => path) : [];
}
