import type { Command } from 'commander';
import { Grants, type Grant } from '../approvals/grants';
import { visibleText } from '../text/visible-text';
import { findWorkspacePaths, workspaceOption } from './workspace';

function rowOf({ id, session, label, lapsed }: Grant): string {
  const scope = session ? `session of ${visibleText(session.agent)}` : 'workspace';
  return `${id}  ${scope}  ${label}${lapsed ? '  (lapsed: the tool changed)' : ''}`;
}

async function grantsOf(command: Command): Promise<Grants> {
  return new Grants(await findWorkspacePaths(command.optsWithGlobals<{ workspace?: string }>().workspace));
}

export function addGrantCommands(program: Command): void {
  const parent = program
    .command('grants')
    .description('list what was allowed for a session or for this workspace')
    .addOption(workspaceOption())
    .option('--json', 'print one grant a line, as JSON')
    .action(async ({ json }: { json?: boolean }, command: Command) => {
      const grants = await grantsOf(command);
      const all = grants.list();
      for (const { pin, ...grant } of all) console.log(json ? JSON.stringify(grant) : rowOf(grant));
      if (all.length === 0 && !json) console.log('There are no grants in this workspace.');
      for (const problem of grants.problems()) console.error(visibleText(problem));
    });

  parent
    .command('revoke')
    .description('take grants back; a running host follows from its next call')
    .argument('[ids...]', 'ids, as `callkeeper grants` prints them')
    .addOption(workspaceOption())
    .option('--all', 'revoke every grant of this workspace')
    .action(async (ids: string[], { all }: { all?: boolean }, command: Command) => {
      if (!all && ids.length === 0) throw new Error('Name the grants to revoke, or pass --all.');
      const grants = await grantsOf(command);
      const known = grants.list();
      const unknown = ids.find((id) => !known.some((grant) => grant.id === id));
      if (unknown !== undefined) {
        throw new Error(
          `There is no grant ${visibleText(unknown)}, so none was revoked. \`callkeeper grants\` lists them.`,
        );
      }
      for (const { id, label } of known.filter((grant) => all || ids.includes(grant.id))) {
        grants.revoke(id);
        console.log(`Revoked ${label}`);
      }
    });
}
