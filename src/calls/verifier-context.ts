import type { Config } from '../config/schema/config';
import { textOf } from '../contracts/results';
import { NO_AGENT, type Session } from '../contracts/session';
import { Unrunnable } from '../health/template';
import type { Judge, VerifierContext } from '../health/verifiers';
import type { Fetch } from '../network/network';
import type { Processes } from '../processes/processes';
import type { Redactor } from '../secrets/redaction';
import type { CallRequest, Reply } from './call';

/** Gives what the verifiers of one call work with. */
export type VerifierContexts = (callId: string, session: Session) => VerifierContext;

interface Options {
  config: () => Config;
  folders: readonly string[];
  processes: Processes;
  redactor: Redactor;
  judge: Judge | undefined;
  fetch: Fetch;
  /** Aborts when the host closes. */
  closing: AbortSignal;
  call: (request: Omit<CallRequest, 'tool'>) => Promise<Reply>;
}

export function verifierContexts(options: Options): VerifierContexts {
  const { config, folders, processes, redactor, judge, fetch, closing, call } = options;
  return (callId, session) => ({
    processes,
    environment: () => processes.environmentOf(session.environment),
    judge,
    fetch,
    limits: config().limits,
    folder: folders[0] ?? session.folder,
    mask: (text) => redactor.text(text),
    signal: closing,
    async callTool(name, args, signal) {
      const request = { session, name, args, agent: NO_AGENT, signal, verifies: callId };
      const { result, outcome, rpcError, wasSent } = await call(request);
      if (!outcome) throw new Unrunnable('its tool is missing, not read-only or not allowed');
      if (rpcError || outcome === 'unknown' || !wasSent) throw new Unrunnable('its tool gave no answer');
      return { text: textOf(result), structured: result.structuredContent, isError: result.isError === true };
    },
  });
}
