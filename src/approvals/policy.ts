import type { WorkspacePaths } from '../state/workspace-paths';
import type { Config } from '../config/schema/config';
import type { Decision } from '../records/events';
import { analyzeCommand, type CommandAnalysis } from '../bash/analysis';
import type { Tool } from '../contracts/tool';
import {
  commandAllowance,
  pathsAllowance,
  shellAllowance,
  toolAllowance,
  type Allowance,
  type Permits,
} from './allowance';
import { suggestPrefix } from './command-prefix';
import type { Coverage, Grant } from './grants';
import { pinOf } from './pins';
import type { ApprovalRequest } from './request';
import { catches, compileRule, type CompiledRule } from './rules';

export interface OpenRuling {
  readonly kind: 'ask';
  /** Why a person is asked, when there is more to say than that nothing allows the call. */
  readonly why?: string;
  /** The grants that would spare the same question next time. */
  readonly offer: readonly Coverage[];
}

export type Ruling = { readonly kind: 'decided'; readonly decision: Decision } | OpenRuling;

/** More than this cannot be taken in from one row of a menu. */
const MAX_PREFIXES = 4;

const askOnce = (why?: string): OpenRuling => ({ kind: 'ask', why, offer: [] });

/** The standing decisions under one config. docs/approvals.md lists them in the order tried here. */
export class Policy {
  private readonly rules: CompiledRule[];

  constructor(
    readonly config: Config,
    paths: WorkspacePaths,
    private readonly grants: () => readonly Grant[],
  ) {
    this.rules = config.approvals.rules.map((rule) => compileRule(rule, paths.folders));
  }

  judge(request: ApprovalRequest): Ruling {
    const { tool, action, session, warning } = request;
    const decided = (verdict: Decision['verdict'], { by, scope, rule }: Allowance): Ruling => ({
      kind: 'decided',
      decision: { verdict, by, scope, rule, target: action.target },
    });
    const rules = this.rulesFor(tool);
    const reach = action.shell && analyzeCommand(action.shell.command);
    const caught = rules
      .filter(({ decision }) => decision !== 'allow')
      .map((rule) => ({ ...rule, match: catches(rule, request, reach) }))
      .filter(({ match }) => match !== 'no');

    const denying = caught.filter(({ decision }) => decision === 'deny');
    const denial = denying.find(({ match }) => match === 'yes');
    if (denial) return decided('denied', { by: 'rule', rule: denial.text });

    const permits = this.permits(rules, tool, session.id);
    const fallback = this.config.approvals.default;
    const allowance = this.allowance(request, reach, permits);
    const asking = caught.find(({ match }) => match === 'yes');
    if (!allowance && !asking && fallback === 'deny') return decided('denied', { by: 'default' });

    if (warning !== undefined) return askOnce();
    if (action.paths?.some(({ place, access }) => place === 'guarded' && access === 'write')) {
      return askOnce("It changes Callkeeper's own config or state, which always asks.");
    }
    if (denying[0]) return askOnce(`It may fall under the rule: ${denying[0].text}.`);

    // Agents do not ask before a tool that is marked read-only, so there the question is still ours.
    const unasked = tool.definition.annotations?.readOnlyHint && (tool.helper === null || caught.length > 0);
    const byAgent = session.asksItself && !unasked ? decided('allowed', { by: 'agent' }) : undefined;
    if (asking) return byAgent ?? askOnce(`It falls under the rule: ${asking.text}.`);
    if (caught[0]) return byAgent ?? askOnce(`It may fall under the rule: ${caught[0].text}.`);

    if (allowance) return decided('allowed', allowance);
    if (fallback === 'allow') return decided('allowed', { by: 'default' });
    return byAgent ?? this.question(request, reach, permits);
  }

