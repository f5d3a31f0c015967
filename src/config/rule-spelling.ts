import type { Rule } from './schema/approvals';
import { CLAUDE_TOOLS } from './tool-patterns';

/** A rule in Callkeeper's own spelling. */
export interface PlainRule extends Rule {
  /** Its `path` is about changes only, as in Claude Code's `Edit(…)`. */
  readonly writesOnly?: boolean;
}

/** Splits Claude Code's `Bash(rm:*)` or `Read(.env)`. */
function splitClaudeRule(text = ''): { tool: string; argument: string } | undefined {
  const [, tool = '', argument = ''] = /^(\w+)\((.+)\)$/s.exec(text) ?? [];
  return CLAUDE_TOOLS.has(tool) ? { tool, argument } : undefined;
}

/** The rules that a written rule stands for. There are several if its spelling has two readings. */
export function plainRules(written: Rule): PlainRule[] {
  return unwrapped(written).flatMap((rule) => {
    const plain = { ...rule, path: rule.path?.replace(/^\/\/(?=[^/])/, '/') };
    // `npm run test:*` is a prefix to Claude Code, and a wildcard for `test:unit` to us.
    const prefix = rule.command?.endsWith(':*') ? `${rule.command.slice(0, -2)} *` : undefined;
    return prefix ? [plain, { ...plain, command: prefix }] : [plain];
  });
}

function unwrapped(written: Rule): PlainRule[] {
  for (const key of ['tool', 'command', 'path'] as const) {
    const claude = splitClaudeRule(written[key]);
    if (!claude) continue;
    const { tool, argument } = claude;
    const rule = { ...written, [key]: undefined };
    if (tool === 'Bash') return rule.command ? [written] : [{ ...rule, tool, command: argument }];
    if (rule.path) return [written];

    // There, one leading slash means the project's root, and two mean the root of the file system.
    const inProject = /^\/[^/]/.test(argument) ? `.${argument}` : argument;
    if (rule.decision === 'allow') return [{ ...rule, tool, path: inProject }];
    const writesOnly = !CLAUDE_TOOLS.get(tool)?.includes('view');
    return [...new Set([inProject, argument])].map((path) => ({ ...rule, path, writesOnly }));
  }
  return [written];
}
