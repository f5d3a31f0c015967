import type { Config } from '../config/schema/config';
import type { Tool } from '../contracts/tool';
import type { Grant } from './grants';
import { isCurrent } from './pins';
import type { CompiledRule } from '../config/compiled-rules';

const BY_DEFAULT = { allow: 'allowed by default', ask: 'asks', deny: 'denied by default' };

/** In a few words, what happens to a tool's calls under the rules and grants that apply to it. */
export function describeToolPolicy(
  tool: Tool,
  config: Config,
  rules: readonly CompiledRule[],
  grants: readonly Grant[],
): string {
  const whole = rules.filter(({ command, path }) => !command && !path).map(({ decision }) => decision);
  if (whole.includes('deny')) return 'denied by a rule';
  if (whole.includes('ask')) return 'always asks';
  const readOnly = tool.definition.annotations?.readOnlyHint === true;
  const isTrusted = tool.helper !== null && config.mcpServers[tool.helper]?.trusted;
  const live = grants.filter((grant) => isCurrent(grant, tool, config));

  const hasNarrowRules = rules.some(({ command, path }) => (command ? tool.group === 'shell' : path));
  const qualified = (text: string, more = false) =>
    hasNarrowRules || more ? `${text}, with exceptions` : text;
  if (tool.group === 'jobs') return 'runs unasked';
  if (tool.group === 'files' && readOnly) return qualified('runs unasked in the workspace');
  if (whole.includes('allow')) return qualified('allowed by a rule');
  if (readOnly && isTrusted) return qualified('runs unasked (trusted, read-only)');
  if (tool.group !== 'shell' && live.some(({ session, files }) => !session && !files))
    return qualified('allowed in this workspace');
  if (live.length < grants.length) return 'changed since it was allowed';
  return qualified(BY_DEFAULT[config.approvals.default], live.length > 0);
}
