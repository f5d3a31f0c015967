import type { HookAbilities, HookAnswer, HookEvent, NativeReport } from '../../contracts/native';
import type { Json } from '../../json/values';

/** What a hook was started with. */
export interface HookInput {
  readonly payload: Json;
  /** From the command line, for an agent whose payloads do not name their event. */
  readonly eventName?: string;
  readonly env: NodeJS.ProcessEnv;
  /** The hook process's own folder. */
  readonly cwd: string;
}

/** What a hook prints, and how it exits. Empty means nothing, and 0. */
export interface HookOutput {
  readonly json?: Json;
  readonly stderr?: string;
  readonly exitStatus?: number;
}

/** One hook that setup installs. */
export interface HookSubscription {
  /** The agent's name for the event. */
  readonly event: string;
  /** If not the dialect's `timeoutSeconds`. */
  readonly timeoutSeconds?: number;
  /** It runs on in the background, and can wake the agent. */
  readonly wakes?: boolean;
}

/**
 * One agent's hook format. Every native call waits for a process that loads all dialects, so they import no
 * library, not even zod.
 */
export interface HookDialect {
  readonly subscriptions: readonly HookSubscription[];
  /** How long the agent waits for a hook. Setup writes it, and the hook answers before it is over. */
  readonly timeoutSeconds: number;
  readonly abilities: HookAbilities;
  /**
   * Undefined for what is passed over: another agent's payload, or a tool that only keeps the agent's own
   * books, such as its to-do list.
   */
  read(input: HookInput): HookEvent | undefined;
  /** Adds to an event what the payload leaves out, and the agent's files or process show. */
  complete?(event: HookEvent, input: HookInput): Promise<HookEvent>;
  /** What the agent's transcript says of a command that has had no after-event. The host calls this. */
  lookUp?(transcript: string, callId: string): NativeReport | 'running' | undefined;
  /** The folder that the agent was started in, where that can differ from the event's. */
  projectFolder?(input: HookInput): string | undefined;
  /** `event` is undefined if it was passed over. */
  write(answer: HookAnswer, event: HookEvent | undefined, input: HookInput): HookOutput | Promise<HookOutput>;
}
