import type { TouchedPath } from '../contracts/tool';
import type { Decision } from '../records/events';
import type { Grant } from './grants';
import type { CompiledRule } from '../config/compiled-rules';

/** What allows a call. */
export type Allowance = Pick<Decision, 'by' | 'rule' | 'scope'>;

/** The allow rules and the grants that apply to one call's tool and session. */
export interface Permits {
  readonly rules: readonly CompiledRule[];
  /** A function, since most calls are settled without a look at the store. */
  readonly grants: () => readonly Grant[];
  /** Whether a command that only reads inside the workspace needs neither. */
  readonly readOnlyCommands: boolean;
}

export function byRule(rule: CompiledRule | undefined): Allowance | undefined {
  return rule && { by: 'rule', rule: rule.text };
}

export function byGrant(grant: Grant | undefined): Allowance | undefined {
  return grant && { by: 'grant', rule: grant.label, scope: grant.scope };
}

/** Allowed only if there are parts, and every one is. */
export function together(parts: (Allowance | undefined)[]): Allowance | undefined {
  if (!parts.every((part) => part !== undefined)) return undefined;
  const lead = parts.find(({ by }) => by === 'grant') ?? parts.find(({ by }) => by === 'rule') ?? parts[0];
  const rules = new Set(parts.flatMap(({ rule }) => rule ?? []));
  return lead && rules.size > 1 ? { ...lead, rule: [...rules].join('; ') } : lead;
}

export function toolAllowance({ rules, grants }: Permits): Allowance | undefined {
  return byRule(rules.find(({ command, path }) => !command && !path)) ?? byGrant(grants()[0]);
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
