import { Option, type Command } from 'commander';
import { AGENT_IDS, type AgentId } from '../agents/known';
import { applyImport, findSources, planImport } from '../agents/import/plan';
import { Secrets } from '../secrets/secrets';
import { say } from './terminal';
import { storeInFileOption } from './secret';
import { findWorkspacePaths, openConfig, workspaceOption } from './workspace';

interface Options {
  workspace?: string;
  user?: boolean;
  from?: AgentId;
  dryRun?: boolean;
  storeInFile?: boolean;
}

export function addImportCommand(program: Command): void {
  program
    .command('import')
    .description("bring in the servers of an agent's config file")
    .argument('[file]', 'the file; without one, lists those that were found')
    .addOption(workspaceOption())
    .option('--user', "write to the user's config, whatever the file's scope")
    .addOption(new Option('--from <agent>', 'whose file it is, if its name does not tell').choices(AGENT_IDS))
    .option('--dry-run', 'show what would change, and change nothing')
    .addOption(storeInFileOption())
    .action((file: string | undefined, options: Options) =>
      file === undefined ? listSources(options) : importFile(file, options),
    );
}

async function listSources({ workspace }: Options): Promise<void> {
  const sources = findSources(await findWorkspacePaths(workspace));
  for (const { label, file, servers, error } of sources)
    say(`${label}: ${file}\n  ${error ?? servers.join(', ')}`);
  const none = sources.length === 0 ? "No agent's servers were found. " : '';
  say(`${none}To import a file, run: callkeeper import FILE`);
}

async function importFile(file: string, options: Options): Promise<void> {
  const { workspace, user, from, dryRun, storeInFile } = options;
  const { paths, config } = await openConfig(workspace);
  const context = { paths, config, secrets: new Secrets({ paths, storeInFile }) };
  const plan = planImport(file, context, { user, agent: from });
  const secrets = plan.helpers.flatMap((helper) => Object.keys(helper.secrets));
  for (const name of secrets) context.secrets.requireStore(name);
  if (!dryRun) await applyImport(plan, context);

  for (const { diff } of plan.changes) say(diff);
  const names = plan.helpers.map(({ name }) => name).join(', ');
  say(names ? `${dryRun ? 'Would import' : 'Imported'} ${names}.` : 'Nothing to import.');
  if (secrets.length > 0)
    say(
      `Tokens ${dryRun ? 'would go' : 'went'} to the secret store's owner-only files: ${secrets.join(', ')}.`,
    );
  for (const note of plan.notes) say(`- ${note}`);
  if (names && !dryRun) say('So that none runs twice, point the agent here: callkeeper setup AGENT');
}
