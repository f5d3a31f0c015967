import { SessionLimits } from '../agents/rules/session-limits';
import { CompiledRules, type CompiledRule } from '../config/compiled-rules';
import type { Config } from '../config/schema/config';
import { namesOf, VIEW } from '../config/tool-patterns';
import type { Action, Tool } from '../contracts/tool';
import type { Decision } from '../records/events';
import type { WorkspacePaths } from '../state/workspace-paths';
import { OWN_FILES } from '../tools/files/protected-files';
import { judgeByAgent, type AgentVerdict } from './agent-limits';
import { pathsAllowance, together, toolAllowance, type Allowance, type Permits } from './allowance';
import { CallFacts } from './call-facts';
import { credentialAllowance } from './credential-allowance';
import { findCredentialReads, type CredentialRead } from './credential-reads';
import { describeToolPolicy } from './describe-policy';
import type { Grant } from './grants';
import { offerFor, type Offer } from './offer';
import { isCurrent } from './pins';
import { findProtectedWrite } from './protected-writes';
import type { ApprovalRequest } from './request';
import { describeRisk } from './risk';
import { ruleCheck } from './rules';
import { permitsToLeave } from './sandbox';
import { shellAllowance } from './shell-allowance';

export interface OpenRuling extends Offer {
  readonly kind: 'ask';
  /** One line on what the call could do. */
  readonly risk: string;
  /** Why a person is asked, when there is more to say than that nothing allows the call. */
  readonly why?: string;
  /** The words of each command in the line that gives one of the user's decisions. */
  readonly userDecisions?: readonly (readonly string[])[];
}

export type Ruling = (OpenRuling | { readonly kind: 'decided'; readonly decision: Decision }) & {
  /** Why it is so, as a sentence. */
  readonly reason: string;
};

const REASONS: Partial<Record<Decision['by'], string>> = {
  builtin: 'It needs no approval',
  rule: 'It falls under the rule',
  grant: 'It is covered by the grant',
  default: 'No rule or grant covers it, so approvals.default decides',
  trusted_helper: 'Its helper is trusted, and says that it only reads',
  agent: 'Its agent asks for approval itself',
};
const NO_GRANT: Offer = { offer: [] };

export interface PolicyOptions {
  readonly config: Config;
  readonly paths: WorkspacePaths;
  readonly grants?: () => readonly Grant[];
  /** Every file that the config is read from. A change to one always asks. */
  readonly configFiles?: () => readonly string[];
  /** Why some deny or ask rules are not known, if that is so. Every native call then asks. */
  readonly unreadRules?: () => string | undefined;
  readonly agentLimits?: SessionLimits;
}

/** A deny or ask rule that catches a call, or may. */
type CaughtRule = CompiledRule & { readonly match: 'yes' | 'maybe' };

/** Decides calls under one config, with no host. docs/reference/approvals.md lists the steps in the order tried here. */
export class Policy {
  readonly config: Config;
  private readonly compiled: CompiledRules;
  private readonly agentLimits: SessionLimits;
  private readonly configFiles: readonly string[];
  /** A waiting call is judged again at every change, and a look through its folders is not cheap. */
  private readonly facts = new WeakMap<Action, CallFacts>();

  constructor(private readonly options: PolicyOptions) {
    const { config, paths } = options;
    this.config = config;
    this.compiled = new CompiledRules(config, paths.folders);
    this.agentLimits = options.agentLimits ?? new SessionLimits(paths);
    this.configFiles = options.configFiles?.() ?? [];
  }

