import { existsSync } from 'node:fs';
import { realPath } from '../fs/real-path';
import { canonicalText } from '../json/canonical';
import { isTable, valueAt, type Table } from './jsonc';
import { configSchema, PARSE_ONCE, type Config, type Settings } from './schema/config';
import { keepsSessionState } from './stateful-servers';
import { resolvePath } from './variables';

/**
 * Merges settings, of which later ones win. Lists add up, so no layer can drop another's rule. A
 * helper and `telemetry` are replaced whole, so one layer's token never goes to another's address.
 */
export function combine(layers: readonly Settings[]): Config {
  const merged: Table = {};
  for (const layer of layers) {
    for (const [section, value] of Object.entries(layer)) {
      merged[section] = section === 'telemetry' ? value : mergeSection(merged[section], value);
    }
  }
  const config = configSchema.parse(merged, PARSE_ONCE);
  for (const [name, helper] of Object.entries(config.mcpServers)) {
    if (valueAt(merged, ['mcpServers', name, 'perSession']) === undefined)
      helper.perSession = keepsSessionState(helper);
  }
  return config;
}

/** The user's settings as they apply in one workspace: without the helpers that are for another. */
export function forFolders(user: Settings, folders: readonly string[]): Settings {
  if (!user.mcpServers) return user;
  const isHere = (folder: string) => existsSync(folder) && folders.includes(realPath(folder));
  const offered = Object.entries(user.mcpServers).filter(
    ([, { workspace }]) => workspace === undefined || isHere(resolvePath(workspace, undefined)),
  );
  return { ...user, mcpServers: Object.fromEntries(offered) };
}

function mergeSection(below: unknown, above: unknown): unknown {
  if (!isTable(below) || !isTable(above)) return override(below, above);
  const entries = Object.entries(above).map(([key, value]) => [key, override(below[key], value)] as const);
  return { ...below, ...Object.fromEntries(entries) };
}

function override(below: unknown, above: unknown): unknown {
  return Array.isArray(below) && Array.isArray(above) ? union<unknown>(above, below) : above;
}

/** Tests whether the list has an equal item, in constant time: a stranger's list may be long. */
export function memberOf(list: readonly unknown[] = []): (item: unknown) => boolean {
  const members = new Set(list.map((item) => canonicalText(item)));
  return (item) => members.has(canonicalText(item));
}

export function union<Item>(first: readonly Item[], second: readonly Item[] = []): Item[] {
  const inFirst = memberOf(first);
  return [...first, ...second.filter((item) => !inFirst(item))];
}

/** Removes all that allows a call unasked. It applies while a file that may hold deny rules cannot be read. */
export function withNothingAllowed(config: Config): Config {
  const { approvals, mcpServers } = config;
  return {
    ...config,
    mcpServers: Object.fromEntries(
      Object.entries(mcpServers).map(([name, helper]) => [name, { ...helper, trusted: false }]),
    ),
    approvals: {
      ...approvals,
      default: approvals.default === 'allow' ? 'ask' : approvals.default,
      rules: approvals.rules.filter((rule) => rule.decision !== 'allow'),
    },
  };
}
