import { Option, type Command } from 'commander';
import { visibleText } from '../text/visible-text';
import {
  UnresolvedEffects,
  wasReconciled,
  type ActingAgent,
  type UnresolvedEffect,
} from '../calls/reconciliation/unresolved-effects';
import { History } from '../records/history';
import { Journal } from '../records/journal';
import type { CallRecord } from '../records/record';
import { actingAgentOf } from './user-decisions';
import { openConfig, workspaceOption } from './workspace';

interface ReconcileOptions {
  workspace?: string;
  happened?: true;
  didNotHappen?: true;
}

type Lookup = (callId: string) => Promise<CallRecord | undefined>;

const TARGET_CHARACTERS = 100;

async function list(blocking: UnresolvedEffect[], recordOf: Lookup): Promise<string> {
  const lines: string[] = [];
  for (const { callId, effect } of blocking.toSorted((a, b) => a.sentAt - b.sentAt)) {
    const record = await recordOf(callId);
    const status = effect === 'happened' ? 'did happen' : 'may have happened';
    const words = [callId, status, record?.name, record?.target?.slice(0, TARGET_CHARACTERS)];
    lines.push(visibleText(words.filter(Boolean).join('  ')));
  }
  return lines.join('\n') || 'No operation is blocked.';
}

async function reconcile(
  unresolved: UnresolvedEffects,
  recordOf: Lookup,
  callId: string | undefined,
  { happened, didNotHappen }: ReconcileOptions,
  by: ActingAgent | undefined,
): Promise<string> {
  const blocking = unresolved.all().filter(({ effect }) => effect === 'unknown' || effect === 'happened');
  if (callId === undefined) return list(blocking, recordOf);
  const blocks = blocking.some((each) => each.callId === callId);
  const record = await recordOf(callId);
  const corrected = record && wasReconciled(record) ? record : undefined;
  // Allowing a retry lifts the block, and leaves the first attempt's effect as unknown as it was.
  if (!blocks && !corrected && record?.health !== 'effect_unknown') {
    throw new Error(`The call ${callId} blocks nothing. "callkeeper reconcile" lists the calls that do.`);
  }
  if (!happened && !didNotHappen) throw new Error('Say what you found, with --happened or --did-not-happen.');
  if (corrected) unresolved.reopen(corrected);
  unresolved.decide(callId, happened === true, by);
  if (!blocks && !corrected) return 'Recorded.';
  return happened
    ? 'Recorded. An agent that retries is told that it happened.'
    : 'Recorded. It no longer blocks a retry.';
}

export function addReconcileCommand(program: Command): void {
  program
    .command('reconcile [call]')
    .description('say whether a call whose reply was lost did happen; with no call, list the blocked ones')
    .addOption(workspaceOption())
    .addOption(new Option('--happened', 'you found the change at its destination').conflicts('didNotHappen'))
    .option('--did-not-happen', 'you found that it is not there')
    .action(async (callId: string | undefined, options: ReconcileOptions, command: Command) => {
      const { paths, config } = await openConfig(options.workspace);
      const journal = new Journal({ paths, config: () => config.current });
      const history = new History({ paths });
      // A block can be lifted while history is locked.
      const recordOf: Lookup = async (id) =>
        (await history.status()) === 'open' ? history.get(id) : undefined;
      try {
        const unresolved = new UnresolvedEffects(paths, journal);
        console.log(await reconcile(unresolved, recordOf, callId, options, actingAgentOf(command)));
      } finally {
        history.close();
        await journal.close();
      }
    });
}
