import { dirname, join, resolve } from 'node:path';
import { tableAt, valueAt } from '../../../config/jsonc';
import { CLAUDE_TOOLS } from '../../../config/tool-patterns';
import { wildcard } from '../../../patterns/wildcard';
import { optionValues, splitRule, splitRuleList } from '../../rules/options';
import type { AgentRules, OwnRule, RuleContext, RuleScope } from '../../rules/own-rule';
import { apiName, toolsNamed } from '../../rules/scopes';
import type { Settings } from '../../rules/settings-reader';
import { systemFolder } from '../folders';
import { localSettingsFile, sharedSettingsFile, userSettingsFile } from './settings-files';

// https://code.claude.com/docs/en/permissions

export const rules: AgentRules = {
  variables: ['CLAUDE_CONFIG_DIR'],
  read(context) {
    const layers = layersOf(context);
    const options = optionValues(context.args, ['--disallowedTools', '--disallowed-tools'], { many: true });
    const denied = options.flatMap(splitRuleList);
    const sandboxed = layers.map(({ settings }) => settings.at('sandbox', 'enabled'));
    return {
      rules: [
        ...layers.flatMap(({ settings, root }) => [
          ...(['deny', 'ask'] as const).flatMap((decision) =>
            rulesOf(settings.strings('permissions', decision), decision, settings.source, root),
          ),
          ...serverHooks(settings),
        ]),
        ...rulesOf(denied, 'deny', '--disallowedTools', '.'),
      ],
      sandbox: sandboxed.includes(true) ? {} : undefined,
    };
  },
};

/** Each settings file, with the folder that its paths with one leading slash start from. */
function layersOf({ projects, env, args, settings }: RuleContext): { settings: Settings; root: string }[] {
  const managed = systemFolder({
    linux: 'claude-code',
    others: 'ClaudeCode',
    windowsRoot: 'C:\\Program Files',
  });
  const userFile = userSettingsFile(env);
  const files = [
    userFile,
    // What it has fetched of an organization's settings.
    join(dirname(userFile), 'remote-settings.json'),
    join(managed, 'managed-settings.json'),
    ...settings.filesIn(join(managed, 'managed-settings.d'), '.json'),
  ];
  const given = optionValues(args, ['--settings']).map((value) =>
    value.trim().startsWith('{')
      ? settings.parse('--settings', value)
      : settings.file(resolve(projects.at(-1) ?? '', value)),
  );
  return [
    ...files.map((file) => ({ settings: settings.file(file), root: dirname(file) })),
    ...projects.flatMap((root) =>
      [sharedSettingsFile(root), localSettingsFile(root)].map((file) => ({
        settings: settings.file(file),
        root,
      })),
    ),
    ...given.map((settings) => ({ settings, root: '.' })),
  ];
}

function rulesOf(texts: string[], decision: OwnRule['decision'], source: string, root: string): OwnRule[] {
  return texts.flatMap((text) => scopesOf(text, root).map((scope) => ({ decision, scope, text, source })));
}

function scopesOf(rule: string, root: string): RuleScope[] {
  const { name, argument } = splitRule(rule);
  if (name.startsWith('mcp__')) {
    // `mcp__*` matches the new names too, so Claude Code goes on applying it.
    if (name === 'mcp__*') return [nativeTool(name)];
    const pattern = name.split('__').length > 2 || name.endsWith('*') ? name : `${name}__*`;
    return [toolsNamed(pattern, (server, tool) => `mcp__${server}__${tool}`)];
  }
  if (name === 'Bash') {
    if (argument === undefined || argument === '*') return [{ tool: 'shell' }];
    // `npm run test:*` covers `npm run test -u`, and was often written to cover `npm run test:unit`.
    const patterns = new Set([argument.replace(/:\*$/, ' *'), argument]);
    return [...patterns].map((command) => ({ tool: 'shell', command }));
  }
  const builtins = CLAUDE_TOOLS.get(name);
  if (!builtins) return [nativeTool(name, argument)];
  const tool = builtins.includes('view') ? 'read' : 'edit';
  if (argument === undefined) return name === 'Grep' || name === 'Glob' ? [nativeTool(name)] : [{ tool }];
  return globsOf(argument, root).map((path) => ({ tool, path, coversCommands: true }));
}

/** Of the arguments, only a domain is understood. With any other, every call of the tool counts. */
function nativeTool(pattern: string, argument = ''): RuleScope {
  const isNamed = wildcard(pattern);
  const hasDomain = wildcard(`*${/^domain:(.*)/.exec(argument)?.[1]?.toLowerCase() ?? ''}*`);
  return { tool: 'native', test: (name, target) => isNamed(name) && hasDomain(target.toLowerCase()) };
}

/** Paths are written as in .gitignore, with `//` for the root of the file system. */
function globsOf(path: string, root: string): string[] {
  if (path.startsWith('!')) return [];
  if (path.startsWith('//')) return [path.slice(1)];
  // One slash is often meant as the project's root, or the file system's, whichever file it is in.
  if (path.startsWith('/')) return [...new Set([root + path, `.${path}`, path])];
  const relative = path.replace(/^\.\//, '');
  return /^[^/~]+\/\*\*$/.test(relative) ? [`**/${relative}`] : [relative];
}

/** A hook that guards a server's tools by name would no longer run for them. */
function serverHooks(settings: Settings): OwnRule[] {
  const { PreToolUse: groups = [] } = tableAt(settings.at('hooks'), []);
  return [groups].flat().flatMap((group): OwnRule | [] => {
    const matcher = valueAt(group, ['matcher']);
    if (typeof matcher !== 'string' || !matcher.includes('mcp__')) return [];
    const words = new Set(matcher.split(/__|[^\w-]+/));
    const scope = { tool: 'mcp', server: (name: string) => words.has(apiName(name)) } as const;
    return {
      decision: 'ask',
      scope,
      text: `the hook for ${matcher}`,
      source: settings.source,
      unclear: true,
    };
  });
}
