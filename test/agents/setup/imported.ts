import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parseAgentFile } from '../../../src/agents/agent-file';
import { applyImport, findSources, planImport } from '../../../src/agents/import/plan';
import { AgentProfiles } from '../../../src/agents/profiles';
import { applySetup, planSetup } from '../../../src/agents/setup/plan';
import { home, inHome, put, read } from '../../config/home';

export const valueOf = (file) => parseAgentFile(file, read(file)).value;
export const filesUnder = (folder) =>
  Object.fromEntries(
    readdirSync(folder, { recursive: true })
      .map((name) => join(folder, name))
      .filter((file) => statSync(file).isFile())
      .map((file) => [file, read(file)]),
  );

/** Writes agents' files (`~/` is the home folder), and imports them. */
export async function imported(files) {
  const space = home();
  const context = await space.context();
  const at = (name) => inHome(name) ?? join(space.folder, name);
  for (const [name, text] of Object.entries(files)) put(at(name), text);
  for (const { file } of findSources(space.paths)) await applyImport(planImport(file, context), context);
  function setUp(agent, choices?) {
    const plan = planSetup(agent, context, choices);
    applySetup(plan, space.paths);
    return plan;
  }
  const everything = () => ({ ...filesUnder(space.user), ...filesUnder(space.folder) });
  return { ...space, ...context, at, setUp, everything, profiles: new AgentProfiles(space.paths) };
}
