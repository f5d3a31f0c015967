import { relative } from 'node:path';
import { canonicalText } from '../../../json/canonical';
import { roundNumbers } from '../../../json/exact-number';
import { tableAt, type Table } from '../../../config/jsonc';
import type { OwnRule, RuleScope, ServerScope } from '../../rules/own-rule';
import { commandsStarting, regexTest, toolsNamed } from '../../rules/scopes';

// https://geminicli.com/docs/reference/policy-engine/

const OWN_TOOLS: Record<string, Exclude<RuleScope['tool'], 'native'>[]> = {
  '*': ['shell', 'read', 'edit', 'mcp'],
  run_shell_command: ['shell'],
  ShellTool: ['shell'],
  read_file: ['read'],
  ReadFileTool: ['read'],
  write_file: ['edit'],
  WriteFileTool: ['edit'],
  replace: ['edit'],
  EditTool: ['edit'],
};

const listOf = (value: unknown) => [value ?? []].flat().filter((item) => typeof item === 'string');

/** The text that `argsPattern` is matched against: sorted JSON, with NUL around each argument. */
function argumentsText(args: Table): string {
  const pairs = Object.keys(args)
    .sort()
    .map((key) => `\0${JSON.stringify(key)}:${canonicalText(roundNumbers(args[key]))}\0`);
  return `{${pairs.join(',')}}`;
}

/** One `[[rule]]`, for each tool that it names. */
export function policyRules(rule: Table, source: string, projects: readonly string[]): OwnRule[] {
  const { toolName, mcpName, commandPrefix, commandRegex, argsPattern } = rule;
  const modes = listOf(rule.modes);
  // In plan mode, Gemini CLI itself refuses those of our tools that act.
  if (modes.length > 0 && modes.every((mode) => mode === 'plan')) return [];
  const [pattern] = listOf(
    typeof commandRegex === 'string' ? `\\x00"command":"(?:${commandRegex})` : argsPattern,
  );
  const regex = pattern === undefined ? undefined : regexTest(pattern);
  const matches = regex && ((args: Table) => regex(argumentsText(args)));
  const unclear =
    (pattern !== undefined && !regex) ||
    (modes.length > 0 && !modes.includes('default')) ||
    rule.subagent !== undefined ||
    (rule.decision === 'allow' && rule.interactive !== undefined);
  const annotations = Object.entries(tableAt(rule.toolAnnotations, []));

  function scopesOf(name: string): RuleScope[] {
    const isServers = typeof mcpName === 'string' || name.startsWith('mcp_') || name.includes('__');
    const tools = isServers ? (['mcp'] as const) : Object.hasOwn(OWN_TOOLS, name) ? OWN_TOOLS[name] : [];
    return (tools ?? []).flatMap((tool): RuleScope | RuleScope[] => {
      if (tool === 'mcp') return commandPrefix ? [] : serverScope(name);
      if (annotations.length > 0) return [];
      if (tool === 'shell' && commandPrefix) {
        return listOf(commandPrefix).map((prefix) => commandsStarting(prefix.trim().split(/\s+/)));
      }
      if (tool === 'shell') return { tool, test: matches && ((command) => matches({ command })) };
      const spellings = (path: string) => [path, ...projects.map((project) => relative(project, path))];
      const test = matches && ((path: string) => spellings(path).some((file_path) => matches({ file_path })));
      return commandPrefix ? [] : { tool, test };
    });
  }

  function serverScope(name: string): ServerScope {
    const isOldSpelling = typeof mcpName !== 'string' && !name.startsWith('mcp_');
    const named = isOldSpelling
      ? toolsNamed(name, (server, tool) => `${server}__${tool}`)
      : toolsNamed(
          typeof mcpName === 'string' ? `mcp_${mcpName}_${name}` : name,
          (server, tool) => `mcp_${server}_${tool}`,
        );
    return {
      ...named,
      test: (call) =>
        named.test?.(call) === true &&
        annotations.every(([key, value]) => call.annotations[key] === value) &&
        (matches?.(call.args) ?? true),
    };
  }

  const decision = rule.decision === 'deny' || rule.decision === 'allow' ? rule.decision : 'ask';
  const text = listOf([mcpName, toolName, commandPrefix, commandRegex, argsPattern].flat()).join(' ');
  const names =
    toolName === undefined ? [commandPrefix || commandRegex ? 'run_shell_command' : '*'] : listOf(toolName);
  return names.flatMap(scopesOf).map((scope) => ({ decision, scope, text, source, unclear }));
}
