import type { Decision } from '../records/events';

const NO_DETOUR = 'Do not retry it or reach the same end another way';

const CLOSED_BY_CLIENT =
  "it needs the user's approval, and your client closed the question with no choice made. A client with no " +
  'screen does that by itself, so the user may not have seen it. Do not reach the same end another way. Tell the ' +
  'user what you need. They can approve it if they open this folder in VS Code or run `callkeeper serve` in it, ' +
  "or add an allow rule to Callkeeper's config. Then call it again.";

function denial({ by, rule, reason }: Decision): string {
  switch (by) {
    case 'user':
      return reason
        ? `the user denied it. Their reason: ${reason}\nFollow that, and do not repeat the call unchanged.`
        : `the user denied it. ${NO_DETOUR}; ask the user how to go on.`;
    case 'agent':
      return CLOSED_BY_CLIENT;
    case 'rule':
      return `it is denied by ${reason ? rule : `a rule in Callkeeper's config (${rule})`}. ${NO_DETOUR}; tell the user if you need it.`;
    case 'default':
      return `it is denied, because no rule allows it and approvals.default is "deny". ${NO_DETOUR}; ask the user to add an allow rule if you need it.`;
    default:
      return `it needs the user's approval, and was refused because Callkeeper could not ask. ${reason} Tell the user: they can answer in VS Code or in the terminal of \`callkeeper serve\`.`;
  }
}

/** What an agent reads about a decision: what happened, and what to do next. */
export function explainDecision(decision: Decision, toolName: string): string {
  const didNotRun = `${toolName} did not run:`;
  switch (decision.verdict) {
    case 'allowed':
      return `${toolName} was allowed.`;
    case 'denied':
      return `${didNotRun} ${denial(decision)}`;
    case 'dismissed':
      if (decision.by === 'agent') return `${didNotRun} ${CLOSED_BY_CLIENT}`;
      return `${didNotRun} the user dismissed the request for approval. Ask the user before you try it again.`;
    case 'expired':
      return `${didNotRun} the request for approval expired with no answer. The user may be away. Do other work, or end your turn and say what waits: you are told if they allow it later. Otherwise, call it again once they are back.`;
    case 'withdrawn':
      return `${didNotRun} it was withdrawn before it was approved. ${decision.reason ? `${decision.reason} ` : ''}Call it again if you still need it.`;
  }
}
