import { hostingOf } from '../import/hosting';
import type { PlanContext } from '../import/plan-context';
import { readSource } from '../import/source';
import { AGENTS, existingFiles, type AgentId } from '../known';
import { obstacleToMoving, readLimits } from '../rules/limits';
import type { PlacedEdit } from './edit';
import { SharedFiles } from './shared-files';

/** Switches off the agent's own copies of the servers that Callkeeper runs, and says why the others stay. */
export function planMoves(agent: AgentId, context: PlanContext, editShared?: string[]) {
  const { label, setup } = AGENTS[agent];
  const { folders } = context.paths;
  const limits = readLimits(agent, { projects: folders, env: process.env, args: [] });
  const shared = new SharedFiles(editShared);
  const edits: PlacedEdit[] = [];
  const notes: string[] = [];
  for (const file of existingFiles(agent, folders)) {
    const source = readSource(file, folders, agent);
    edits.push(...(setup.server?.admit?.(file) ?? []));
    for (const entry of source.entries.filter(({ name }) => name !== 'callkeeper')) {
      const hosting = hostingOf(source, entry, context);
      if (hosting.kind === 'off') continue;
      const reason =
        hosting.kind === 'stays' ? hosting.reason : obstacleToMoving(entry.name, hosting.helper, limits);
      const switchOff = setup.switchOff?.(file, entry) ?? { file, path: entry.path, value: undefined };
      if (reason) notes.push(`${entry.name} stays in ${label}, as ${reason}. It is in ${file}`);
      else edits.push(...shared.filter(file, entry, switchOff));
    }
  }
  return { edits, notes: [...notes, ...shared.notes(label)], sharedFiles: shared.heldBack };
}
