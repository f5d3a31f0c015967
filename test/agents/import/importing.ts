import { join } from 'node:path';
import { applyImport, planImport } from '../../../src/agents/import/plan';
import { expandHelper } from '../../../src/config/variables';
import { home, put } from '../../config/home';

/** A scratch home and workspace to import into. In a file's name, `~/` is the home folder. */
export async function importer() {
  const space = home();
  const context = await space.context();
  const at = (name) => (name.startsWith('~/') ? join(space.user, name.slice(2)) : join(space.folder, name));
  async function run(name, content?) {
    const plan = planImport(content === undefined ? at(name) : put(at(name), content), context);
    await applyImport(plan, context);
    return plan;
  }
  const launched = (name) =>
    expandHelper(name, context.config.current.mcpServers[name], {
      folder: space.folder,
      env: process.env,
      secrets: context.secrets,
    });
  return { ...space, ...context, context, at, run, launched };
}
