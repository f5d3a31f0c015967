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
  const moved: { name: string; helper: string; isUserWide: boolean }[] = [];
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
      const isUserWide = entry.scope === 'user' && entry.project === undefined;
      if (!reason && hosting.kind === 'hosted')
        moved.push({ name: entry.name, helper: hosting.helper, isUserWide });
    }
  }
  const userHelpers = context.config.written('user').settings.mcpServers ?? {};
  const isAnothers = (name: string) =>
    Object.hasOwn(userHelpers, name) && !moved.some(({ helper }) => helper === name);
  // A project's server overrides a user-wide one of its name. The last of a name counts, and must hold everywhere.
  const renamed = [
    ...moved.filter(
      ({ name, helper, isUserWide }) => !isUserWide && helper !== name && Object.hasOwn(userHelpers, name),
    ),
    ...moved.filter(({ name, isUserWide }) => isUserWide && isAnothers(name)),
  ];
  for (const { name, helper } of renamed)
    notes.push(
      `${label}'s ${name} is "${helper}" here. ${label} is not offered the other helper, "${name}".`,
    );
  const renamedServers = Object.fromEntries(renamed.map(({ name, helper }) => [name, helper]));
  return { edits, renamedServers, notes: [...notes, ...shared.notes(label)], sharedFiles: shared.heldBack };
}
