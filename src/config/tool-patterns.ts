import { wildcard } from '../patterns/wildcard';
import type { Config } from './schema/config';

export const EDIT_TOOLS = ['text_editor', 'batch_edit', 'extract_lines'];
export const BUILTIN_TOOLS = [
  ...['shell', 'view', 'workdir', ...EDIT_TOOLS],
  ...['job_wait', 'job_list', 'job_cancel', 'read_output'],
];

/** The names of one tool, under the keys that a call's record has for them. */
export interface ToolNames {
  /** As agents are offered it, which may be shortened. */
  readonly name: string;
  readonly helper: string | null;
  /** The helper's own name for it. */
  readonly tool: string;
  /** A native call's other name. No record has it. */
  readonly alias?: string;
}

export const VIEW: ToolNames = { name: 'view', helper: null, tool: 'view' };

export function namesOf({
  name,
  helper,
  definition,
  alias,
}: Omit<ToolNames, 'tool'> & { definition: { name: string } }): ToolNames {
  return { name, helper, tool: definition.name, alias };
}

/** Claude Code's own tools, and the built-in tools that do their work. */
export const CLAUDE_TOOLS: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    Bash: ['shell'],
    Read: ['view'],
    Grep: ['view'],
    Glob: ['view'],
    Edit: EDIT_TOOLS,
    MultiEdit: EDIT_TOOLS,
    Write: EDIT_TOOLS,
  }),
);

/** Claude Code writes `mcp__server__tool`, or `mcp__server` for all of a server's tools. */
function fromClaudeCode(pattern: string, helpers: Config['mcpServers']): readonly string[] {
  const builtins = CLAUDE_TOOLS.get(pattern);
  if (builtins) return builtins;
  if (!pattern.startsWith('mcp__') || 'mcp' in helpers) return [pattern];
  const name = pattern.slice('mcp__'.length);
  // To Claude Code, Callkeeper is one server, whose tools have the names that it is offered.
  const throughUs = 'callkeeper' in helpers ? null : /^callkeeper(?:__(.+))?$/.exec(name);
  if (throughUs) return [throughUs[1] ?? '*'];
  return [name.includes('__') ? name : `${name}__*`];
}

/**
 * A tool of a server that its agent runs, as `server__tool`. Agents write `mcp__server__tool`, `mcp_server_tool`
 * or `server-tool`, and in the last two any separator may be the one that ends the server's name.
 */
function asHelperTool(name: string): string[] {
  if (name.startsWith('mcp__')) return [name.slice('mcp__'.length)];
  const [rest, separator] = name.startsWith('mcp_') ? [name.slice('mcp_'.length), /_/g] : [name, /-/g];
  return [...rest.matchAll(separator)].map(
    ({ index }) => `${rest.slice(0, index)}__${rest.slice(index + 1)}`,
  );
}

/** Compiles a config's name for tools. It matches the offered name, and `helper__tool` written out in full. */
export function toolMatcher(
  pattern: string,
  { mcpServers }: Pick<Config, 'mcpServers'>,
): (names: ToolNames) => boolean {
  const matchers = fromClaudeCode(pattern, mcpServers).map(wildcard);
  return ({ name, helper, tool, alias = name }) => {
    const full = `${helper}__${tool}`;
    // A native tool also goes by its agent's name for it.
    const others = helper === null ? [tool, ...asHelperTool(alias)] : [full, full.replace(/[^\w-]/g, '_')];
    const names = [...new Set([name, ...others])];
    return matchers.some((matches) => names.some(matches));
  };
}

/** Whether an entry of the top-level `disabledTools` switches this tool off. That list takes no `*`. */
export function disables(entry: string, names: ToolNames, config: Pick<Config, 'mcpServers'>): boolean {
  return !entry.includes('*') && toolMatcher(entry, config)(names);
}

export function isDisabled(names: ToolNames, config: Pick<Config, 'mcpServers' | 'disabledTools'>): boolean {
  return config.disabledTools.some((entry) => disables(entry, names, config));
}
