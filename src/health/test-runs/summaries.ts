import type { Runner } from './runners';

export interface Counts {
  passed: number;
  failed: number;
  /** Also tests that are still to do, and failures that were expected. */
  skipped: number;
}

export interface GoPass {
  /** Its import path, if none of its tests was shown. */
  name?: string;
  /** Go kept the result from an earlier run. */
  isCached: boolean;
}

export interface Summary extends Counts {
  /** The number of the line at which it was found. */
  line: number;
  /** For Go, each package that counts as passed. */
  passes?: GoPass[];
  /** Failures were printed that were taken for a passing test's own output. */
  hasNestedFailures?: boolean;
  /** A failure that its counts leave out may be missing from the output. */
  mayHideFailure?: boolean;
}

type Reader = (lines: string[]) => Summary[];

/** Adds up the numbers before some words, as in "2 failed, 1 error". */
function countOf(text: string, words: string): number {
  const found = [...text.matchAll(new RegExp(`(?<!\\d)(\\d+) (?:${words})\\b`, 'g'))];
  return found.reduce((sum, [, count]) => sum + Number(count), 0);
}

export function sumOf(all: readonly Counts[]): Counts {
  const total = (field: keyof Counts) => all.reduce((sum, counts) => sum + counts[field], 0);
  return { passed: total('passed'), failed: total('failed'), skipped: total('skipped') };
}

/** Reads a summary at each line that `start` matches, from that line and the few after it. */
function blocks(start: RegExp, read: (block: string) => Counts | undefined): Reader {
  return (lines) =>
    lines.flatMap((text, line) => {
      const counts = start.test(text) ? read(lines.slice(line, line + 6).join('\n')) : undefined;
      return counts ? { ...counts, line } : [];
    });
}

const nodeBlocks = blocks(/^[#ℹ] pass \d+$/, (block) => {
  const pattern =
    /^. pass (\d+)\n. fail (\d+)(?:\n. cancelled (\d+))?(?:\n. skipped (\d+))?(?:\n. todo (\d+))?/;
  const found = pattern.exec(block);
  const count = (group: number) => Number(found?.[group] ?? 0);
  return found ? { passed: count(1), failed: count(2) + count(3), skipped: count(4) + count(5) } : undefined;
});

/** Node counts a file that has no tests as one test that passed, under the file's name. */
const PASSED_FILE =
  /^(?:ok \d+ -|✔) (?:(?:\/|[A-Z]:\\).*|\S*(?:test|spec)\S*)\.[cm]?[jt]s(?: \([\d.]+ms\))?$/;

