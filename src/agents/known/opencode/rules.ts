import { homedir } from 'node:os';
import { join, relative, sep } from 'node:path';
import { isTable, tableAt } from '../../../config/jsonc';
import { wildcard } from '../../../patterns/wildcard';
import { lastMatchWins, type AgentRules, type OwnRule, type RuleScope } from '../../rules/own-rule';
import { toolsNamed } from '../../rules/scopes';
import type { Settings } from '../../rules/settings-reader';
import { systemFolder } from '../folders';

// https://opencode.ai/docs/permissions

const FILE_NAMES = ['opencode.json', 'opencode.jsonc'];

export const rules: AgentRules = {
  variables: ['XDG_CONFIG_HOME', 'OPENCODE_CONFIG', 'OPENCODE_CONFIG_DIR'],
  read({ projects, env, settings }) {
    const userFolder = join(env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'opencode');
    const inFolder = (folder: string | undefined) =>
      folder ? FILE_NAMES.map((name) => join(folder, name)) : [];
    const files = [
      join(userFolder, 'config.json'),
      ...inFolder(userFolder),
      ...(env.OPENCODE_CONFIG ? [env.OPENCODE_CONFIG] : []),
      ...projects.flatMap(inFolder),
      ...projects.flatMap((project) => inFolder(join(project, '.opencode'))),
      ...inFolder(env.OPENCODE_CONFIG_DIR),
    ];
    const layers = [
      ...files.map((file) => settings.file(file)),
      settings.parse('OPENCODE_CONFIG_CONTENT', env.OPENCODE_CONFIG_CONTENT ?? ''),
      ...inFolder(systemFolder({ linux: 'opencode', others: 'opencode' })).map((file) => settings.file(file)),
      settings.parse('OPENCODE_PERMISSION', `{ "permission": ${env.OPENCODE_PERMISSION || '{}'} }`),
    ];
    // `build` is the agent that it starts with.
    const tables = [[], ['agent', 'build']].map((path) => merged(layers, path));
    return { rules: lastMatchWins(tables.flat().flatMap((entry) => rulesOf(entry, projects))) };
  },
};

interface Entry {
  readonly tool: string;
  readonly pattern: string;
  readonly action: unknown;
  readonly source: string;
}

/** A later file overrides a key in the place that it first had, and the order decides which rule wins. */
function merged(layers: Settings[], path: string[]): Entry[] {
  const tools = new Map<string, Map<string, Entry>>();
  for (const { at, source } of layers) {
    const switches = Object.entries(tableAt(at(...path, 'tools'), [])).map(
      ([tool, isOn]) => [/^(write|patch)$/.test(tool) ? 'edit' : tool, isOn ? 'allow' : 'deny'] as const,
    );
    const permission = at(...path, 'permission') ?? {};
    for (const [tool, value] of [
      ...switches,
      ...Object.entries(isTable(permission) ? permission : { '*': permission }),
    ]) {
      const patterns = (isTable(value) && tools.get(tool)) || new Map<string, Entry>();
      for (const [pattern, action] of Object.entries(isTable(value) ? value : { '*': value })) {
        patterns.set(pattern, { tool, pattern, action, source });
      }
      tools.set(tool, patterns);
    }
  }
  return [...tools.values()].flatMap((patterns) => [...patterns.values()]);
}

function rulesOf({ tool, pattern, action, source }: Entry, projects: readonly string[]): OwnRule[] {
  const decision = action === 'deny' || action === 'allow' ? action : 'ask';
  // `?` is one character. Read as any text, it may widen a restriction, but must not widen an exception.
  const broad = (decision === 'allow' ? pattern : pattern.replaceAll('?', '*')).replace(
    /^(~|\$HOME)(?=\/|$)/,
    homedir(),
  );
  const isAll = broad === '*';
  const [isTool, matches] = [wildcard(tool), wildcard(broad)];
  const inProjects = (path: string) =>
    projects.map((project) => relative(project, path).replaceAll(sep, '/'));
  const test = isAll ? undefined : (path: string) => [path, ...inProjects(path)].some(matches);
  const isOutside = (path: string) => inProjects(path).every((name) => name.startsWith('../'));

  const scopes: RuleScope[] = [];
  if (isTool('bash')) scopes.push({ tool: 'shell', command: isAll ? undefined : broad });
  if (isTool('read')) scopes.push({ tool: 'read', test });
  if (isTool('edit')) scopes.push({ tool: 'edit', test });
  if (tool === 'external_directory') {
    scopes.push({ tool: 'read', test: (path) => isOutside(path) && matches(path), coversCommands: true });
  }
  // `*` matches the new names too, so OpenCode goes on applying it.
  if (scopes.length === 0) scopes.push(toolsNamed(tool, (server, name) => `${server}_${name}`));
  return scopes.map((scope) => ({ decision, scope, text: isAll ? tool : `${tool} "${pattern}"`, source }));
}
