import { AGENTS } from '../agents/known';
import { serverNamesOf, type LimitsReading } from '../agents/rules/limits';
import type { FileScope, OwnRule, RuleScope, ServerScope, ShellScope } from '../agents/rules/own-rule';
import { pathTest, type SessionLimits } from '../agents/rules/session-limits';
import type { Command } from '../bash/parse';
import type { CallFacts, ShellFacts } from './call-facts';
import { CommandPattern, type Match } from '../bash/command-pattern';
import { ruleCheck, type RuleCheck } from './rules';
import { sandboxExitOf, type SandboxExit } from './sandbox';

/** What an agent's own settings say about one of its calls through Callkeeper, or a prompt that it shows. */
export interface AgentVerdict {
  /** The rule that forbids it, in words. */
  readonly deniedBy?: string;
  /** Why a person must be asked, whatever would allow the call. */
  readonly why?: string;
  readonly sandbox?: SandboxExit;
}

/** A tool of a server that the agent runs itself: `mcp__server__tool`, or VS Code's `mcp_server_tool`. */
const NATIVE_SERVER_TOOL = /^mcp(?:__(?=.+__)|_)(.+?)(?:__|_(?!.*__))(.+)$/;

const patterns = new WeakMap<ShellScope, CommandPattern>();

export function judgeByAgent(sessions: SessionLimits, facts: CallFacts): AgentVerdict {
  const { tool, session, verifies, asking } = facts.request;
  // The agent applies its rules to its own tools, but its ask rules only by a prompt, which we could answer.
  const isLeftToAgent = tool.native && asking?.stage !== 'prompt';
  // It has no rules for jobs, and does not choose what a verifier runs.
  const limits = isLeftToAgent || tool.group === 'jobs' || verifies ? undefined : sessions.of(session);
  if (!limits) return {};
  const { label } = AGENTS[limits.agent];
  const catchesPath = ruleCheck(facts);
  const rules = limits.rules.filter(({ decision }) => !tool.native || decision === 'ask');
  const caught = rules.flatMap((rule) => {
    const match = catches(rule, facts, limits, catchesPath);
    const text = `${label}'s own ${rule.unclear ? 'setting' : `${rule.decision} rule`} ${rule.text} (${rule.source})`;
    return match === 'no' ? [] : { decision: rule.decision, isSure: match === 'yes' && !rule.unclear, text };
  });
  const denial = caught.find(({ decision, isSure }) => isSure && decision === 'deny');
  if (denial) return { deniedBy: denial.text };

  const first =
    caught.find(({ decision }) => decision === 'deny') ?? caught.find(({ isSure }) => isSure) ?? caught[0];
  const [problem] = limits.problems;
  const byRule = first && `It ${first.isSure ? 'falls' : 'may fall'} under ${first.text}.`;
  const why = byRule ?? (problem && `${label}'s own rules cannot be read, and may forbid it. ${problem}`);
  return { why, sandbox: sandboxExitOf(limits, facts) };
}

function catches(rule: OwnRule, facts: CallFacts, limits: LimitsReading, catchesPath: RuleCheck): Match {
  const { scope, except = [] } = rule;
  const { tool, action } = facts.request;
  if (scope.tool === 'shell') return facts.shell ? catchesCommand(scope, except, facts.shell) : 'no';
  if (scope.tool === 'native')
    return tool.native && scope.test(tool.definition.name, action.target) ? 'yes' : 'no';
  if (scope.tool === 'mcp') return catchesServerCall(scope, except, facts) ? 'yes' : 'no';
  if (!coversTool(scope, tool.group, action.readOnly)) return 'no';
  const path = pathTest(scope, except, limits.projects);
  return catchesPath({ path, writesOnly: scope.tool === 'edit' });
}

/** Every file tool can show a file's lines, so a path that is kept from reading is kept from them all. */
function coversTool(
  { tool, path, test, coversCommands }: FileScope,
  group: string,
  readOnly: boolean,
): boolean {
  if (group !== 'files') return group === 'shell' && coversCommands === true;
  return tool === 'edit' || readOnly || path !== undefined || test !== undefined;
}

function patternOf(scope: ShellScope): CommandPattern | undefined {
  if (scope.command !== undefined && !patterns.has(scope))
    patterns.set(scope, new CommandPattern(scope.command));
  return patterns.get(scope);
}

const textOf = ({ words }: Command) => words.map(({ text }) => text).join(' ');

function catchesCommand(
  scope: ShellScope,
  except: readonly RuleScope[],
  { command: line, analysis }: ShellFacts,
): Match {
  const exceptions = except.filter((other) => other.tool === 'shell');
  if (exceptions.some(({ command, test }) => command === undefined && !test)) return 'no';
  const isExcepted = (command: Command) =>
    exceptions.some((other) => patternOf(other)?.covers(command) ?? other.test?.(textOf(command)));
  const commands = analysis.commands.filter((command) => !isExcepted(command));
  const pattern = patternOf(scope);
  if (pattern) return pattern.catches(line, { ...analysis, commands });

  const texts = [...commands.map(textOf), ...(commands.length === analysis.commands.length ? [line] : [])];
  if (texts.some(scope.test ?? (() => true))) return 'yes';
  return analysis.opaque ? 'maybe' : 'no';
}

function catchesServerCall(
  scope: ServerScope,
  except: readonly RuleScope[],
  { request }: CallFacts,
): boolean {
  const { tool, args } = request;
  const [, ownServer, name = tool.definition.name] =
    (tool.native && NATIVE_SERVER_TOOL.exec(tool.name)) || [];
  const servers = tool.helper === null ? [ownServer ?? []].flat() : serverNamesOf(tool.helper);
  return servers.some((server) => {
    const call = { server, tool: name, args, annotations: tool.definition.annotations ?? {} };
    const covers = (other: RuleScope) =>
      other.tool === 'mcp' && other.server(server) && (other.test?.(call) ?? true);
    return covers(scope) && !except.some(covers);
  });
}
