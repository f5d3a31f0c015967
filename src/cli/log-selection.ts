import { type Command, InvalidArgumentError, Option } from 'commander';
import { Secrets } from '../secrets/secrets';
import { HEALTH_STATES } from '../health/classify';
import { type CallFilter, History, LOCKED_ADVICE } from '../records/history';
import { openBackup } from '../records/keys/backup';
import type { CallRecord } from '../records/record';
import { Redactor } from '../secrets/redaction';
import { askPassphrase } from './key-passphrase';
import { findHistoryPaths } from './history-paths';
import { workspaceOption } from './workspace';

export interface Selection extends CallFilter {
  workspace?: string;
  key?: string;
}

/** The options with which `log` and `export` choose records. */
export function addSelectionOptions(command: Command): Command {
  return command
    .addOption(workspaceOption())
    .option('--text <words>', 'only calls whose tool, agent or main argument has these words')
    .option('--agent <name>', 'only calls of this agent')
    .option('--helper <name>', 'only calls to this helper')
    .option('--session <id>', 'only calls of this session')
    .addOption(new Option('--health <states...>', 'only calls in these states').choices(HEALTH_STATES))
    .addOption(sinceOption())
    .option('--until <time>', 'before this date or time, or this long ago', parseTime)
    .option(
      '--needs-attention',
      'only unacknowledged unknown effects, false successes, and tests left failed or stale',
    )
    .option('--discovery', 'also the starts of helpers and readings of their catalogs')
    .option('--key <backup>', 'read with the key in this backup, without storing it');
}

export function sinceOption(): Option {
  return new Option('--since <time>', 'from this date or time, or this long ago (30m, 2h, 7d)').argParser(
    parseTime,
  );
}

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

function parseTime(text: string): number {
  const [, amount, unit] = /^(\d+)([smhd])$/.exec(text) ?? [];
  if (unit) return Date.now() - Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
  // A date alone would be read as UTC, and the log shows local times.
  const time = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text.length === 10 ? `${text}T00:00` : text) : NaN;
  if (Number.isNaN(time))
    throw new InvalidArgumentError('Give a time such as 2026-03-01, 2026-03-01T14:30 or 2h.');
  return time;
}

/** Gives `use` every chosen record that can be read, and then fails if any could not be. */
export async function withRecords(
  { workspace, key, ...filter }: Selection,
  use: (records: AsyncIterable<CallRecord>, redactor: Redactor) => Promise<unknown>,
): Promise<void> {
  const paths = await findHistoryPaths(workspace);
  const extraKeys = key === undefined ? [] : await openBackup(key, await askPassphrase());
  const history = new History({ paths, extraKeys });
  const secrets = new Secrets({ paths });
  await use(history.records(filter), new Redactor(() => secrets.known()));
  await failUnlessWhole(history);
}

/** Call this after the reading: what could be read is printed first. */
export async function failUnlessWhole(history: History): Promise<void> {
  if ((await history.status()) === 'locked') throw new Error(`History is locked. ${LOCKED_ADVICE}`);
  const damage = await history.damage();
  if (damage) throw new Error(`${damage} Run "callkeeper verify".`);
}
