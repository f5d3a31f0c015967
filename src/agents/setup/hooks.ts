import { readAgentFile } from '../agent-file';
import { HOOK_DIALECTS } from '../hooks/dialects';
import { AGENTS, type AgentId } from '../known';
import { launcherPath } from '../launcher-path';
import type { PlacedEdit } from './edit';
import { editFile } from './file-edits';

export const hasHooks = (agent: AgentId) => !!AGENTS[agent].setup.hooks && !!HOOK_DIALECTS[agent];

/** The edits that install the agent's hooks or, unless they are `wanted`, remove them. */
export function hookEdits(agent: AgentId, home: string, wanted: boolean): PlacedEdit[] {
  const dialect = wanted ? HOOK_DIALECTS[agent] : undefined;
  const command = { launcher: launcherPath(home), args: ['hook', agent] };
  const hooks = dialect?.subscriptions.map(({ event, wakes, timeoutSeconds = dialect.timeoutSeconds }) => {
    return { event, wakes, timeoutSeconds, ...command };
  });
  return AGENTS[agent].setup.hooks?.edits(hooks ?? []) ?? [];
}

export function changesAnything(edits: readonly PlacedEdit[]): boolean {
  return edits.some(({ file, ...edit }) => {
    const { before, after } = editFile(file, readAgentFile(file), [edit]);
    return before !== after;
  });
}
