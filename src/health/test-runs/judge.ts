import * as z from 'zod';
import type { Finding } from '../finding';
import { hasSureTest } from './go-skips';
import { testPlanSchema, type TestPlan } from './plan';
import type { Runner } from './runners';
import { sumOf, SUMMARY_READERS, type Summary } from './summaries';

export const testResultSchema = z.object({
  /** `unclear` if no test ran, or if a failure may have gone unseen. */
  verdict: z.enum(['passed', 'failed', 'unclear']),
  passed: z.number(),
  failed: z.number(),
  skipped: z.number(),
  /** The command went on to change files, so these may not be the ones that it tested. */
  followed_by: testPlanSchema.shape.followedBy,
});

/** What a call's test runners said. */
export type TestResult = z.infer<typeof testResultSchema>;

export interface TestOutput {
  /** Without colour codes. */
  text: string;
  /** Its beginning is missing. */
  isCut: boolean;
  /** Undefined where the agent that ran the command reports none. */
  status: number | undefined;
}

/** No summary is this long, and patterns stay fast on what is left. */
const LONGEST_LINE = 400;
/** The source of this many is read, at most, in search of a test that cannot have skipped. */
const MOST_GO_PACKAGES = 50;
/** npm prints this before each script. */
const SCRIPT_BANNER = /^> (\S+@\S+ )?[\w:.-]+$/;
/** A runner or its launcher failed in a way that no summary counts. */
const OTHER_FAILURE = new RegExp(
  `^(${[
    'npm (error|ERR!) ',
    ' ?ELIFECYCLE',
    'error Command failed',
    'g?make(\\[\\d+\\])?: (\\*\\*\\* |\\[.*Error \\d)',
    'error: ((doc)?test failed|\\d+ targets? failed|could not compile)',
    '(Jest: .*threshold|ERROR: Coverage|FAIL Required test coverage)',
    '!+ .*(Interrupt|Exit)',
    'not ok \\d+ (?!.*# TODO)',
  ].join('|')})`,
);

interface Reading {
  own: Summary[];
  /** A run may have failed without its summary showing here. */
  isPartial: boolean;
  /** There are more summaries than runs, and the last may be another program's. */
  isAmbiguous?: boolean;
}

const isGreen = ({ passed, failed }: Summary) => passed > 0 && failed === 0;

/** Tells a runner's own summaries from those that its tests printed. Its own is the last thing in its run. */
function readRunner(runner: Runner, plan: TestPlan, lines: string[], output: TestOutput): Reading {
  const runs = plan.runs.filter((run) => run.runner === runner);
  const found = SUMMARY_READERS[runner](lines);
  const hasSucceeded = output.status === 0 && runs.every(({ statusCounts }) => statusCounts);
  const passing = found.filter(({ failed }) => failed === 0);

  if (runner === 'go test' || runner === 'cargo test') {
    const mayHideRun = output.isCut || plan.shown !== 'all' || found[0]?.hasNestedFailures === true;
    return {
      own: found,
      isPartial: !hasSucceeded && (found.length === 0 || (runs.length > 1 && mayHideRun)),
    };
  }
  if (plan.hasLaterOutput && found.length > runs.length && passing.length > 0 && !found.every(isGreen))
    return { own: passing.slice(-1), isPartial: false, isAmbiguous: true };
  if (hasSucceeded && passing.length > 0) return { own: passing.slice(-runs.length), isPartial: false };
  if (found.length <= runs.length)
    return { own: found, isPartial: !hasSucceeded && found.length < runs.length };

  const endsScript = ({ line }: Summary, at: number) =>
    at === found.length - 1 ||
    lines.slice(line, found[at + 1]?.line).some((text) => SCRIPT_BANNER.test(text));
  const lastOfEach = found.filter(endsScript);
  if (lastOfEach.length === runs.length) return { own: lastOfEach, isPartial: false };
  return { own: found.slice(-1), isPartial: runs.length > 1 && passing.length < found.length };
}

function whyUnclear(plan: TestPlan, lines: string[], { status, isCut }: TestOutput, readings: Reading[]) {
  const hasSucceeded = status === 0 && plan.runs.every(({ statusCounts }) => statusCounts);
  if (status || (!hasSucceeded && lines.some((text) => OTHER_FAILURE.test(text))))
    return 'an error was reported beside the tests';
  if (plan.runs.some(({ isOptional }) => isOptional)) return 'the command may have skipped its tests';
  if (readings.some(({ isAmbiguous }) => isAmbiguous)) return 'its output holds summaries that disagree';
  if (plan.hasOnlyEmptyFiles && (plan.shown !== 'all' || isCut)) return 'its test files declare no test';
  const mayHideFailure =
    plan.shown === 'parts' || readings.some(({ own }) => own.some((summary) => summary.mayHideFailure));
  if (readings.some(({ isPartial }) => isPartial) || (mayHideFailure && !hasSucceeded))
    return "part of the tests' output was left out";
  return undefined;
}

/** Judges a test run by its runners' own summaries. */
export function judgeTestRun(plan: TestPlan, output: TestOutput): { finding: Finding; tests?: TestResult } {
  const lines = output.text.split('\n').map((text) => text.slice(0, LONGEST_LINE).trimEnd());
  const runners = [...new Set(plan.runs.map(({ runner }) => runner))];
  const readings = runners.map((runner) => readRunner(runner, plan, lines, output));
  const own = readings.flatMap((reading) => reading.own);
  const counts = sumOf(own);
  const judged = (verdict: TestResult['verdict'] | undefined, finding: Finding) => ({
    finding: { ...finding, lookedAt: `the summary of ${runners.join(' and ')}` },
    tests: verdict && { verdict, ...counts, ...(plan.followedBy && { followed_by: plan.followedBy }) },
  });

  if (counts.failed > 0) return judged('failed', { fault: `its test summary shows ${counts.failed} failed` });
  if (own.length === 0) {
    const verdict = output.status && plan.isOnlyTests ? 'failed' : undefined;
    return judged(verdict, { doubt: 'its output holds no test summary' });
  }
  const doubt =
    whyUnclear(plan, lines, output, readings) ?? (counts.passed === 0 ? 'no test ran' : undefined);
  if (doubt) return judged('unclear', { doubt });
  if (own.some(({ passes, passed }) => !passes && passed > 0)) return judged('passed', {});
  const passes = own.flatMap((summary) => summary.passes ?? []);
  const sure = passes
    .toSorted((a, b) => Number(a.isCached) - Number(b.isCached))
    .slice(0, MOST_GO_PACKAGES)
    .find(({ name }) => name === undefined || plan.goRuns?.some((run) => hasSureTest(run, name)));
  if (!sure) return judged('unclear', { doubt: 'every test may have skipped, which Go shows only with -v' });
  // The tests do pass on these files, but this call did not run them.
  return judged(
    'passed',
    sure.isCached ? { doubt: 'every result came from the cache of an earlier run' } : {},
  );
}
