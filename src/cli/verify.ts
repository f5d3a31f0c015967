import type { Command } from 'commander';
import { plainCount } from '../text/counted';
import { visibleText } from '../text/visible-text';
import {
  describeJournalFault,
  journalOf,
  journalsIn,
  type Verification,
  verifyJournal,
} from '../records/verification';
import { findHistoryPaths } from './history-paths';
import { workspaceOption } from './workspace';

interface Options {
  workspace?: string;
  head?: string;
  json?: boolean;
}

export function addVerifyCommand(program: Command): void {
  program
    .command('verify')
    .description('check the journal, with no secret; exits 0 only if it is whole')
    .argument('[dir]', "a journal folder, or a state folder (default: this workspace's journal)")
    .addOption(workspaceOption())
    .option('--head <head>', 'also check against a head that was printed earlier')
    .option('--json', 'print each result as JSON')
    .action(async (dir: string | undefined, { workspace, head, json }: Options) => {
      const folders = dir === undefined ? [journalOf(await findHistoryPaths(workspace))] : journalsIn(dir);
      if (folders.length === 0) throw new Error(`There is no journal in ${dir}.`);
      if (head !== undefined && folders.length > 1) {
        throw new Error(
          `A head belongs to one journal, and ${dir} holds ${folders.length}. Name one of them.`,
        );
      }
      for (const folder of folders) {
        const result = await verifyJournal(folder, head);
        const report = json ? JSON.stringify({ whole: !result.fault, ...result }) : describe(result, head);
        process.stdout.write(`${visibleText(report, { multiline: true })}\n`);
        if (result.fault) process.exitCode = 1;
      }
    });
}

function describe(result: Verification, savedHead?: string): string {
  const { folder, fault, entries, segments, head, notes } = result;
  if (fault) return `The journal in ${folder} is NOT whole.\n${describeJournalFault(fault)}`;
  if (entries === 0) return `Nothing is recorded in ${folder} yet.`;
  return [
    `The journal in ${folder} is whole: ${entries} entries in ${plainCount(segments, 'segment')}.`,
    ...(savedHead === undefined ? [] : ['It holds everything up to the saved head.']),
    ...notes,
    `Head: ${head}`,
  ].join('\n');
}
