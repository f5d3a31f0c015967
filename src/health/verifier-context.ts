import type { Config } from '../config/schema/config';
import type { Fetch } from '../network/network';
import type { Environment } from '../processes/login-environment';
import type { Processes } from '../processes/processes';
import type { TemplateValues } from './template';

export type Judge = (prompt: string, signal: AbortSignal) => Promise<string>;

export interface ToolAnswer {
  text: string;
  structured: unknown;
  isError: boolean;
}

/** What verifiers need from the host. */
export interface VerifierContext {
  processes: Processes;
  /** That of the agent whose call is checked, so that a check finds the programs and accounts that the call did. */
  environment(): Promise<Environment>;
  fetch: Fetch;
  limits: Config['limits'];
  folder: string;
  /** Throws `Unrunnable` unless the tool is read-only and answers. */
  callTool(name: string, args: Record<string, unknown>, signal: AbortSignal): Promise<ToolAnswer>;
  judge?: Judge;
  /** Masks secrets in what a judge is shown, and in the name of what a check looked at. */
  mask(text: string): string;
  signal?: AbortSignal;
}

export interface VerifierInput extends TemplateValues {
  /** When the call was sent. Absent for a call that only reads, which has no work of its own to show. */
  sentAt?: number;
  /**
   * A failed check then permits a retry, so an error of the verifier itself must count as "could not run",
   * and not as "failed".
   */
  isReplyLost?: boolean;
}
