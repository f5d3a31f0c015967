import { homedir } from 'node:os';
import { parseJsonc, type ParsedFile, type Table } from '../../config/jsonc';
import type { Scope } from '../../config/live-config';
import { planSource, type ImportContext, type ImportPlan } from './plan';
import { expandWord, withHomeExpanded } from './shell-words';
import { isServer, sourceOf } from './source';
import { parseToml } from './toml';

const FILE = 'snippet';
/** Parts of a script's path that are too common to name a helper by. */
const GENERIC_PART = /^(dist|build|lib|src|bin|(index|main|cli)\.\w+)$/;
const TOML = /^\[mcp_servers\b/m;
const JSON_START = /^(\{|\/\/|"[^"]*"\s*:)/;
const WORD = /(?:"[^"]*"|'[^']*'|[^\s"'])+/g;

/**
 * Plans to add what a user typed or pasted: a URL, a command line, or the JSON or TOML of a README.
 * `applyImport` saves it. `name` is for a snippet that has none.
 */
export function parseSnippet(
  snippet: string,
  context: ImportContext,
  { scope, name }: { scope: Scope; name?: string },
): ImportPlan {
  const text = snippet.replace(/^\s*```\w*|```\s*$/g, '').trim();
  const parsed = TOML.test(text) ? parseToml(FILE, text) : withServers(text, name);
  const source = sourceOf(FILE, parsed, []);
  // An agent's own format may have no variable for the home folder.
  const home = source.agent ? homedir() : '${userHome}';
  const entries = isCommandLine(text)
    ? source.entries
    : source.entries.map((entry) => ({ ...entry, value: withHomeExpanded(entry.value, home) }));
  const plan = planSource({ ...source, entries }, context, { scope, updatesTokens: true });
  if (plan.helpers.length === 0) throw new Error(plan.notes.join('. ') || 'This names no server.');
  return plan;
}

/** A command or a URL, which unlike JSON or TOML has no name for its server. */
export function isCommandLine(text: string): boolean {
  return !TOML.test(text) && !JSON_START.test(text.trim());
}

function withServers(text: string, name: string | undefined): ParsedFile {
  const parsed = JSON_START.test(text)
    ? parseJsonc(FILE, text.startsWith('"') ? `{${text}\n}` : text)
    : { value: serverOf(text), locate: () => ({ line: 1, column: 1 }) };
  const { value } = parsed;
  const within = (servers: Table, depth: number): ParsedFile => ({
    value: { mcpServers: servers },
    locate: (path) => parsed.locate(path.slice(depth)),
  });
  if (isServer(value)) return within({ [name ?? suggestName(value)]: value }, 2);
  return Object.values(value).some(isServer) ? within(value, 1) : parsed;
}

function serverOf(line: string): Table {
  if (/^https?:\/\/\S+$/.test(line)) return { url: line };
  const joined = line.replace(/\\\r?\n/g, ' ');
  if (joined.replace(WORD, '').trim() !== '') throw new Error('A quote in this command is not closed.');
  const words: string[] = joined.match(WORD) ?? [];
  if (words.some((word) => /^(\|\|?|&&?|;|\d?[<>].*)$/.test(word) && !/^<[\w-]+>$/.test(word))) {
    throw new Error("A helper is one program, with no pipes or redirects. Wrap those in: sh -c '...'");
  }
  const plain = words.map(expandWord);
  const start = plain.findIndex((word) => !/^\w+=/.test(word));
  if (start === -1) throw new Error('Give a command, a URL, or the JSON from a README.');
  const env = Object.fromEntries(plain.slice(0, start).map((pair) => pair.split(/=(.*)/s, 2))) as Table;
  return { command: plain[start], args: plain.slice(start + 1), env };
}

function distinctivePart(path: string): string {
  return path.split(/[\\/]/).findLast((part) => part !== '' && !GENERIC_PART.test(part)) ?? path;
}

function suggestName({ serverUrl, url = serverUrl, httpUrl = url, command, args }: Table): string {
  const words = [command, args]
    .flat()
    .filter((word) => typeof word === 'string')
    .filter((word) => !/^[-<]/.test(word))
    .map(distinctivePart);
  const program = words.find((word) => /mcp|server/i.test(word)) ?? words[0];
  const host =
    typeof httpUrl === 'string'
      ? /([a-z][\w-]*)(\.[a-z]+)?(:\d+)?(\/|$)/i.exec(httpUrl.replace(/^\w+:\/\//, ''))?.[1]
      : undefined;
  const parts = (host ?? (program ?? '').replace(/@.*|\.\w+$/, '')).split(/[^A-Za-z0-9]+/);
  return parts.filter((part) => part && !/^(mcp|server)$/i.test(part)).join('-') || 'helper';
}
