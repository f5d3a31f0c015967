import type { Command } from 'commander';
import { describeProblem } from '../config/live-config';
import { confirm, hasTerminal, say } from './terminal';
import { openConfig, workspaceOption } from './workspace';

export function addAcceptCommand(program: Command): void {
  program
    .command('accept')
    .description("review this workspace's config, and let it take effect")
    .addOption(workspaceOption())
    .option('-y, --yes', 'accept without asking')
    .action(async ({ workspace, yes }: { workspace?: string; yes?: boolean }) => {
      const { config } = await openConfig(workspace);
      const error = config.problems.find(({ severity }) => severity === 'error');
      if (error) throw new Error(describeProblem(error));
      for (const problem of config.problems) say(describeProblem(problem), process.stderr);
      if (config.pending.length === 0) return say('Nothing waits for acceptance.');

      for (const pending of config.pending) {
        say([pending.diff, ...pending.warnings].join('\n'));
        if (!yes && !hasTerminal()) {
          throw new Error(
            'Nothing was accepted, as there is no terminal to ask on. Read the diff, then add --yes.',
          );
        }
        if (yes || (await confirm('Its helpers and verifiers will run with your rights. Accept it?'))) {
          config.accept(pending);
          say(`Accepted ${pending.file}.`);
        } else {
          say('Not accepted.');
          process.exitCode = 1;
        }
      }
    });
}
