// What `diff` and `undo` share.
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { recordedPath, spellingAmong } from '../changes/path-names';
import { gapsIn, setsOf, type Selection } from '../changes/review';
import { ChangeStore } from '../changes/store/change-store';
import { combine } from '../config/layering';
import { jobIdOf } from '../contracts/job';
import { isRemote } from '../fs/paths';
import { isTerminal } from '../records/events';
import { History, LOCKED_ADVICE } from '../records/history';
import type { CallRecord } from '../records/record';
import type { WorkspacePaths } from '../state/workspace-paths';
import { workspaceOption } from './workspace';

export interface ChangeOptions {
  workspace?: string;
  session?: string;
  file?: string;
}

export function addChangeOptions(command: Command): Command {
  return command
    .argument('[call]', 'the id of a call, as "callkeeper log" shows it')
    .option('--session <id>', 'all the calls of this session')
    .option('--file <path>', 'only this file')
    .addOption(workspaceOption());
}

export interface Selected {
  readonly selection: Selection;
  readonly store: ChangeStore;
  /** What the selection's diff or undo lacks. */
  readonly gaps: string[];
  /** The calls that have not ended. */
  readonly running: string[];
  /** The history cannot be read here, so the gaps are not known. */
  readonly isLocked: boolean;
}

/** Throws unless the arguments name a call or a session of this workspace. */
export async function select(
  paths: WorkspacePaths,
  call: string | undefined,
  options: ChangeOptions,
): Promise<Selected> {
  const { session, file: named } = options;
  if ((call === undefined) === (session === undefined))
    throw new Error('Name either a call or, with --session, a session. "callkeeper log" lists them.');
  const file = named === undefined || isRemote(named) ? named : recordedPath(resolve(named));
  const whole = session === undefined ? { call: jobIdOf(call ?? '') ?? '' } : { session };
  // The limits matter only to the host, which writes the store.
  const store = new ChangeStore(paths, () => combine([]));
  const history = new History({ paths });
  try {
    const records: Pick<CallRecord, 'call_id' | 'state' | 'files' | 'files_note'>[] = [];
    const found = whole.call === undefined ? history.records({ session }) : [await history.get(whole.call)];
    for await (const record of found) {
      if (record)
        records.push({
          call_id: record.call_id,
          state: record.state,
          files: record.files,
          files_note: record.files_note,
        });
    }
    const isLocked = records.length === 0 && (await history.status()) === 'locked';
    const sets = setsOf(store, whole);
    if (records.length === 0 && sets.length === 0) {
      if (isLocked) throw new Error(`History is locked. ${LOCKED_ADVICE}`);
      throw new Error(
        `This workspace has no ${session === undefined ? `call "${call}"` : `session "${session}"`}. "callkeeper log" lists its calls.`,
      );
    }
    const running = records.filter(({ state }) => !isTerminal(state)).map(({ call_id }) => call_id);
    const changed = sets.flatMap(({ steps }) => steps.map(({ path }) => path));
    const selection = { ...whole, file: file && spellingAmong(changed, file) };
    return { selection, store, gaps: gapsIn(store, records), running, isLocked };
  } finally {
    history.close();
  }
}