  judge(request: ApprovalRequest): Ruling {
    const { tool, action } = request;
    const facts = this.facts.get(action) ?? new CallFacts(request, this.options.paths.folders);
    const rules = this.rulesFor(tool);
    const catches = ruleCheck(facts);
    const caught = rules.flatMap((rule) => {
      const match = rule.decision === 'allow' ? 'no' : catches(rule);
      return match === 'no' ? [] : { ...rule, match };
    });
    const denial = caught.find(({ decision, match }) => decision === 'deny' && match === 'yes');
    if (denial) return decided(action, 'denied', { by: 'rule', rule: denial.text });

    const agents = judgeByAgent(this.agentLimits, facts);
    if (agents.deniedBy) {
      const { deniedBy: rule } = agents;
      const reason = `It falls under ${rule}.`;
      const decision: Decision = { verdict: 'denied', by: 'rule', rule, reason, target: action.target };
      return { kind: 'decided', decision, reason };
    }
    const ruling = this.allowOrAsk(request, facts, rules, caught, agents);
    if (ruling.kind === 'ask') this.facts.set(action, facts);
    return ruling;
  }

  /** In a few words, what happens to this tool's calls. */
  describe(tool: Tool): string {
    return describeToolPolicy(tool, this.config, this.rulesFor(tool), this.grantsOf(tool));
  }

  /** For a call that no rule denies. Only `approvals.default` can still do so. */
  private allowOrAsk(
    request: ApprovalRequest,
    facts: CallFacts,
    rules: CompiledRule[],
    caught: readonly CaughtRule[],
    { why: agentsWhy, sandbox }: AgentVerdict,
  ): Ruling {
    const { tool, action, session, warning, caution } = request;
    const { paths, unreadRules } = this.options;
    const fallback = this.config.approvals.default;
    // Until the agent itself wants to ask, only the user's rules and Callkeeper's own files raise a question.
    const isAgents = request.asking?.stage === 'before';
    const credentials = fallback === 'allow' || isAgents ? [] : findCredentialReads(facts, paths);
    const permits = this.permits(rules, facts, credentials);
    const allowance = this.allowance(request, facts, permits);
    const asking = caught.find(({ match }) => match === 'yes');
    if (!allowance && !asking && fallback === 'deny') return decided(action, 'denied', { by: 'default' });

    const written = findProtectedWrite(facts, paths, this.configFiles, isAgents ? OWN_FILES : undefined);
    const ask = (cause: string | undefined, offer = NO_GRANT): Ruling => {
      const why = [caution, cause, sandbox?.notice].filter(Boolean).join(' ') || undefined;
      return {
        kind: 'ask',
        risk: describeRisk(facts, written, credentials),
        why,
        reason: why ?? warning ?? 'No rule or grant covers it.',
        userDecisions: facts.shell?.assessment.commands.flatMap(({ words, userDecision }) =>
          userDecision ? [words] : [],
        ),
        ...offer,
      };
    };
    if (facts.shell?.assessment.userDecision) return ask('That decision is yours alone, so it always asks.');
    if (written) return ask('Such a file runs code or sets permissions, so a change always asks.');
    if (warning !== undefined) return ask(undefined);
    const denying = caught.find(({ decision }) => decision === 'deny');
    if (denying) return ask(`It may fall under the rule: ${denying.text}.`);
    if (caution) return ask(undefined);
    const unread = tool.native && unreadRules?.();
    if (unread) return ask(`Callkeeper's rules cannot be read, and may forbid it. ${unread}`);
    // The agent's own prompt for our tool knows nothing of its rules or its sandbox, so it cannot answer for them.
    if (agentsWhy) return ask(agentsWhy);
    if (request.asking?.why) return ask(request.asking.why);

    // Agents do not ask before a tool that is marked read-only, so there the question is still ours.
    const isRestricted = caught.length > 0 || credentials.length > 0;
    const unasked = tool.definition.annotations?.readOnlyHint && (tool.helper === null || isRestricted);
    const leftToAgent = decided(action, 'allowed', { by: 'agent' });
    const byAgent = session.asksItself && !unasked && sandbox?.by !== 'our_tool' ? leftToAgent : undefined;
    if (asking) return byAgent ?? ask(`It falls under the rule: ${asking.text}.`);
    if (caught[0]) return byAgent ?? ask(`It may fall under the rule: ${caught[0].text}.`);
    if (isAgents) return leftToAgent;

    const unsandboxed = sandbox && permitsToLeave(sandbox, permits.rules, this.grantsFor(facts, credentials));
    const allowed = together([
      unsandboxed ? this.allowance(request, facts, unsandboxed) : allowance,
      ...credentials.map((file) => credentialAllowance(file, facts, permits)),
    ]);
    // That a call only reads says nothing of why its agent wants it out of the sandbox.
    const isTooSlight = allowed?.by === 'builtin' && request.asking?.mayLeaveSandbox;
    if (allowed && !isTooSlight) return decided(action, 'allowed', allowed);
    if (fallback === 'allow' && !unsandboxed) return decided(action, 'allowed', { by: 'default' });
    if (byAgent) return byAgent;
    if (action.paths?.some(({ place }) => place !== 'workspace'))
      return ask('It reaches outside the workspace.');
    const why = credentials.length > 0 ? 'Reading credentials needs your approval.' : undefined;
    return ask(why, offerFor(facts, unsandboxed ?? permits, credentials, unsandboxed && true));
  }

