import type { ElicitResult } from '@modelcontextprotocol/client';

/** The user, as far as this front end can reach them. What it cannot do is absent. */
export interface UserPrompts {
  /** Puts a helper's question (the params of `elicitation/create`, which are untrusted) to the user. */
  elicit?(helper: string, params: Record<string, unknown>, signal: AbortSignal): Promise<ElicitResult>;
  /** Opens an http(s) address in their browser, for a sign-in that they asked for. */
  openUrl?(url: string): Promise<void>;
}
