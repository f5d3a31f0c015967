import { randomUUID } from 'node:crypto';
import type { Evidence } from '../../health/evidence';
import type { StderrReport } from '../../processes/stderr-report';
import type { CallFact } from '../../records/events';
import type { Journal } from '../../records/journal';
import { describeFault, type HelperFault } from '../client/fault';

export interface DiscoveryEnd {
  readonly evidence: Pick<Evidence, 'session' | 'catalog'>;
  readonly stderr: StderrReport | undefined;
  /** Masked already. */
  readonly fault?: HelperFault | undefined;
}

/** Records a helper's start, or a reading of its tools, as a discovery call. Returns the way to end it. */
export function recordDiscovery(
  journal: Pick<Journal, 'append'>,
  helper: string,
  step: 'start' | 'tools/list',
): (end: DiscoveryEnd) => void {
  const call_id = randomUUID();
  const append = (fact: CallFact) => journal.append({ ...fact, call_id, at: Date.now() });
  const request = { method: step, read_only: true, sent_at: Date.now() };
  append({
    kind: 'received',
    session_id: 'discovery',
    agent: 'callkeeper',
    helper,
    tool: step,
    name: `${helper} ${step}`,
    arguments: {},
    discovery: true,
  });
  append({ kind: 'dispatched', evidence: { request } });

  return ({ evidence, stderr, fault }) => {
    const { status, signal } = fault?.facts.exit ?? {};
    append({
      kind: 'finished',
      outcome: fault ? 'local_failure' : evidence.catalog?.complete ? 'success' : 'remote_failure',
      ...(fault && { error: describeFault(fault) }),
      ...(typeof status === 'number' && { exit_status: status }),
      ...(signal && { exit_signal: signal }),
      ...(stderr && { stderr }),
      evidence: {
        ...evidence,
        request: { reply: { kind: fault ? 'tool_error' : 'result' }, replied_at: Date.now() },
      },
    });
  };
}
