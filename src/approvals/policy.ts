import { inOtherWorktrees } from '../bash/git/worktrees';
import { SessionLimits } from '../agents/rules/session-limits';
import type { Config } from '../config/schema/config';
import { namesOf, VIEW } from '../config/tool-patterns';
import type { Action, Tool } from '../contracts/tool';
import type { Decision } from '../records/events';
import type { WorkspacePaths } from '../state/workspace-paths';
import { OWN_FILES } from '../tools/files/protected-files';
import { judgeByAgent } from './agent-limits';
import { pathsAllowance, together, toolAllowance, type Allowance, type Permits } from './allowance';
import { CallFacts } from './call-facts';
import { credentialAllowance } from './credential-allowance';
import { findCredentialReads, type CredentialRead } from './credential-reads';
import { describeToolPolicy } from './describe-policy';
import type { Coverage, Grant } from './grants';
import { isCurrent } from './pins';
import { findProtectedWrite } from './protected-writes';
import type { ApprovalRequest } from './request';
import { describeRisk } from './risk';
import { compileRules, ruleCheck, type CompiledRule } from './rules';
import { exactLine, shellAllowance, similarCommands } from './shell-allowance';

/** The grants that would spare the same question next time. */
export interface Offer {
  /** Empty if the call asks each time. */
  readonly offer: readonly Coverage[];
  /** Just this command line, where `offer` covers more. */
  readonly exact?: Coverage;
}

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

/** Decides calls under one config, with no host. docs/reference/approvals.md lists the steps in the order tried here. */
export class Policy {
  private rules: CompiledRule[];
  private worktrees: readonly string[] = [];
  private readonly agentLimits: SessionLimits;
  /** A waiting call is judged again at every change, and a look through its folders is not cheap. */
  private readonly facts = new WeakMap<Action, CallFacts>();

  constructor(
    readonly config: Config,
    private readonly paths: WorkspacePaths,
    private readonly grants: () => readonly Grant[],
    private readonly configFiles: readonly string[] = [],
    private readonly unreadRules?: () => string | undefined,
  ) {
    this.rules = compileRules(config, paths.folders);
    this.agentLimits = new SessionLimits(paths);
  }

