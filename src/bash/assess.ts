import { visibleText } from '../text/visible-text';
import type { CommandAssessment, GrantScope, LineAssessment, ShellContext } from './assessment';
import { Disk } from './disk';
import { combineSteps, LineWalker, type CommandStep } from './line-walker';
import { mentionsDecision } from './own-command';
import { shownPath } from './paths';
import { atLeast, combine, isHarmless, rating, type Rating } from './rating';
import { HOLE } from './words';
import { startingState } from './working-folder';

const HIDDEN_DECISION = 'May give one of your Callkeeper decisions, in a way that cannot be followed';
const MAX_SUMMARIES = 3;
/** Bash may split or drop these where the parser does not. */
const CONTROL_CHARACTER = /[^\P{Cc}\t\n]|\p{Cs}/u;

/** Says what a Bash line would do, without running anything. It never throws, and its work is bounded. */
export function assessCommand(line: string, context: ShellContext): LineAssessment {
  const disk = new Disk(context.workspaceFolders);
  const walker = new LineWalker(context.env, disk);
  walker.walkSource(line, startingState(context, disk));

  let steps: CommandStep[] = walker.steps;
  const add = (more: Rating) => steps.push({ words: [line], rating: more });
  if (steps.length === 0) add(rating('reads', 'Changes nothing'));
  if (CONTROL_CHARACTER.test(line))
    add(rating('unknown', 'Holds a control character', { pathsComplete: false }));
  if (disk.exhausted) {
    const summary = 'Reaches more files than Callkeeper can check';
    steps = steps.map((step) => ({
      ...step,
      rating: { ...atLeast(step.rating, 'unknown', summary), pathsComplete: false },
    }));
  }
  const hides = steps.some(({ rating: { risk } }) => risk === 'unknown' || risk === 'drastic');
  if (hides && !combineSteps(steps).userDecision && mentionsDecision(line)) {
    add(rating('unknown', HIDDEN_DECISION, { userDecision: HIDDEN_DECISION }));
  }

  // A `cd` says nothing that the commands after it do not.
  const [first, ...others] = steps.toSorted(
    (a, b) => Number(a.words[0] === 'cd') - Number(b.words[0] === 'cd'),
  );
  const whole = combine(first?.rating ?? combineSteps([]), ...others.map((step) => step.rating));
  const summary = summaryOf(whole, steps);
  return { ...effectsOf({ ...whole, summary }), commands: steps.map((step) => assessmentOf(step, disk)) };
}

/** A line that makes several changes tells each, so that "Stages changes" does not stand for a push. */
function summaryOf(whole: Rating, steps: readonly CommandStep[]): string {
  if (whole.risk !== 'changes' && whole.risk !== 'drastic') return whole.summary;
  const riskiest = steps
    .map((step) => step.rating)
    .filter(({ risk }) => risk === whole.risk)
    .sort((a, b) => Number(b.network) - Number(a.network));
  const [first, ...others] = new Set(riskiest.map(({ summary }) => summary));
  const told = others.slice(0, MAX_SUMMARIES - 1).map((text) => text.charAt(0).toLowerCase() + text.slice(1));
  const rest = others.length > told.length ? [`and ${others.length - told.length} more`] : [];
  return [first, ...told, ...rest].join('; ');
}

function effectsOf(from: Rating): Omit<LineAssessment, 'commands'> {
  const { risk, reads, writes, pathsComplete, network, userDecision } = from;
  const plain = (text: string) => visibleText(text.replaceAll(HOLE, '…'));
  return {
    risk,
    summary: plain(from.summary),
    harmless: isHarmless(from),
    reads,
    writes,
    pathsComplete,
    network,
    ...(userDecision && { userDecision: plain(userDecision) }),
  };
}

function assessmentOf(step: CommandStep, disk: Disk): CommandAssessment {
  return { ...effectsOf(step.rating), words: step.words, folder: step.folder, grant: grantOf(step, disk) };
}

function grantOf({ rating: from, folder }: CommandStep, disk: Disk): GrantScope | undefined {
  const { risk, key, anyFolder, pathsComplete, userDecision } = from;
  if (risk === 'drastic' || risk === 'unknown' || userDecision || !pathsComplete || !folder) return undefined;
  const real = disk.realPath(folder);
  const place = anyFolder ? undefined : shownPath(real, disk);
  const words = key.map((word) =>
    /^[\w./:=@%+,~-]+$|^appending to$/.test(word) ? word : JSON.stringify(word),
  );
  const label = [...words, ...(place && place !== '.' ? ['in', place] : [])].join(' ');
  return key.length > 0
    ? { key: JSON.stringify([anyFolder ? '' : real, ...key]), label: visibleText(label) }
    : undefined;
}
