import { isSameJson } from '../json/canonical';
import { isTable, tableAt, valueAt, type Table } from './jsonc';
import { combine, memberOf, union } from './layering';
import { STRICTNESS } from './schema/approvals';
import type { Config, Settings } from './schema/config';

/** What is remembered of one config file. */
export interface AcceptanceState {
  /** What the user agreed to. */
  accepted: Settings;
  /** The file as it last stood with nothing waiting. Its restrictions hold until the next such time. */
  settled: Settings;
}

type WrittenHelper = NonNullable<Settings['mcpServers']>[string];

const between = (least: number, most: number) => (value: unknown) =>
  typeof value === 'number' && value >= least && value <= most;

/**
 * The values that apply before a file is accepted. Outside these bounds, a question would close before it
 * could be read, an agent would be flooded, or its request would time out. Any other key waits for acceptance.
 */
const IS_HARMLESS: Record<string, (value: unknown) => boolean> = {
  'approvals.timeoutSeconds': between(120, 3600),
  'jobs.shellPromoteSeconds': between(1, 45),
  'jobs.callPromoteSeconds': between(30, 45),
  'jobs.heartbeatSeconds': between(1, 30),
  'jobs.waitSeconds': between(1, 45),
  'output.retain': () => true,
};

/**
 * The part of a workspace's file that needs no more consent. What was taken out of the file goes at
 * once; what was changed keeps its accepted value.
 */
export function acceptedPart(written: Settings, accepted: Settings): Settings {
  const { mcpServers = {}, telemetry, ...sections } = written;
  const part: Table = {};
  for (const [section, value] of Object.entries(sections)) {
    part[section] = isTable(value)
      ? acceptedKeys(section, value, tableAt(accepted, [section]))
      : acceptedValue(value, valueAt(accepted, [section]));
  }
  if (telemetry && accepted.telemetry) part.telemetry = accepted.telemetry;
  part.mcpServers = Object.fromEntries(
    Object.entries(mcpServers).flatMap(([name, helper]) => {
      const known = valueAt(accepted, ['mcpServers', name]) as WrittenHelper | undefined;
      return known ? [[name, narrowed(known, helper)]] : [];
    }),
  );
  return part;
}

function acceptedKeys(section: string, written: Table, accepted: Table): Table {
  return Object.fromEntries(
    Object.entries(written)
      .map(([key, value]) => {
        return [
          key,
          IS_HARMLESS[`${section}.${key}`]?.(value) ? value : acceptedValue(value, accepted[key]),
        ] as const;
      })
      .filter(([, value]) => value !== undefined),
  );
}

function acceptedValue(written: unknown, accepted: unknown): unknown {
  if (!Array.isArray(written)) return accepted;
  return written.filter(memberOf(accepted as unknown[] | undefined));
}

function narrowed(accepted: WrittenHelper, written: WrittenHelper): WrittenHelper {
  const disabledTools = union(written.disabledTools ?? [], accepted.disabledTools);
  return {
    ...accepted,
    ...(written.disabled && { disabled: true }),
    ...(accepted.trusted && !written.trusted && { trusted: false }),
    ...(disabledTools.length > 0 && { disabledTools }),
  };
}

/** Applies those settings of the files that can only refuse more. They need no acceptance. */
export function restrict(config: Config, files: readonly Settings[]): Config {
  const { approvals, builtins, guards, http, disabledTools } = structuredClone(config);
  for (const file of files) {
    const fallback = file.approvals?.default ?? 'allow';
    if (STRICTNESS[fallback] > STRICTNESS[approvals.default]) approvals.default = fallback;
    if (file.approvals?.allowReadOnlyCommands === false) approvals.allowReadOnlyCommands = false;
    if (file.http?.enabled === false) http.enabled = false;
    Object.assign(builtins, only(false, file.builtins));
    Object.assign(guards, only(true, file.guards));
  }
  // Where the default is to deny, a rule that asks would open a door.
  const least = Math.max(STRICTNESS.ask, STRICTNESS[approvals.default]);
  const rules = files.map((file) => file.approvals?.rules?.filter((r) => STRICTNESS[r.decision] >= least));
  approvals.rules = rules.reduce<typeof approvals.rules>((all, more) => union(all, more), approvals.rules);
  return {
    ...config,
    approvals,
    builtins,
    guards,
    http,
    disabledTools: [...new Set([...disabledTools, ...files.flatMap((file) => file.disabledTools ?? [])])],
  };
}

function only(value: boolean, flags: Table = {}): Table {
  return Object.fromEntries(Object.entries(flags).filter(([, flag]) => flag === value));
}

/** Whether accepting the file would change anything. */
export function needsAcceptance(
  user: Settings,
  written: Settings,
  { accepted, settled }: AcceptanceState,
): boolean {
  if (Object.keys({ ...written, ...settled }).length === 0) return false;
  const now = restrict(combine([user, acceptedPart(written, accepted)]), [written, settled]);
  return !isSameJson(unordered(now), unordered(combine([user, written])));
}

function unordered({ approvals, disabledTools, ...rest }: Config): unknown {
  const setOf = (items: unknown[]) => [...new Set(items.map((item) => JSON.stringify(item)))].sort();
  return {
    ...rest,
    approvals: { ...approvals, rules: setOf(approvals.rules) },
    disabledTools: setOf(disabledTools),
  };
}
