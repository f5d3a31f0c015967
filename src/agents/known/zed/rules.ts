import { basename, join, relative } from 'node:path';
import { tableAt } from '../../../config/jsonc';
import type { AgentRules, OwnRule, RuleScope } from '../../rules/own-rule';
import { regexTest, toolsNamed } from '../../rules/scopes';
import { appData, xdgConfig } from '../folders';

// https://zed.dev/docs/ai/tool-permissions

const LISTS = [
  ['always_deny', 'deny'],
  ['always_confirm', 'ask'],
] as const;

export const rules: AgentRules = {
  read({ projects, settings }) {
    const folder = process.platform === 'win32' ? appData('Zed') : xdgConfig('zed');
    const { at, source } = settings.file(join(folder, 'settings.json'));
    const tools = Object.entries(tableAt(at('agent', 'tool_permissions', 'tools'), []));
    const found = tools.flatMap(([tool, value]) => {
      const entry = tableAt(value, []);
      const patternsIn = (list: string) =>
        [entry[list] ?? []].flat().map((item) => {
          const { pattern, case_sensitive } = tableAt(item, []);
          const test = regexTest(String(pattern), { ignoreCase: case_sensitive !== true });
          return { scope: scopeOf(tool, test, projects), text: `${tool} ${String(pattern)}`, unclear: !test };
        });
      const listed = LISTS.flatMap(([list, decision]) =>
        patternsIn(list).map((rule) => ({ ...rule, decision, source })),
      );
      if (entry.default !== 'deny' && entry.default !== 'confirm') return listed;
      const laxer = [...patternsIn('always_allow'), ...patternsIn('always_confirm')];
      const fallback: OwnRule = {
        decision: entry.default === 'deny' ? 'deny' : 'ask',
        scope: scopeOf(tool, undefined, projects),
        text: tool,
        source,
        except: laxer.flatMap(({ scope, unclear }) => (unclear ? [] : scope)),
      };
      return [...listed, fallback];
    });
    return { rules: found };
  },
};

function scopeOf(
  tool: string,
  test: ((text: string) => boolean) | undefined,
  projects: readonly string[],
): RuleScope {
  if (tool === 'terminal') return { tool: 'shell', test };
  if (tool !== 'edit_file' && tool !== 'write_file')
    return toolsNamed(tool, (server, name) => `mcp:${server}:${name}`);
  // Zed's paths start with the name of the project's folder.
  const spellings = (path: string) =>
    projects.flatMap((project) => [
      relative(project, path),
      join(basename(project), relative(project, path)),
    ]);
  return { tool: 'edit', test: test && ((path) => [path, ...spellings(path)].some(test)) };
}