  /** Every file tool can show a file's lines, so a path that is kept from `view` is kept from them all. */
  private rulesFor(tool: Tool): CompiledRule[] {
    const names = namesOf(tool);
    return this.compiled
      .current()
      .filter(
        ({ appliesTo, decision, path }) =>
          appliesTo(names) || (tool.group === 'files' && decision !== 'allow' && path && appliesTo(VIEW)),
      );
  }

  private grantsOf({ name }: Tool): Grant[] {
    return this.options.grants?.().filter(({ tool }) => tool === name) ?? [];
  }

  private permits(rules: CompiledRule[], facts: CallFacts, credentials: readonly CredentialRead[]): Permits {
    const { default: fallback, allowReadOnlyCommands } = this.config.approvals;
    // A command must not be a way around a rule that was written for `view`.
    const names = namesOf(facts.request.tool);
    const catches = ruleCheck(facts);
    const keptFromView = (rule: CompiledRule) =>
      rule.decision !== 'allow' &&
      !rule.command &&
      !rule.appliesTo(names) &&
      rule.appliesTo(VIEW) &&
      catches(rule) !== 'no';
    let grants: Grant[] | undefined;
    return {
      rules: rules.filter(({ decision }) => decision === 'allow'),
      // A grant adds nothing to a default of allow, so the store need not be looked at.
      grants: () => (grants ??= fallback === 'allow' ? [] : this.grantsFor(facts, credentials)),
      readOnlyCommands:
        fallback === 'ask' &&
        allowReadOnlyCommands &&
        !!facts.shell &&
        !this.compiled.current().some(keptFromView),
    };
  }

  private grantsFor(
    { request: { tool, session } }: CallFacts,
    credentials: readonly CredentialRead[],
  ): Grant[] {
    return this.grantsOf(tool).filter(
      (grant) =>
        (!grant.session || grant.session.id === session.id) &&
        isCurrent(grant, tool, this.config) &&
        (!grant.files || grant.line || credentials.some(({ path }) => grant.files?.includes(path))),
    );
  }

  private allowance(
    { tool, action, verifies }: ApprovalRequest,
    { shell }: CallFacts,
    permits: Permits,
  ): Allowance | undefined {
    if (shell) return shellAllowance(shell, permits);
    if (action.paths?.length) return pathsAllowance(action.paths, permits);
    if (tool.group === 'jobs' || (tool.group === 'files' && action.readOnly)) return { by: 'builtin' };
    const isTrusted = tool.helper !== null && this.config.mcpServers[tool.helper]?.trusted;
    if (action.readOnly && isTrusted) return { by: 'trusted_helper' };
    if (verifies) return { by: 'rule', rule: `the verifier of call ${verifies}` };
    return toolAllowance(permits);
  }
}

function decided({ target }: Action, verdict: Decision['verdict'], { by, scope, rule }: Allowance): Ruling {
  return {
    kind: 'decided',
    decision: { verdict, by, scope, rule, target },
    reason: `${REASONS[by]}${rule === undefined ? '' : `: ${rule}`}.`,
  };
}
