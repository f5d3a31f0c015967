import type { Decision } from '../records/events';
import type { Command } from '../bash/parse';
import type { CommandAnalysis } from '../bash/analysis';
import type { TouchedPath } from '../contracts/tool';
import { prefixCovers } from './command-prefix';
import type { Grant } from './grants';
import type { ApprovalRequest } from './request';
import type { CompiledRule } from './rules';

/** What allows a call. */
export type Allowance = Pick<Decision, 'by' | 'rule' | 'scope'>;

/** The allow rules and the grants that apply to one call's tool and session. */
export interface Permits {
  readonly rules: readonly CompiledRule[];
  /** A function, since most calls are settled without a look at the store. */
  readonly grants: () => readonly Grant[];
}

function byRule(rule: CompiledRule | undefined): Allowance | undefined {
  return rule && { by: 'rule', rule: rule.text };
}

function byGrant(grant: Grant | undefined): Allowance | undefined {
  return grant && { by: 'grant', rule: grant.label, scope: grant.scope };
}

/** Allowed only if every part is. */
function together(parts: (Allowance | undefined)[]): Allowance | undefined {
  if (!parts.every((part) => part !== undefined)) return undefined;
  const lead = parts.find(({ by }) => by === 'grant') ?? parts.find(({ by }) => by === 'rule') ?? parts[0];
  const rules = new Set(parts.flatMap(({ rule }) => rule ?? []));
  return lead && rules.size > 1 ? { ...lead, rule: [...rules].join('; ') } : lead;
}

export function toolAllowance({ rules, grants }: Permits): Allowance | undefined {
  return byRule(rules.find(({ command, path }) => !command && !path)) ?? byGrant(grants()[0]);
}

export function commandAllowance(command: Command, { rules, grants }: Permits): Allowance | undefined {
  return (
    byRule(rules.find((rule) => !rule.path && rule.command?.covers(command))) ??
    byGrant(grants().find(({ prefix }) => prefix && prefixCovers(prefix, command)))
  );
}

export function shellAllowance(
  { command, folder }: NonNullable<ApprovalRequest['action']['shell']>,
  { script }: CommandAnalysis,
  permits: Permits,
): Allowance | undefined {
  return (
    byRule(permits.rules.find((rule) => !rule.path && (!rule.command || rule.command.is(command)))) ??
    (script.extra ? undefined : together(script.commands.map((each) => commandAllowance(each, permits)))) ??
    byGrant(permits.grants().find(({ line }) => line?.command === command && line.folder === folder))
  );
}

/** Only a rule that names a path reaches outside the workspace. */
export function pathsAllowance(paths: readonly TouchedPath[], permits: Permits): Allowance | undefined {
  return together(
    paths.map((touched) => {
      const inside = touched.place === 'workspace';
      if (inside && touched.access === 'read') return { by: 'builtin' };
      const rule = permits.rules.find(({ command, path }) => !command && path?.(touched.path));
      return byRule(rule) ?? (inside ? toolAllowance(permits) : undefined);
    }),
  );
}
