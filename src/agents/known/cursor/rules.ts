import { homedir } from 'node:os';
import { join } from 'node:path';
import { splitRule } from '../../rules/options';
import type { AgentRules, OwnRule, RuleScope } from '../../rules/own-rule';
import { toolsNamed } from '../../rules/scopes';

/** The rules of Cursor's command line. Its editor keeps its own in a database. */
export const rules: AgentRules = {
  variables: ['CURSOR_CONFIG_DIR'],
  read({ projects, env, settings }) {
    const layers = [
      join(env.CURSOR_CONFIG_DIR || join(homedir(), '.cursor'), 'cli-config.json'),
      ...projects.map((project) => join(project, '.cursor', 'cli.json')),
    ].map((file) => settings.file(file));
    const denied = layers.flatMap(({ strings, source }) =>
      strings('permissions', 'deny').flatMap((text): OwnRule | [] => {
        const scope = scopeOf(text);
        return scope ? { decision: 'deny', scope, text, source } : [];
      }),
    );
    const isSandboxed = layers.some((layer) => layer.at('sandbox', 'mode') === 'enabled');
    return { rules: denied, sandbox: isSandboxed ? {} : undefined };
  },
};

function scopeOf(rule: string): RuleScope | undefined {
  const { name, argument } = splitRule(rule);
  if (name === 'Read' || name === 'Write') return { tool: name === 'Read' ? 'read' : 'edit', path: argument };
  // `Shell(curl:*)` is a program and its arguments.
  if (name === 'Shell')
    return { tool: 'shell', command: argument && `${argument.replace(':', ' ').replace(/ \*$/, '')} *` };
  if (name !== 'Mcp') return undefined;
  const [server = '*', tool = '*'] = argument?.split(/\s*[:,]\s*/) ?? [];
  return toolsNamed(`${server}__${tool}`, (...names) => names.join('__'));
}
