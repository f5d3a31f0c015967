import { visibleText } from '../text/visible-text';
import { withOwnHelpers, type ConfigFlags } from './own-helpers';
import type { Command } from 'commander';
import { storeInFileOption } from './secret';
import { configOption, workspaceOption } from './workspace';

export function addSignInCommand(program: Command): void {
  program
    .command('sign-in')
    .description('sign in to a remote helper with OAuth')
    .argument('<helper>', 'its name in the config')
    .addOption(workspaceOption())
    .addOption(configOption())
    .addOption(storeInFileOption())
    .action(signIn);
}

/** The tokens go to the secret store, where a running host finds them at its next request. */
async function signIn(name: string, flags: ConfigFlags): Promise<void> {
  const openUrl = (url: string) =>
    Promise.resolve(console.log(`Open this address in a browser on this machine:\n${url}`));
  await withOwnHelpers(flags, { openUrl }, async (helpers, _config, secrets) => {
    secrets.requireStore();
    await helpers.signIn(name);
    const { state } = await helpers.start(name);
    if ('cause' in state) throw new Error(`Signed in, but ${name} does not work yet. ${state.cause}`);
    console.log(`Signed in to ${visibleText(name)}.`);
  });
}
