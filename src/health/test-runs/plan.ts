import * as z from 'zod';
import { argumentsOf, folderAt, stepsOf, type Step } from '../builtin/steps';
import { goRunOf, goRunSchema } from './go-skips';
import { recipeLines } from './makefile';
import { declaresNoTest } from './node-files';
import { packageScriptLines } from './package-scripts';
import { readProjectFile, type LaunchedLine } from './project-files';
import { RUNNER_NAMES, runnerOf } from './runners';

/** What a command line says, before it runs, about the summaries that it will print. */
export const testPlanSchema = z.object({
  /** One for each time that a runner is started. */
  runs: z.array(
    z.object({ runner: z.enum(RUNNER_NAMES), statusCounts: z.boolean(), isOptional: z.boolean() }),
  ),
  /** How much of the runners' output is shown: `end` after `| tail`, `parts` after `| grep` or `| head`. */
  shown: z.enum(['all', 'end', 'parts']),
  /** It runs nothing but tests, so if it fails, they did. */
  isOnlyTests: z.boolean(),
  /** Another program runs after a runner, and may print anything. */
  hasLaterOutput: z.boolean().optional(),
  /** Node's files declare no test. It counts each as one that passed, and says so only above its summary. */
  hasOnlyEmptyFiles: z.boolean().optional(),
  goRuns: z.array(goRunSchema).optional(),
  /** What the line does to files after its last runner. A `checkout` can swap them for others and back. */
  followedBy: z.enum(['edits', 'checkout']).optional(),
});

export type TestPlan = z.infer<typeof testPlanSchema>;

const MAX_LAUNCHED_LINES = 300;
const MAX_DEPTH = 8;
const PRINTS_FILES = /^(cat|tac|bat|tail|head|less|more|[ef]?grep|rg|sed|awk|cut|sort|uniq|jq|curl)$/;
/** These run none of the project's code. */
const PLAIN_PROGRAM =
  /^(echo|printf|true|false|:|exit|set|export|test|\[|sleep|date|pwd|ls|wc|tee|tr|git|gh|rm|mv|cp|mkdir|touch|chmod|kill)$/;
const EDITS_FILES = /^(rm|mv|cp|touch|chmod)$/;
const SWAPS_FILES =
  /^(stash|checkout|switch|restore|reset|apply|merge|pull|rebase|revert|cherry-pick|clean)$/;
const LIKE_SUMMARY =
  /\d (pass|fail)(ed|ing)|(pass|fail) \d|%[ds] (pass|fail)|--- (PASS|FAIL)|\b(ok|FAIL) *(\t|\\t)/;

function scriptFileLines({ program, words, folder }: Step): LaunchedLine[] {
  const isShell = /^(ba|z)?sh$/.test(program);
  const name = (isShell ? words.slice(1).find(({ text }) => !text.startsWith('-')) : words[0])?.text ?? '';
  const path = isShell || /^(?!\/).*\//.test(name) ? folderAt(folder, name) : undefined;
  const line = path && readProjectFile(path);
  return line && folder && (isShell || /^#!.*\b(ba|z)?sh\b/.test(line)) ? [{ line, folder }] : [];
}

function launchedLines(step: Step): LaunchedLine[] {
  if (/^(npm|pnpm|yarn|bun)(\.cmd)?$/.test(step.program)) return packageScriptLines(step);
  return /^g?make$/.test(step.program) ? recipeLines(step) : scriptFileLines(step);
}

/** Replaces each launcher by what it would run: `npm test` is a test run only if its script starts a runner. */
function throughLaunchers(steps: Step[], budget = { lines: MAX_LAUNCHED_LINES }, depth = 0): Step[] {
  return steps.flatMap((step) => {
    const lines = depth < MAX_DEPTH && budget.lines > 0 && !runnerOf(step) ? launchedLines(step) : [];
    budget.lines -= lines.length;
    if (lines.length === 0 || budget.lines < 0) return [step];
    return lines.flatMap(({ line, folder, isFailureIgnored }) => {
      const position = { ...step, folder, statusCounts: step.statusCounts && !isFailureIgnored };
      return throughLaunchers(stepsOf(line, position), budget, depth + 1);
    });
  });
}

/** Whether a summary in the output could be this step's, and not a runner's. */
function mayPrintSummary(step: Step): boolean {
  const { program, isPiped, isRedirected, input } = step;
  const args = argumentsOf(step);
  if (isRedirected || (program === 'sed' && args.some((arg) => /^(-i|--in-place)/.test(arg)))) return false;
  const namesFile = /^(cat|tail)$/.test(program) && args.some((arg) => !/^[-+\d]/.test(arg));
  if (PRINTS_FILES.test(program)) return !isPiped || namesFile;
  return !/^(git|gh)$/.test(program) && LIKE_SUMMARY.test([...args, input?.text].join(' '));
}

const runsOwnCode = ({ program }: Step) => !PLAIN_PROGRAM.test(program) && !PRINTS_FILES.test(program);

function effectOf(later: Step[]): TestPlan['followedBy'] {
  const swaps = (step: Step) =>
    step.program === 'git' && argumentsOf(step).some((arg) => SWAPS_FILES.test(arg));
  const edits = (step: Step) =>
    !step.isPiped &&
    (step.isRedirected || runsOwnCode(step) || EDITS_FILES.test(step.program) || step.program === 'sed');
  return later.some(swaps) ? 'checkout' : later.some(edits) ? 'edits' : undefined;
}

/** Undefined if the line starts no known runner, or if its output cannot be put down to one. */
export function planTestRun(line: Step[]): TestPlan | undefined {
  const runs: TestPlan['runs'] = [];
  const others: Step[] = [];
  const steps = throughLaunchers(line);
  for (const step of steps) {
    const runner = runnerOf(step);
    if (runner) runs.push({ runner, statusCounts: step.statusCounts, isOptional: step.isOptional });
    else others.push(step);
  }
  if (runs.length === 0 || others.some(mayPrintSummary)) return undefined;
  const started = steps.filter((step) => runnerOf(step));
  // With its output sent to a file, a summary may well be another program's.
  if (started.some(({ isRedirected }) => isRedirected) && others.some(runsOwnCode)) return undefined;
  const after = (index: number) => steps.slice(index + 1).filter((step) => others.includes(step));
  const [first, last] = [steps.findIndex(runnerOf), steps.findLastIndex(runnerOf)];
  const empty = started.filter((step) => runnerOf(step) === 'node:test' && declaresNoTest(step));
  // Without --test, such a file is a plain script, and so is what it prints.
  if (empty.some((step) => !argumentsOf(step).includes('--test'))) return undefined;
  const filters = others.filter(({ isPiped, program }) => isPiped && !/^(tee|cat)$/.test(program));
  const shown =
    filters.length === 0 ? 'all' : filters.every((one) => one.program === 'tail') ? 'end' : 'parts';
  return {
    runs,
    shown,
    isOnlyTests: others.length === 0,
    hasLaterOutput: after(first).some((step) => runsOwnCode(step) && !step.isRedirected),
    hasOnlyEmptyFiles: empty.length === started.length,
    goRuns: started.filter((step) => runnerOf(step) === 'go test').map(goRunOf),
    followedBy: effectOf(after(last)),
  };
}
