import type { PathUse } from '../bash/assessment';
import type { Command } from '../bash/parse';
import { isLiteral } from '../bash/words';
import type { CompiledRule, PathMatcher } from '../config/compiled-rules';
import type { CallFacts, FileUse, ShellFacts } from './call-facts';
import type { Match } from '../bash/command-pattern';
import { spellings, statsOf, withoutMessages, type NamedFile } from './named-files';

const MAX_MATCHING_MS = 400;
const TAKES_ONLY_TEXT = /^(echo|printf|test|\[|export|sleep|kill|exit|seq)$/;

/** Says whether a deny or ask rule for the call's tool catches it. */
export type RuleCheck = (rule: Conditions) => Match;

type Conditions = Pick<CompiledRule, 'command' | 'path' | 'writesOnly'>;

/** Many rules times many paths could stall the host. Past the deadline a path rule may match, so the call asks. */
export function ruleCheck(facts: CallFacts, limitMs = MAX_MATCHING_MS): RuleCheck {
  let spentMs = 0;
  const timed = (matches: PathMatcher) => (path: string) => {
    if (spentMs >= limitMs) return false;
    const start = performance.now();
    const isMatch = matches(path);
    spentMs += performance.now() - start;
    return isMatch;
  };
  return (rule) => {
    if (!rule.path) return catches(rule, facts);
    const match = spentMs < limitMs ? catches({ ...rule, path: timed(rule.path) }, facts) : 'no';
    return match === 'no' && spentMs >= limitMs ? 'maybe' : match;
  };
}

function catches(rule: Conditions, facts: CallFacts): Match {
  const { command, path, writesOnly } = rule;
  const { shell, guesses } = facts;
  if (guesses && (command ?? path)) {
    const isSpeltOut = command?.isIn(facts.request.action.powerShell ?? '');
    return isSpeltOut || guesses.some((guess) => catches(rule, guess) !== 'no') ? 'maybe' : 'no';
  }
  const byCommand = !command ? 'yes' : shell ? command.catches(shell.command, shell.analysis) : 'no';
  if (byCommand === 'no' || !path) return byCommand;
  const byPath = writesOnly ? catchesWrite(path, facts) : catchesPath(path, facts);
  return byPath === 'yes' ? byCommand : byPath;
}

function catchesPath(matches: PathMatcher, facts: CallFacts): Match {
  const { uses, shell } = facts;
  const isCaught = (file: NamedFile) => spellings(file).some(matches);
  const opened = uses.filter(({ access, contents }) => contents || access === 'write');
  if (opened.some(isCaught) || facts.hasArgument(isCaught)) return 'yes';
  if (!shell) return reaches(matches, facts, 'read') ? 'maybe' : 'no';
  if (facts.words.some(isCaught)) return 'yes';
  const mayReach = uses.some(isCaught) || isUnclear(shell);
  return mayReach || reaches(matches, facts, 'read') || reaches(matches, facts, 'write') ? 'maybe' : 'no';
}

function catchesWrite(matches: PathMatcher, facts: CallFacts): Match {
  const { uses, shell, request } = facts;
  const isCaught = (file: NamedFile) => spellings(file).some(matches);
  if (uses.some((use) => use.access === 'write' && isCaught(use))) return 'yes';
  if (request.action.readOnly || shell?.assessment.risk === 'reads') return 'no';
  if (facts.hasArgument(isCaught)) return shell ? 'maybe' : 'yes';
  return shell && (isUnclear(shell) || reaches(matches, facts, 'write')) ? 'maybe' : 'no';
}

/** Whether the line may open files that are not known. A flag that is not known is no reason by itself. */
function isUnclear({ analysis, assessment }: ShellFacts): boolean {
  if (analysis.opaque || !analysis.files.every(isLiteral)) return true;
  if (assessment.pathsComplete) return false;
  const readsFolder = ({ contents, realPath }: PathUse) => contents && statsOf(realPath)?.isDirectory();
  return (
    analysis.commands.some(hasHiddenOperand) ||
    assessment.commands.some(
      ({ pathsComplete, folder, reads }) => !pathsComplete && (!folder || reads.some(readsFolder)),
    )
  );
}

function hasHiddenOperand(command: Command): boolean {
  return !TAKES_ONLY_TEXT.test(command.words[0]?.text ?? '') && !withoutMessages(command).every(isLiteral);
}

function reaches(matches: PathMatcher, facts: CallFacts, access: FileUse['access']): boolean {
  const { files, unsearched } = facts.below(access);
  return unsearched.length > 0 || files.some(matches);
}
