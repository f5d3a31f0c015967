import type * as z from 'zod';
import { deadPatterns } from './dead-patterns';
import { isTable, parseJsonc, tableAt, valueAt, type KeyPath, type Table } from './jsonc';
import { keepKnownKeys, type KeyFault } from './known-keys';
import { BrokenFile, type ConfigProblem } from './problem';
import { configSchema, PARSE_ONCE, type Settings } from './schema/config';

const MAX_PATH_CHARACTERS = 50_000;

export interface ParsedSettings {
  /** Absent if any problem is an error. */
  settings?: Settings;
  problems: ConfigProblem[];
}

export function parseSettings(file: string, text: string): ParsedSettings {
  let parsed;
  try {
    parsed = parseJsonc(file, text);
  } catch (error) {
    if (error instanceof BrokenFile) return { problems: [error.problem] };
    throw error;
  }
  const { $schema, servers, ...written } = parsed.value;
  const faults: KeyFault[] = [];
  if (servers !== undefined) written.mcpServers = joinServers(servers, written.mcpServers, faults);
  const settings = keepKnownKeys(configSchema, written, (fault) => faults.push(fault)) as Settings;
  for (const helper of Object.values(tableAt(settings, ['mcpServers']))) normalizeHelper(helper);
  if (!faults.some(isError)) {
    faults.push(
      ...(configSchema.safeParse(settings, PARSE_ONCE).error?.issues ?? []).flatMap((issue) =>
        faultsOf(issue),
      ),
    );
  }
  if (!faults.some(isError)) faults.push(...tooManyPaths(settings), ...deadPatterns(settings));
  // Finding a problem's line costs a pass over the text, and nobody reads more than this many.
  const shown = [...faults.filter(isError), ...faults.filter((fault) => !isError(fault))].slice(0, 100);
  const problems = shown.map(({ path, ...fault }) => ({
    file,
    ...parsed.locate(pathAsWritten(parsed.value, path)),
    ...fault,
  }));
  return faults.some(isError) ? { problems } : { settings, problems };
}

/** A file may spell `mcpServers` as `servers`. This gives the path with the spelling that the file uses. */
export function pathAsWritten(written: Table, path: KeyPath): KeyPath {
  const [section, name = '', ...rest] = path;
  if (section !== 'mcpServers' || !('servers' in written)) return path;
  const there = !('mcpServers' in written) || valueAt(written, ['servers', name]) !== undefined;
  return there ? ['servers', ...(path.length > 1 ? [name, ...rest] : [])] : path;
}

/** The name of a transport as Callkeeper spells it. Agents have four spellings of Streamable HTTP. */
export function transportName(type: unknown): unknown {
  if (typeof type !== 'string') return type;
  return type
    .trim()
    .toLowerCase()
    .replace(/^streamable[-_]?/, '');
}

const isError = (fault: KeyFault) => fault.severity === 'error';

/** Every call is matched against every `path`, and a file's deny rules hold before it is accepted. */
function tooManyPaths({ approvals }: Settings): KeyFault[] {
  const characters = (approvals?.rules ?? []).reduce((sum, { path = '' }) => sum + path.length, 0);
  if (characters <= MAX_PATH_CHARACTERS) return [];
  const message = `The rules have more than ${MAX_PATH_CHARACTERS} characters of paths. Cover whole folders instead.`;
  return [{ path: ['approvals', 'rules'], severity: 'error', message }];
}

function joinServers(servers: unknown, mcpServers: unknown = {}, faults: KeyFault[]): unknown {
  if (!isTable(servers)) return servers;
  if (!isTable(mcpServers)) return mcpServers;
  for (const name of Object.keys(servers).filter((key) => Object.hasOwn(mcpServers, key))) {
    const message = `${JSON.stringify(name)} is under both "servers" and "mcpServers". Keep one.`;
    faults.push({ path: ['servers', name], severity: 'error', message });
  }
  return { ...mcpServers, ...servers };
}

/** Accepts what READMEs often write: other names for a transport, and numbers or booleans in `env`. */
function normalizeHelper(helper: unknown): void {
  if (!isTable(helper)) return;
  if ('type' in helper) helper.type = transportName(helper.type);
  const env = tableAt(helper, ['env']);
  for (const [name, value] of Object.entries(env)) {
    if (typeof value === 'number' || typeof value === 'boolean') env[name] = String(value);
  }
}

function faultsOf(issue: z.core.$ZodIssue, within: KeyPath = []): KeyFault[] {
  const path = [...within, ...(issue.path as KeyPath)];
  if (issue.code === 'invalid_union') {
    // Report the errors of the union member that knows all the keys, since that is the one that was meant.
    const meant = issue.errors.find((issues) => issues.every(({ code }) => code !== 'unrecognized_keys'));
    if (meant) return meant.flatMap((inner) => faultsOf(inner, path));
  }
  return [{ path, severity: 'error', message: `${path.join('.')}: ${describeIssue(issue)}.` }];
}

export function describeIssue(issue: z.core.$ZodIssue): string {
  if (issue.code === 'too_small' && issue.origin !== 'number') return 'must not be empty';
  return issue.message.replace(/^Invalid (input|option): /, '').replace('undefined', 'nothing');
}
