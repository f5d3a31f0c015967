import type { Command } from 'commander';
import { doctor } from './doctor';
import { storeInFileOption } from './secret';
import { signIn } from './sign-in';
import { configOption, findWorkspacePaths, workspaceOption } from './workspace';

interface Flags {
  workspace?: string;
  config?: string;
  json?: boolean;
  storeInFile?: boolean;
}

export function addHelperCommands(program: Command): void {
  program
    .command('doctor')
    .description('check the config, try each helper, and say what is wrong and how to fix it')
    .argument('[helpers...]', 'only these helpers')
    .addOption(workspaceOption())
    .addOption(configOption())
    .option('--json', 'print one JSON object')
    .action(async (names: string[], { workspace, config, json }: Flags) => {
      await doctor({ paths: await findWorkspacePaths(workspace), trustedFile: config }, names, json === true);
    });

  program
    .command('sign-in')
    .description('sign in to a remote helper with OAuth')
    .argument('<helper>', 'its name in the config')
    .addOption(workspaceOption())
    .addOption(configOption())
    .addOption(storeInFileOption())
    .action(async (name: string, { workspace, config, storeInFile }: Flags) => {
      await signIn({ paths: await findWorkspacePaths(workspace), trustedFile: config, storeInFile }, name);
    });
}
