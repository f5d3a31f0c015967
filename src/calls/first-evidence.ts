import { addEvidence, type Evidence } from '../health/evidence';
import type { Tool } from '../contracts/tool';
import type { Admitted } from './admission';
import type { Deadlines } from './clocks';
import { chosenVerifiers, type Plan } from './verification-plan';
import { digestOf } from '../json/digest';

/** A built-in tool is its own session and its own catalog. */
export function layersOf(tool: Tool): Evidence {
  const hash = digestOf(tool.definition);
  return {
    session: { authorization: 'none_needed', agreed_revision: 'built-in', missing_capabilities: [] },
    catalog: { complete: true, hash, tools: 1, pages: 1, refreshed_at: Date.now(), changes: [] },
  };
}

/** All that is known of a call at the moment of dispatch. */
export function firstEvidence(admitted: Admitted, plan: Plan, deadlines: Deadlines): Evidence {
  const { tool, action, operation } = admitted;
  const request = {
    method: 'tools/call',
    read_only: action.readOnly,
    sent_at: Date.now(),
    idle_seconds: deadlines.idleSeconds,
    absolute_deadline: deadlines.absoluteAt,
  };
  const own = addEvidence(tool.helper === null ? layersOf(tool) : {}, action.evidence);
  const { effect, outcome } = chosenVerifiers(plan, operation?.key);
  return addEvidence(own, { request, effect, outcome });
}
