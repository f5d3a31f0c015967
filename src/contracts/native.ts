// An agent's own tool calls, as its hooks report them. Each agent's dialect translates to and from these.

/** What an edit does to one file. */
export type NativeFileEdit =
  | { readonly path: string; readonly content: string }
  | { readonly path: string; readonly replacements: readonly NativeReplacement[] }
  /** The new content cannot be worked out: a deletion, a move, or a format that is not read. */
  | { readonly path: string };

export interface NativeReplacement {
  readonly old: string;
  readonly new: string;
  readonly all?: boolean;
}

/** What a call does, in the terms that rules use. Paths may be relative to the event's folder. */
export type NativeEffect =
  | {
      readonly kind: 'command';
      readonly command: string;
      /** Where it runs, if not in the event's folder. */
      readonly folder?: string;
      readonly isPowerShell?: boolean;
      /** The model asks to run it outside the agent's sandbox. */
      readonly leavesSandbox?: true;
    }
  /** With `expands`, a path may be a glob or a folder, whose files are all read. */
  | { readonly kind: 'read'; readonly paths: readonly string[]; readonly expands?: true }
  /** It looks through a folder: at the files' lines, or else only at their names. */
  | { readonly kind: 'search'; readonly path: string; readonly readsLines: boolean; readonly glob?: string }
  | { readonly kind: 'edit'; readonly files: readonly NativeFileEdit[] }
  /** `target` is a URL or a web search. */
  | { readonly kind: 'fetch'; readonly target: string }
  /** A tool of an MCP server that the agent runs itself, or one whose arguments are not understood. */
  | { readonly kind: 'other' };

export interface NativeCall {
  /** The agent's id for the call. Without one, events are matched by tool and effect. */
  readonly id?: string;
  /** The subagent that made it, if any. */
  readonly actor?: string;
  readonly tool: string;
  /** Another name for rules to match, where `tool` is an MCP server's and does not say so in the usual way. */
  readonly alias?: string;
  readonly arguments: Record<string, unknown>;
  readonly effect: NativeEffect;
}

export interface NativeReport {
  /**
   * `ended` is for an agent that does not say how, and `unreported` for one that does not even say whether it
   * ran. `background` is for a command that runs on, and `refused` means that it never ran.
   */
  readonly status: 'succeeded' | 'failed' | 'ended' | 'unreported' | 'interrupted' | 'background' | 'refused';
  readonly text: string;
  /** The agent's id for a background command, if it will report that command's end. */
  readonly task?: string;
  /** Only a status that the agent gave. */
  readonly exitStatus?: number;
}

export type HookEvent = {
  /** The agent's own id for its conversation. */
  readonly session: string;
  /** The agent's current folder. */
  readonly folder: string;
  /** The agent's file that tells what became of its commands, if its dialect reads one. */
  readonly transcript?: string;
} & (
  | { readonly kind: 'before'; readonly call: NativeCall }
  /** The agent is about to show its own permission prompt. `why` says why only a person may answer it. */
  | { readonly kind: 'prompt'; readonly call: NativeCall; readonly why?: string }
  | { readonly kind: 'after'; readonly call: NativeCall; readonly report: NativeReport }
  /** A call of one of Callkeeper's tools is on its way. It only tells where the agent is. */
  | { readonly kind: 'own_tool' }
  /**
   * The user has written, or a batch of calls is over: only background commands of `actor` are still at work.
   * `reports` are by the id of a call or a task.
   */
  | { readonly kind: 'calls_over'; readonly actor?: string; readonly reports?: Record<string, NativeReport> }
  /**
   * With `canWake`, the hook runs on while the agent is idle, and its answer can start a turn. `tasks` are
   * the background commands that still run. With `needsArgument`, the agent outlives its turn only if its
   * command line has that.
   */
  | {
      readonly kind: 'turn_end';
      readonly canWake?: boolean;
      readonly needsArgument?: string;
      readonly tasks?: readonly string[];
    }
  | { readonly kind: 'session_start' | 'session_end' }
);

/** Such an event only ends things, so it is no reason to start a host or to begin a conversation. */
export function onlyEnds({ kind }: HookEvent): boolean {
  return kind === 'calls_over' || kind === 'turn_end' || kind === 'session_end';
}

export interface HookAnswer {
  /**
   * Absent, the agent goes on as it would have. `allow` only answers a `prompt` event or, where the dialect
   * has `allowsBefore`, a `before` event. `ask` is given only to a dialect that has `canAsk`.
   */
  readonly decision?: 'allow' | 'deny' | 'ask';
  /** The model reads a denial's reason, and the user reads that of `ask`. */
  readonly reason?: string;
  /** Text for the model: a notice, a failed check, or why it is woken. */
  readonly context?: string;
}

/** What the host must know of an agent's hooks. */
export interface HookAbilities {
  /** Its `before` hook can make it show its own prompt, without lifting a denial of its own. */
  readonly canAsk: boolean;
  /** It has no `prompt` event, but `allow` from its `before` hook skips its prompt. */
  readonly allowsBefore?: boolean;
  /** Its prompts are mostly for leaving its sandbox. */
  readonly promptsLeaveSandbox?: boolean;
  /** It runs in the editor, and saves the files that it edits there. */
  readonly savesInEditor?: boolean;
  /** The events whose answer can carry `context`. */
  readonly contextIn: readonly HookEvent['kind'][];
}

/** The progress of a call that was left to its agent's own prompt, until it is seen to run. */
export const AT_OWN_PROMPT = "It may still be waiting at the agent's own prompt.";
