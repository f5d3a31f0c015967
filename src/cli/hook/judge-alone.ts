import { randomUUID } from 'node:crypto';
import { AGENTS, type AgentId } from '../../agents/known';
import { SessionLimits } from '../../agents/rules/session-limits';
import { dryRequest } from '../../approvals/dry-run';
import { explainDecision } from '../../approvals/explain';
import { Policy } from '../../approvals/policy';
import { LiveConfig } from '../../config/live-config';
import { sessionIdOf } from '../../gateway/agent-session';
import { conversationKey, storedConversation } from '../../gateway/hooks/conversation-file';
import type { Decision } from '../../records/events';
import { Boundaries } from '../../tools/files/boundaries';
import { describeAction, describeTool } from '../../tools/native/describe-call';
import type { JudgeAlone } from './hook';
import { recordDenial } from './record-denial';

/** With no host to ask, the rules still hold. What would be a question goes to the agent, or is denied. */
export const judgeAlone: JudgeAlone = async ({ event, environment, agent }, { paths }, canAsk) => {
  if (event.kind !== 'before') return {};
  const { call, folder } = event;
  const live = LiveConfig.read({ paths });
  const config = live.current;
  const shared = { paths, configFiles: () => live.files, agentLimits: new SessionLimits(paths) };
  const boundaries = new Boundaries({ ...shared, config: () => config });
  const { editableFileBytes } = config.limits;
  const context = { folder, workspaceFolders: paths.folders, environment, boundaries, editableFileBytes };
  const action = await describeAction(call, context);
  const secret = storedConversation(paths.home, conversationKey(agent, event.session))?.secret;
  const place = {
    folder,
    sessionId: sessionIdOf(secret ?? randomUUID()),
    agent: AGENTS[agent as AgentId].label,
  };
  const tool = describeTool(call.tool, call.effect.kind, call.alias);
  const request = dryRequest(tool, call.arguments, action, place);
  const ruling = new Policy({ ...shared, config, unreadRules: () => live.unreadRules() }).judge({
    ...request,
    asking: { stage: 'before', canFallBack: canAsk, asksHere: false, answerBy: 0, mayLeaveSandbox: false },
  });
  if (ruling.kind === 'ask' && canAsk) return { decision: 'ask', reason: `Callkeeper: ${ruling.reason}` };
  const reason = `${ruling.reason} Callkeeper's host does not answer.`;
  const decision: Decision =
    ruling.kind === 'decided'
      ? ruling.decision
      : { verdict: 'denied', by: 'host', reason, target: action.target };
  if (decision.verdict === 'allowed') return {};
  // The denial holds even if the disk takes no record of it.
  await recordDenial({ ...request, name: call.tool }, decision, live, paths).catch(() => undefined);
  return { decision: 'deny', reason: explainDecision(decision, call.tool) };
};
