import type { Command } from 'commander';
import { shortPath } from '../changes/path-names';
import { diffsOf } from '../changes/review';
import { unifiedDiff } from '../changes/unified-diff';
import { LiveConfig } from '../config/live-config';
import { LOCKED_ADVICE } from '../records/history';
import type { Redactor } from '../secrets/redaction';
import { Secrets } from '../secrets/secrets';
import type { WorkspacePaths } from '../state/workspace-paths';
import { visibleText } from '../text/visible-text';
import { addChangeOptions, select, type ChangeOptions } from './changes';
import { say } from './terminal';
import { findHistoryPaths } from './history-paths';
import { localRedactor } from './local-redactor';

/** Copies are exact, so unlike a record they hold every secret that the host would have masked. */
function redactorOf(paths: WorkspacePaths): Redactor {
  const secrets = new Secrets({ paths });
  return localRedactor(secrets, LiveConfig.read({ paths }), paths);
}

async function printDiff(
  call: string | undefined,
  options: ChangeOptions & { binary?: true },
): Promise<void> {
  const paths = await findHistoryPaths(options.workspace);
  const { selection, store, gaps, running, isLocked } = await select(paths, call, options);
  if (isLocked) throw new Error(`History is locked. ${LOCKED_ADVICE}`);
  const redactor = redactorOf(paths);
  const diffs = diffsOf(store, selection);
  for (const diff of diffs) {
    const bytes = unifiedDiff(
      { ...diff, path: redactor.text(diff.path) },
      paths.folders,
      (text) => redactor.text(text),
      options,
    );
    // A pipe gets the exact bytes, for `git apply`. A terminal must not obey what a file holds.
    process.stdout.write(process.stdout.isTTY ? visibleText(bytes.toString(), { multiline: true }) : bytes);
  }
  const notes = [
    ...diffs.flatMap(({ path, uncertain }) =>
      uncertain
        ? `${shortPath(path, paths.folders)}: it is uncertain whose change this is: ${uncertain}.`
        : [],
    ),
    ...gaps,
    ...running.map((id) => `Call ${id} has not ended, so its changes are not all known yet.`),
  ];
  for (const note of notes) say(redactor.text(note), process.stderr);
  if (diffs.length > 0) return;
  // An empty diff with a status of 0 must mean that nothing changed.
  if (notes.length > 0) process.exitCode = 1;
  else
    say(
      `It changed ${options.file === undefined ? 'no file that is tracked' : 'nothing in that file'}.`,
      process.stderr,
    );
}

export function addDiffCommand(program: Command): void {
  addChangeOptions(program.command('diff'))
    .description('print what a call or a session changed, as a unified diff')
    .option('--binary', 'include the contents of binary files, for git apply')
    .action(printDiff);
}
