import { Command } from 'commander';
import { visibleText } from '../text/visible-text';
import { VERSION } from '../state/version';
import { addConfigCommands } from './config';
import { addConnectCommand } from './connect/command';
import { addExplainCommand } from './explain';
import { addGrantCommands } from './grants';
import { addHealthCommand } from './health';
import { addHelperCommands } from './helpers';
import { addReconcileCommand } from './reconcile';
import { addRecordCommands } from './records';
import { addServeCommand } from './serve';
import { addStatusCommand } from './status';
import { addSuggestRulesCommand } from './suggest-rules';
import { guardUserDecisions } from './user-decisions';

export { openPrivateHost } from './terminal-host';

const COMMANDS = [
  addConnectCommand,
  addServeCommand,
  addStatusCommand,
  addRecordCommands,
  addHealthCommand,
  addReconcileCommand,
  addGrantCommands,
  addExplainCommand,
  addSuggestRulesCommand,
  addConfigCommands,
  addHelperCommands,
];

export async function main(argv: string[]): Promise<void> {
  const program = new Command('callkeeper')
    .description('Hosts MCP servers and shell commands for coding agents, with approvals, jobs and records.')
    .version(VERSION)
    .showHelpAfterError('Run "callkeeper --help" for the commands.');
  for (const add of COMMANDS) add(program);
  guardUserDecisions(program, argv.slice(2));
  // A reader such as `head` has seen enough.
  process.stdout.on('error', (error: NodeJS.ErrnoException) =>
    process.exit(error.code === 'EPIPE' ? undefined : 1),
  );
  try {
    await program.parseAsync(argv);
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    process.stderr.write(`callkeeper: ${visibleText(message, { multiline: true })}\n`);
    process.exitCode = 1;
  }
}
