import type { Rule } from '../config/schema/approvals';
import { absolutePath, pathMatcher, spellingsOf } from '../patterns/path-glob';
import type { CommandAnalysis } from '../bash/analysis';
import { isLiteral } from '../bash/words';
import { CommandPattern, type Match } from './command-pattern';
import type { ApprovalRequest } from './request';
import { wildcard } from '../patterns/wildcard';

const LONGEST_PATH = 4096;

type Matcher = (text: string) => boolean;

export interface CompiledRule {
  readonly decision: Rule['decision'];
  /** The rule in words, for the record. */
  readonly text: string;
  readonly appliesTo: Matcher;
  readonly command?: CommandPattern;
  readonly path?: Matcher;
}

export function compileRule(
  { tool, command, path, decision }: Rule,
  folders: readonly string[],
): CompiledRule {
  const conditions = Object.entries({ tool, command, path }).flatMap(([name, value]) =>
    value === undefined ? [] : [`${name} ${JSON.stringify(value)}`],
  );
  return {
    decision,
    text: `${decision} ${conditions.join(', ') || 'every call'}`,
    appliesTo: wildcard(tool ?? '*'),
    command: command === undefined ? undefined : new CommandPattern(command),
    path: path === undefined ? undefined : pathMatcher(path, folders, { allows: decision === 'allow' }),
  };
}

/** Whether a deny or ask rule for this tool catches the call. `reach` is that of its shell command. */
export function catches(
  { command, path }: CompiledRule,
  request: ApprovalRequest,
  reach?: CommandAnalysis,
): Match {
  const { shell } = request.action;
  const byCommand = !command ? 'yes' : shell && reach ? command.catches(shell.command, reach) : 'no';
  if (byCommand === 'no' || !path) return byCommand;
  const byPath = catchesPath(path, request, reach);
  return byPath === 'yes' ? byCommand : byPath;
}

function catchesPath(
  matches: Matcher,
  { action, args, session }: ApprovalRequest,
  reach?: CommandAnalysis,
): Match {
  if (action.paths) return action.paths.some(({ path }) => matches(path)) ? 'yes' : 'no';

  // Commands and helpers do not say which files they touch, so any argument may be one.
  const named = reach
    ? [...reach.files, ...reach.commands.flatMap(({ words }) => words.slice(1))].map(({ text }) => text)
    : Object.values(args).flat();
  const folder = action.shell?.folder ?? session.folder;
  const caught = named.some(
    (name) =>
      typeof name === 'string' &&
      name.length <= LONGEST_PATH &&
      spellingsOf(absolutePath(folder, name)).some(matches),
  );
  if (caught) return 'yes';
  return reach && (reach.opaque || !reach.files.every(isLiteral)) ? 'maybe' : 'no';
}