  judge(request: ApprovalRequest): Ruling {
    const { tool, action, session, warning } = request;
    const facts = this.facts.get(action) ?? new CallFacts(request, this.paths.folders);
    const decided = (verdict: Decision['verdict'], { by, scope, rule }: Allowance): Ruling => ({
      kind: 'decided',
      decision: { verdict, by, scope, rule, target: action.target },
      reason: `${REASONS[by]}${rule === undefined ? '' : `: ${rule}`}.`,
    });

    this.followWorktrees();
    const rules = this.rulesFor(tool);
    const catches = ruleCheck(facts);
    const caught = rules.flatMap((rule) => {
      const match = rule.decision === 'allow' ? 'no' : catches(rule);
      return match === 'no' ? [] : { ...rule, match };
    });
    const denying = caught.filter(({ decision }) => decision === 'deny');
    const denial = denying.find(({ match }) => match === 'yes');
    if (denial) return decided('denied', { by: 'rule', rule: denial.text });
    const {
      deniedBy,
      why: agentsWhy,
      leavesSandbox,
      promptLeavesSandbox,
    } = judgeByAgent(this.agentLimits, facts);
    if (deniedBy) {
      const reason = `It falls under ${deniedBy}.`;
      const decision: Decision = {
        verdict: 'denied',
        by: 'rule',
        rule: deniedBy,
        reason,
        target: action.target,
      };
      return { kind: 'decided', decision, reason };
    }

    const fallback = this.config.approvals.default;
    // Until the agent itself wants to ask, only the user's rules and Callkeeper's own files raise a question.
    const isAgents = request.asking?.stage === 'before';
    const credentials = fallback === 'allow' || isAgents ? [] : findCredentialReads(facts, this.paths);
    const permits = this.permits(rules, facts, credentials);
    const allowance = this.allowance(request, facts, permits);
    const asking = caught.find(({ match }) => match === 'yes');
    if (!allowance && !asking && fallback === 'deny') return decided('denied', { by: 'default' });

    const written = findProtectedWrite(facts, this.paths, this.configFiles, isAgents ? OWN_FILES : undefined);
    const ask = (cause: string | undefined, offer = NO_GRANT): Ruling => {
      const why = [cause, leavesSandbox].filter(Boolean).join(' ') || undefined;
      this.facts.set(action, facts);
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
    if (denying[0]) return ask(`It may fall under the rule: ${denying[0].text}.`);
    const unread = tool.native && this.unreadRules?.();
    if (unread) return ask(`Callkeeper's rules cannot be read, and may forbid it. ${unread}`);
    // The agent's own prompt for our tool knows nothing of its rules or its sandbox, so it cannot answer for them.
    if (agentsWhy) return ask(agentsWhy);
    if (request.asking?.why) return ask(request.asking.why);

    // Agents do not ask before a tool that is marked read-only, so there the question is still ours.
    const isRestricted = caught.length > 0 || credentials.length > 0;
    const unasked = tool.definition.annotations?.readOnlyHint && (tool.helper === null || isRestricted);
    const byAgent =
      session.asksItself && !unasked && !leavesSandbox ? decided('allowed', { by: 'agent' }) : undefined;
    if (asking) return byAgent ?? ask(`It falls under the rule: ${asking.text}.`);
    if (caught[0]) return byAgent ?? ask(`It may fall under the rule: ${caught[0].text}.`);

    if (isAgents) return decided('allowed', { by: 'agent' });
    // The user who has Callkeeper answer an agent's prompts does so with rules too, but not with a blanket one.
    const named = promptLeavesSandbox ? permits.rules.filter(({ command, path }) => command ?? path) : [];
    const unsandboxed =
      leavesSandbox || promptLeavesSandbox ? this.unsandboxedPermits(facts, credentials, named) : undefined;
    const allowed = together([
      unsandboxed ? this.allowance(request, facts, unsandboxed) : allowance,
      ...credentials.map((file) => credentialAllowance(file, facts, permits)),
    ]);
    // That a call only reads says nothing of why its agent wants it out of the sandbox.
    const isTooSlight = allowed?.by === 'builtin' && request.asking?.mayLeaveSandbox;
    if (allowed && !isTooSlight) return decided('allowed', allowed);
    if (fallback === 'allow' && !unsandboxed) return decided('allowed', { by: 'default' });
    if (byAgent) return byAgent;
    if (action.paths?.some(({ place }) => place !== 'workspace'))
      return ask('It reaches outside the workspace.');
    const why = credentials.length > 0 ? 'Reading credentials needs your approval.' : undefined;
    return ask(why, offerFor(facts, unsandboxed ?? permits, credentials, unsandboxed && true));
  }

  /** In a few words, what happens to this tool's calls. */
  describe(tool: Tool): string {
    const grants = this.grants().filter((grant) => grant.tool === tool.name);
    return describeToolPolicy(tool, this.config, this.rulesFor(tool), grants);
  }

  /** An agent can make a worktree at any time, and go on with its work there. */
  private followWorktrees(): void {
    if (!this.rules.some(({ path, decision }) => path && decision !== 'allow')) return;
    const worktrees = this.paths.folders.flatMap(inOtherWorktrees);
    if (worktrees.join('\0') === this.worktrees.join('\0')) return;
    this.worktrees = worktrees;
    this.rules = compileRules(this.config, this.paths.folders, worktrees);
  }

  /** Every file tool can show a file's lines, so a path that is kept from `view` is kept from them all. */
  private rulesFor(tool: Tool): CompiledRule[] {
    const names = namesOf(tool);
    return this.rules.filter(
      ({ appliesTo, decision, path }) =>
        appliesTo(names) || (tool.group === 'files' && decision !== 'allow' && path && appliesTo(VIEW)),
    );
  }

  private permits(rules: CompiledRule[], facts: CallFacts, credentials: readonly CredentialRead[]): Permits {
    const { default: fallback, allowReadOnlyCommands } = this.config.approvals;
    // A command must not be a way around a rule that was written for `view`.
    const own = new Set(rules);
    const catches = ruleCheck(facts);
    const keptFromView = (rule: CompiledRule) =>
      rule.decision !== 'allow' &&
      !rule.command &&
      !own.has(rule) &&
      rule.appliesTo(VIEW) &&
      catches(rule) !== 'no';
    let grants: Grant[] | undefined;
    return {
      rules: rules.filter(({ decision }) => decision === 'allow'),
      // A grant adds nothing to a default of allow, so the store need not be looked at.
      grants: () => (grants ??= fallback === 'allow' ? [] : this.grantsFor(facts, credentials)),
      readOnlyCommands:
        fallback === 'ask' && allowReadOnlyCommands && !!facts.shell && !this.rules.some(keptFromView),
    };
  }

  /** Only a user who was told that a call leaves its agent's sandbox can have agreed to that. */
  private unsandboxedPermits(
    facts: CallFacts,
    credentials: readonly CredentialRead[],
    rules: Permits['rules'],
  ): Permits {
    const grants = this.grantsFor(facts, credentials).filter(({ unsandboxed }) => unsandboxed);
    return { rules, grants: () => grants, readOnlyCommands: false };
  }

  private grantsFor(
    { request: { tool, session } }: CallFacts,
    credentials: readonly CredentialRead[],
  ): Grant[] {
    return this.grants().filter(
      (grant) =>
        grant.tool === tool.name &&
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

function offerFor(
  { request, shell }: CallFacts,
  permits: Permits,
  credentials: readonly CredentialRead[],
  unsandboxed: true | undefined,
): Offer {
  const tool = request.tool.name;
  const files = credentials.length > 0 ? credentials.map(({ path }) => path) : undefined;
  if (!shell) return { offer: [{ tool, files, unsandboxed }] };
  const exact = { tool, ...exactLine(shell), files, unsandboxed };
  const similar = files ? [] : similarCommands(shell, permits);
  return similar.length > 0
    ? { offer: similar.map((kind) => ({ tool, ...kind, unsandboxed })), exact }
    : { offer: [exact] };
}