/** Node's counts leave out a suite whose own code or `after` hook throws. `block` begins at the count of passes. */
function failedSuites(above: string[], block: string[]): Partial<Summary> {
  // The count of suites may have been cut off.
  if (above.length > 0 && !/^[#ℹ] suites [1-9]/.test(above.at(-1) ?? '')) return {};
  if (block[0]?.startsWith('ℹ')) {
    if (!block.includes('✖ failing tests:')) return {};
    // That list also has the tests that are still to do.
    return block.includes('ℹ todo 0') ? { failed: 1 } : { mayHideFailure: true };
  }
  const isFailed = (text: string, at: number) =>
    /^not ok \d+ (?!.*# TODO)/.test(text) && above.slice(at, at + 5).includes("  type: 'suite'");
  const failed = above.filter(isFailed).length;
  return { failed, mayHideFailure: !above.some((text) => /^(not )?ok 1 /.test(text)) };
}

const node: Reader = (lines) =>
  nodeBlocks(lines).map((summary, at, all) => {
    const above = lines.slice(all[at - 1]?.line ?? 0, summary.line);
    const passed = Math.max(0, summary.passed - above.filter((text) => PASSED_FILE.test(text)).length);
    const suites = summary.failed === 0 && failedSuites(above, lines.slice(summary.line, summary.line + 8));
    return { ...summary, passed, ...suites };
  });

/** Vitest and Jest count files and then tests. A file that cannot be loaded fails with no test failing. */
function filesThenTests(block: string): Counts | undefined {
  const [files = '', tests = '', next = ''] = block.split('\n');
  if (!/^ *Tests:? /.test(tests)) return undefined;
  const errors = /^ +Errors /.test(next) ? countOf(next, 'errors?') : 0;
  return {
    passed: countOf(tests, 'passed'),
    failed: countOf(tests, 'failed') || countOf(files, 'failed') || errors,
    skipped: countOf(tests, 'skipped|todo|expected fail'),
  };
}

const mocha = blocks(/^ {2}\d+ passing \(\d+\w+\)$/, (block) => {
  const [own = ''] = /^.*(\n {2}\d+ pending)?(\n {2}\d+ failing)?/.exec(block) ?? [];
  return {
    passed: countOf(own, 'passing'),
    failed: countOf(own, 'failing'),
    skipped: countOf(own, 'pending'),
  };
});

const pytest = blocks(
  /^(=+ )?(no tests ran|\d+ [a-z ]+(, \d+ [a-z ]+)*) in [\d.]+s( \(.*\))?( =+)?$/,
  (block) => {
    const [own = ''] = block.split('\n', 1);
    return {
      passed: countOf(own, 'passed|xpassed'),
      failed: countOf(own, 'failed|errors?'),
      skipped: countOf(own, 'skipped|xfailed'),
    };
  },
);

/** Go passes a test whose subtests all skipped. Their results follow its own, indented by their depth. */
function skipsAllSubtests(lines: string[], at: number): boolean {
  const depthAt = (line: number) => /^( +)--- (PASS|SKIP): /.exec(lines[line] ?? '')?.[1]?.length ?? 0;
  for (let line = at + 1; depthAt(line) > 0; line++)
    if (depthAt(line + 1) <= depthAt(line) && lines[line]?.includes('--- PASS: ')) return false;
  return depthAt(at + 1) > 0;
}

/** Go has a line for each package, and for each test only with -v. A package counts as one where it has none. */
const go: Reader = (lines) => {
  const packages: Counts[] = [];
  const passes: GoPass[] = [];
  let tests: string[] = [];
  let endsInFailure = false;
  for (const [at, text] of lines.entries()) {
    const [, test] = /^--- (PASS|FAIL|SKIP): /.exec(text) ?? [];
    if (test) tests.push(test === 'PASS' && skipsAllSubtests(lines, at) ? 'SKIP' : test);
    if (text === 'testing: warning: no tests to run') tests.push('NONE');
    if (text === 'FAIL') endsInFailure = true;
    const [, verdict, name = ''] = /^(ok {2}|FAIL)\t(\S+)[\t ]/.exec(text) ?? [];
    if (!verdict) continue;
    const count = (word: string) => tests.filter((one) => one === word).length;
    endsInFailure = verdict === 'FAIL';
    const isUncounted = !endsInFailure && tests.length === 0 && !text.includes('[no tests to run]');
    const passed = isUncounted ? 1 : count('PASS');
    const failed = endsInFailure ? count('FAIL') || 1 : 0;
    packages.push({ passed, failed, skipped: count('SKIP') });
    if (passed > 0)
      passes.push({ name: isUncounted ? name : undefined, isCached: text.includes('\t(cached)') });
    tests = [];
  }
  if (packages.length === 0) return [];
  // A run with any failure ends in FAIL, also when the package that failed has been cut off.
  const counts = sumOf(packages);
  const failed = endsInFailure ? counts.failed || 1 : 0;
  return [{ ...counts, failed, line: 0, passes, hasNestedFailures: counts.failed > failed }];
};

/** Cargo has a result for each test binary. One that starts inside another, or before its result, is nested. */
const cargo: Reader = (lines) => {
  const marks = lines.filter((text) => /^(running \d+ tests?$|test result: (ok|FAILED)\. )/.test(text));
  const isResult = (text = '') => text.startsWith('test result');
  const own: Counts[] = [];
  let depth = 0;
  let hasNestedFailures = false;
  for (const [at, text] of marks.entries()) {
    depth = isResult(text) ? Math.max(0, depth - 1) : depth + 1;
    if (!isResult(text)) continue;
    const failed = countOf(text, 'failed');
    if (at < marks.length - 1 && (depth > 0 || isResult(marks[at + 1]))) hasNestedFailures ||= failed > 0;
    else own.push({ passed: countOf(text, 'passed'), failed, skipped: countOf(text, 'ignored') });
  }
  // A binary that aborts prints no result.
  const mayHideFailure = !isResult(marks.at(-1));
  return own.length > 0 ? [{ ...sumOf(own), line: 0, hasNestedFailures, mayHideFailure }] : [];
};

/** Finds each runner's summaries in its output. Go's and Cargo's many lines are added up into one. */
export const SUMMARY_READERS: Record<Runner, Reader> = {
  'node:test': node,
  Vitest: blocks(/^ Test Files {2}\S/, filesThenTests),
  Jest: blocks(/^Test Suites: .*\d total$/, filesThenTests),
  Mocha: mocha,
  pytest,
  'go test': go,
  'cargo test': cargo,
};
