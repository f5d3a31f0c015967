import { RE2JS } from 're2js';
import { valueAt } from '../../config/jsonc';
import { orNothing } from '../../errors/caught';
import { wildcard } from '../../patterns/wildcard';
import { singleQuoted } from '../../text/single-quoted';
import type { OwnRule, ServerScope, ShellScope } from './own-rule';

/** Every command that starts with these words. */
export function commandsStarting(words: readonly string[]): ShellScope {
  return { tool: 'shell', command: [...words.map(singleQuoted), '*'].join(' ') };
}

/** Matches in linear time. Undefined for what that rules out, such as a lookahead. */
export function regexTest(
  source: string,
  { ignoreCase = false } = {},
): ((text: string) => boolean) | undefined {
  const regex = orNothing(() => RE2JS.compile(source, ignoreCase ? RE2JS.CASE_INSENSITIVE : 0));
  return regex && ((text) => regex.matcher(text).find());
}

/** Agents replace what a model's API does not take in a tool's name. */
export const apiName = (name: string) => name.replace(/[^\w-]/g, '_');

/** The tools whose name, as the agent makes it from the server's and the tool's, matches a wildcard. */
export function toolsNamed(pattern: string, nameOf: (server: string, tool: string) => string): ServerScope {
  const matches = wildcard(apiNamePattern(pattern));
  const [head = ''] = apiNamePattern(pattern).split('*');
  return {
    tool: 'mcp',
    server(name) {
      const prefix = apiName(nameOf(name, ''));
      return head.startsWith(prefix) || (pattern.includes('*') && prefix.startsWith(head));
    },
    test: ({ server, tool }) => matches(apiName(nameOf(server, tool))),
  };
}

const apiNamePattern = (pattern: string) => pattern.split('*').map(apiName).join('*');

/** The rules in a server's own entry: the key `only` lists its only tools, and `never` those left out. */
export function toolListRules(
  name: string,
  entry: unknown,
  keys: { only: string; never: string },
  source: string,
): OwnRule[] {
  return [keys.only, keys.never].flatMap((key): OwnRule | [] => {
    const tools = valueAt(entry, [key]);
    if (!Array.isArray(tools)) return [];
    const scope: ServerScope = {
      tool: 'mcp',
      server: (server) => server === name,
      test: ({ tool }) => tools.includes(tool) === (key === keys.never),
    };
    return { decision: 'deny', scope, text: `${key} of ${name}`, source };
  });
}