  /** In a few words, what happens to this tool's calls. */
  standingOf(tool: Tool): string {
    const rules = this.rulesFor(tool);
    const whole = rules.filter(({ command, path }) => !command && !path).map(({ decision }) => decision);
    if (whole.includes('deny')) return 'denied by a rule';
    if (whole.includes('ask')) return 'always asks';
    const readOnly = tool.definition.annotations?.readOnlyHint === true;
    const pin = pinOf(tool);
    const grants = this.grants().filter((grant) => grant.tool === tool.name);
    const live = grants.filter((grant) => grant.pin === pin && !grant.lapsed);

    const narrower = rules.some(({ command, path }) => (command ? tool.group === 'shell' : path));
    const but = (standing: string, more = false) =>
      narrower || more ? `${standing}, with exceptions` : standing;
    if (tool.group === 'jobs') return 'runs unasked';
    if (tool.group === 'files' && readOnly) return but('runs unasked in the workspace');
    if (whole.includes('allow')) return but('allowed by a rule');
    if (readOnly && this.trusts(tool)) return but('runs unasked (trusted, read-only)');
    if (live.some(({ session, prefix }) => !session && !prefix)) return but('allowed in this workspace');
    if (live.length < grants.length) return 'changed since it was allowed';
    const byDefault = { allow: 'allowed by default', ask: 'asks', deny: 'denied by default' };
    return but(byDefault[this.config.approvals.default], live.length > 0);
  }

  /** Every file tool can show a file's lines, so a path that is kept from `view` is kept from them all. */
  private rulesFor({ name, group }: Tool): CompiledRule[] {
    return this.rules.filter(
      ({ appliesTo, decision, path }) =>
        appliesTo(name) || (group === 'files' && decision !== 'allow' && path && appliesTo('view')),
    );
  }

  private trusts({ helper }: Tool): boolean {
    return helper !== null && this.config.mcpServers[helper]?.trusted === true;
  }

  private permits(rules: CompiledRule[], tool: Tool, sessionId: string): Permits {
    let grants: Grant[] | undefined;
    const holds = ({ tool: name, session, lapsed, pin }: Grant) =>
      name === tool.name && (!session || session.id === sessionId) && !lapsed && pin === pinOf(tool);
    return {
      rules: rules.filter(({ decision }) => decision === 'allow'),
      // A grant adds nothing to a default of allow, so the store need not be looked at.
      grants: () => (grants ??= this.config.approvals.default === 'allow' ? [] : this.grants().filter(holds)),
    };
  }

  private allowance(
    { tool, action, verifies }: ApprovalRequest,
    reach: CommandAnalysis | undefined,
    permits: Permits,
  ) {
    if (action.shell && reach) return shellAllowance(action.shell, reach, permits);
    if (action.paths?.length) return pathsAllowance(action.paths, permits);
    if (tool.group === 'jobs' || (tool.group === 'files' && action.readOnly))
      return { by: 'builtin' } as const;
    if (action.readOnly && this.trusts(tool)) return { by: 'trusted_helper' } as const;
    if (verifies) return { by: 'rule', rule: `the verifier of call ${verifies}` } as const;
    return toolAllowance(permits);
  }

  private question(
    { tool, action }: ApprovalRequest,
    reach: CommandAnalysis | undefined,
    permits: Permits,
  ): OpenRuling {
    if (action.paths?.some(({ place }) => place !== 'workspace')) {
      return askOnce('It reaches outside the workspace.');
    }
    if (!action.shell || !reach) return { kind: 'ask', offer: [{ tool: tool.name }] };

    const { extra, commands } = reach.script;
    const wholeLine = [{ tool: tool.name, line: action.shell }];
    if (extra) return { kind: 'ask', why: `The command ${extra}.`, offer: wholeLine };
    const prefixes = commands.filter((command) => !commandAllowance(command, permits)).map(suggestPrefix);
    const distinct = [...new Map(prefixes.map((prefix) => [JSON.stringify(prefix), prefix])).values()];
    const offerable = distinct.length > 0 && distinct.length <= MAX_PREFIXES && !distinct.includes(undefined);
    return {
      kind: 'ask',
      offer: offerable ? distinct.map((prefix) => ({ tool: tool.name, prefix })) : wholeLine,
    };
  }
}
