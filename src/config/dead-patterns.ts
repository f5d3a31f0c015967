import type { KeyPath } from './jsonc';
import type { KeyFault } from './known-keys';
import { wildcard } from '../patterns/wildcard';
import { plainRules } from './rule-spelling';
import type { Settings } from './schema/config';
import { BUILTIN_TOOLS, CLAUDE_TOOLS } from './tool-patterns';

/** A helper's tool has `__` in its name. Brackets and bars come from pattern syntax that is not supported. */
const MAY_NAME_HELPER_TOOL = /^(?=.*(__|\*))[^()[\]{}|?,\p{Z}\p{Cf}]+$/u;
/** The agents' own tools that reach the web. No built-in tool stands for them, so rules name them as agents do. */
const NATIVE_FETCH = /^(Web(Fetch|Search)|web_?(fetch|search)|google_web_search|fetch_web(page|_content))$/;
const INVISIBLE = /(?! )[\p{Z}\p{Cf}]/u;

/** Finds patterns that are valid and yet can hardly match: a deny rule like that protects nothing. */
export function deadPatterns({ approvals, verify = [], disabledTools = [] }: Settings): KeyFault[] {
  const rules = (approvals?.rules ?? []).map((rule, index) => ({ rule, at: ['approvals', 'rules', index] }));
  return [
    ...rules.flatMap(({ rule, at }) => [
      ...(NATIVE_FETCH.test(rule.tool ?? '') ? [] : checkTool([...at, 'tool'], plainRules(rule)[0]?.tool)),
      ...checkWrapped([...at, 'command'], plainRules(rule)[0]?.command),
      ...checkWrapped([...at, 'path'], plainRules(rule)[0]?.path),
      ...checkText([...at, 'command'], rule.command),
      ...checkText([...at, 'path'], rule.path),
    ]),
    ...verify.flatMap(({ tool }, index) => checkTool(['verify', index, 'tool'], tool)),
    ...disabledTools.flatMap((tool, index) => checkName(['disabledTools', index], tool)),
  ];
}

function checkTool(path: KeyPath, pattern: string | undefined): KeyFault[] {
  if (pattern === undefined || CLAUDE_TOOLS.has(pattern) || BUILTIN_TOOLS.some(wildcard(pattern))) return [];
  if (MAY_NAME_HELPER_TOOL.test(pattern)) return [];
  const advice = "Name a built-in tool such as shell, a helper's tool as helper__tool, or all as helper__*.";
  return [{ path, severity: 'warning', message: `No tool is named ${JSON.stringify(pattern)}. ${advice}` }];
}

/** Finds a rule of Claude Code's, such as `WebFetch(domain:…)`, that has no counterpart here. */
function checkWrapped(path: KeyPath, pattern = ''): KeyFault[] {
  if (!/^[A-Z]\w+\(.*\)$/s.test(pattern)) return [];
  const message = `${JSON.stringify(pattern)} is not understood here. Write only the ${String(path.at(-1))}.`;
  return [{ path, severity: 'warning', message }];
}

function checkName(path: KeyPath, name: string): KeyFault[] {
  if (!name.includes('*')) return checkTool(path, name);
  return [
    { path, severity: 'warning', message: 'This list takes whole names. For a pattern, add a deny rule.' },
  ];
}

function checkText(path: KeyPath, pattern = ''): KeyFault[] {
  if (!INVISIBLE.test(pattern)) return [];
  const message =
    'This has a no-break space or an invisible character, so it may never match. Type it again.';
  return [{ path, severity: 'warning', message }];
}
