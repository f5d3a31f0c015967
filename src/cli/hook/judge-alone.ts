import { explainDecision } from '../../approvals/explain';
import { Policy } from '../../approvals/policy';
import { LiveConfig } from '../../config/live-config';
import { NO_AGENT } from '../../contracts/session';
import { Boundaries } from '../../tools/files/boundaries';
import { describeAction, describeTool } from '../../tools/native/describe-call';
import type { JudgeAlone } from './hook';

const never = () => Promise.reject(new Error('This call is only judged.'));

/** With no host to ask, the rules still hold. What would be a question goes to the agent, or is denied. */
export const judgeAlone: JudgeAlone = async ({ event, environment, agent }, { paths }, canAsk) => {
  if (event.kind !== 'before') return {};
  const { call, folder } = event;
  const live = await LiveConfig.open({ paths });
  live.close();
  const { current: config, files } = live;
  const boundaries = new Boundaries({ paths, config: () => config, configFiles: () => files });
  const { editableFileBytes } = config.limits;
  const context = { folder, workspaceFolders: paths.folders, environment, boundaries, editableFileBytes };
  const ended = new AbortController().signal;
  const ruling = new Policy(config, paths, () => [], files).judge({
    callId: '',
    session: { id: '', agent, asksItself: false, folder, ended, offers: () => false },
    agent: NO_AGENT,
    tool: { ...describeTool(call.tool, call.effect.kind), prepare: never },
    args: call.arguments,
    action: { ...(await describeAction(call, context)), run: never },
    asking: { stage: 'before', canFallBack: canAsk, asksHere: false, answerBy: 0, mayLeaveSandbox: false },
  });
  if (ruling.kind === 'decided') {
    const { decision } = ruling;
    return decision.verdict === 'allowed'
      ? {}
      : { decision: 'deny', reason: explainDecision(decision, call.tool) };
  }
  if (canAsk) return { decision: 'ask', reason: `Callkeeper: ${ruling.reason}` };
  const reason = `${ruling.reason} Callkeeper's host does not answer.`;
  const refusal = { verdict: 'denied', by: 'host', reason, target: '' } as const;
  return { decision: 'deny', reason: explainDecision(refusal, call.tool) };
};
