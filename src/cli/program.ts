import { Command } from 'commander';
import { visibleText } from '../text/visible-text';
import { VERSION } from '../state/version';
import { addBackgroundHostCommand } from './background-host';
import { addConfigCommand } from './config';
import { addConnectCommand } from './connect/command';
import { addExplainCommand } from './explain';
import { addGrantCommands } from './grants';
import { addHealthCommand } from './health';
import { addHookCommand } from './hook/command';
import { addReconcileCommand } from './reconcile';
import { addServeCommand } from './serve';
import { addStatusCommand } from './status';
import { messageOf } from '../errors/caught';
import { addAcceptCommand } from './accept';
import { addDiffCommand } from './diff';
import { addUndoCommand } from './undo';
import { addDoctorCommand } from './doctor';
import { addExportCommand } from './export';
import { addImportCommand } from './import';
import { addKeyCommands } from './key';
import { addLogCommand } from './log';
import { addSecretCommands } from './secret';
import { addSetupCommand } from './setup';
import { addSignInCommand } from './sign-in';
import { addVerifyCommand } from './verify';
import { addSuggestRulesCommand } from './suggest-rules';
import { guardUserDecisions } from './user-decisions';

export { judgeAlone } from './hook/judge-alone';

const COMMANDS = [
  addConnectCommand,
  addHookCommand,
  addServeCommand,
  addBackgroundHostCommand,
  addStatusCommand,
  addLogCommand,
  addDiffCommand,
  addUndoCommand,
  addVerifyCommand,
  addExportCommand,
  addKeyCommands,
  addHealthCommand,
  addReconcileCommand,
  addGrantCommands,
  addExplainCommand,
  addSuggestRulesCommand,
  addImportCommand,
  addSetupCommand,
  addAcceptCommand,
  addSecretCommands,
  addConfigCommand,
  addDoctorCommand,
  addSignInCommand,
];

export function createProgram(): Command {
  const program = new Command('callkeeper')
    .description('Hosts MCP servers and shell commands for coding agents, with approvals, jobs and records.')
    .version(VERSION)
    .showHelpAfterError('Run "callkeeper --help" for the commands.');
  for (const add of COMMANDS) add(program);
  return program;
}

export async function main(argv: string[]): Promise<void> {
  const program = createProgram();
  guardUserDecisions(program, argv.slice(2));
  // EPIPE means that a reader such as `head` has closed the pipe, which is no failure.
  process.stdout.on('error', (error: NodeJS.ErrnoException) =>
    process.exit(error.code === 'EPIPE' ? undefined : 1),
  );
  try {
    await program.parseAsync(argv);
  } catch (error) {
    process.stderr.write(`callkeeper: ${visibleText(messageOf(error), { multiline: true })}\n`);
    process.exitCode = 1;
  }
}
