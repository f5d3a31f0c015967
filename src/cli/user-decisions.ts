import type { Command } from 'commander';
import { DecisionPermits } from '../approvals/decision-permits';
import type { ActingAgent } from '../calls/reconciliation/unresolved-effects';
import { findCaller } from '../processes/caller';
import { stateHome } from '../state/workspace-paths';
import { hasTerminal } from './terminal';
import { hidingNativeCall } from './native-caller';

type Test = (options: Record<string, unknown>, operands: readonly string[]) => unknown;

const always: Test = () => true;

/** The commands that give one of the user's decisions, each with the forms of it that do. */
const DECIDES: Record<string, Test> = {
  accept: ({ yes }) => yes ?? hasTerminal(),
  reconcile: ({ happened, didNotHappen }) => happened ?? didNotHappen,
  undo: ({ dryRun }) => !dryRun,
  setup: ({ dryRun }) => !dryRun,
  import: ({ dryRun }, [file]) => file !== undefined && !dryRun,
  'secret set': always,
  'secret delete': always,
  'key backup': always,
  'key unlock': always,
  'sign-in': always,
  'grants revoke': always,
  'suggest-rules': ({ add, json }) => add ?? (!json && hasTerminal()),
  // Whoever holds its terminal answers its questions.
  serve: () => process.stdin.isTTY,
};

const actingAgents = new WeakMap<Command, ActingAgent>();

/** Set if an agent's command runs this one, with the user's approval. */
export function actingAgentOf(command: Command): ActingAgent | undefined {
  return actingAgents.get(command);
}

/**
 * The host asks about a line that shows such a command. This stops one that a line hides, in a script
 * for example, and one that a helper runs. `args` are the program's arguments.
 */
export function guardUserDecisions(program: Command, args: readonly string[]): void {
  program.hook('preAction', async (_, command) => {
    const name = command.parent === program ? command.name() : `${command.parent?.name()} ${command.name()}`;
    const options = command.opts();
    if (options.config === undefined && !DECIDES[name]?.(options, command.args)) return;
    const home = stateHome();
    const caller = await findCaller(home);
    const callId = caller ? caller.callId : await hidingNativeCall(home, args);
    if (!caller && callId === undefined) return;
    const what = `"callkeeper ${name}${options.config === undefined ? '' : ' --config'}"`;
    if (callId === undefined) {
      throw new Error(
        `Nothing was done: ${what} gives a decision of the user's, and a helper or a verifier ran it. ` +
          'Ask the user to run it in a terminal of their own.',
      );
    }
    const agent = new DecisionPermits(home).use(callId, args);
    if (agent === undefined) {
      throw new Error(
        `Nothing was done: ${what} gives a decision of the user's, and they did not approve it for the ` +
          `agent's command that ran it (call ${callId}). Run it as a shell command of its own, with every ` +
          'argument written out, so that the user is asked. Or ask them to run it in a terminal that no agent started.',
      );
    }
    actingAgents.set(command, { agent, callId });
  });
}
