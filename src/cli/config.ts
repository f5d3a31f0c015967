import type { Command } from 'commander';
import { maskTokens } from '../config/literal-tokens';
import { describeProblem } from '../config/live-config';
import { say } from './terminal';
import { openConfig, workspaceOption } from './workspace';

export function addConfigCommand(program: Command): void {
  program
    .command('config')
    .description('check the config files, and print the config in force')
    .addOption(workspaceOption())
    .action(async ({ workspace }: { workspace?: string }) => {
      const { config } = await openConfig(workspace);
      for (const problem of config.problems) say(describeProblem(problem), process.stderr);
      for (const { file } of config.pending) say(`${file} waits for: callkeeper accept`, process.stderr);
      const masked = (key: string, value: unknown) =>
        typeof value === 'string' ? maskTokens(value, key) : value;
      if (config.problems.some(({ severity }) => severity === 'error')) process.exitCode = 1;
      else say(JSON.stringify(config.current, masked, 2));
    });
}
