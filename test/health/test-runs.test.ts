import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { startOfLine, stepsOf } from '../../src/health/builtin/steps';
import { judgeTestRun } from '../../src/health/test-runs/judge';
import { planTestRun } from '../../src/health/test-runs/plan';
import { cleanText } from '../../src/text/clean-text';
import { RUNNERS } from '../fixtures/test-runs.mjs';
import { scratch } from '../fixtures/workspace';

const workspace = scratch();
afterAll(workspace.remove);

let projects = 0;
function planIn(files, command) {
  const root = join(workspace.folder, String(projects++));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
  return planTestRun(stepsOf(command, startOfLine(root)));
}

function judge(plan, output, status, isCut = false) {
  if (!plan) return { verdict: 'neither' };
  const { finding, tests } = judgeTestRun(plan, { text: cleanText(output), isCut, status });
  if (status) return { verdict: tests?.verdict, tests };
  return { verdict: finding.fault ? 'red' : finding.doubt ? 'neither' : 'green', tests };
}

const samplesOf = (runner) =>
  JSON.parse(readFileSync(`test/fixtures/samples/test-runs/${runner}.json`, 'utf8'));

describe.each(Object.keys(RUNNERS))('the real output of %s', (runner) => {
  const { projects, runs } = RUNNERS[runner];
  const samples = samplesOf(runner);
  const cases = runs.map(([project, command, expected, passed, failed]) => {
    const plan = planIn(projects[project], command);
    return { project, command, expected, passed, failed, plan, ...samples[`${project}: ${command}`] };
  });

  test('is judged as its project was built, with its counts', () => {
    const wrong = cases.flatMap(({ project, command, expected, passed, failed, plan, output, status }) => {
      const { verdict, tests } = judge(plan, output, status);
      const isRight = expected === 'not green' ? verdict !== 'green' : verdict === expected;
      const isCounted = passed === undefined || (tests?.passed === passed && tests.failed === failed);
      return isRight && isCounted ? [] : `${project}: ${command}: ${verdict} ${JSON.stringify(tests)}`;
    });
    expect(wrong).toEqual([]);
  });

  test('is never red for a passing run, nor green for a failing one, wherever its start is cut, and with no status', () => {
    const wrong = cases.flatMap(({ project, command, expected, plan, output, status }) => {
      const forbidden = { green: 'red', red: 'green', failed: 'green' }[expected];
      const lines = output.split('\n');
      const fails = (_, from) =>
        [status, undefined].some(
          (known) => judge(plan, lines.slice(from).join('\r\n'), known, from > 0).verdict === forbidden,
        );
      return forbidden && lines.some(fails)
        ? `${project}: ${command}: from line ${lines.findIndex(fails)}`
        : [];
    });
    expect(wrong).toEqual([]);
  });
});

const scripts = (entries) => ({ 'package.json': JSON.stringify({ scripts: entries }) });
const runnersOf = (command, files = {}) => planIn(files, command)?.runs.map(({ runner }) => runner);

test.each([
  ['npx --yes vitest@3 run', 'Vitest'],
  ['CI=1 timeout 60 ./node_modules/.bin/jest', 'Jest'],
  ['node --experimental-vm-modules node_modules/jest/bin/jest.js', 'Jest'],
  ['npx c8 mocha', 'Mocha'],
  ['uv run python3 -m coverage run -m pytest', 'pytest'],
  ['.venv/bin/pytest', 'pytest'],
  ['bin/jest', 'Jest', { 'bin/jest': '#!/bin/sh\nnpx jest' }],
  ['cargo +nightly test', 'cargo test'],
  ['bash -lc "go test ./..."; echo "exit: $?"', 'go test'],
  ['cat > a.test.js <<E\n// 1 passed\nE\nsed -i s/a/b/ a.js && node --test', 'node:test'],
  ['npm run -s check', 'Jest', scripts({ check: 'tsc && npm t', test: 'jest' })],
  ['cd app && yarn test', 'Jest', { 'app/package.json': '\uFEFF{"scripts":{"test":"jest"}}\r\n' }],
  ['pnpm vitest run', 'Vitest', scripts({})],
  [
    'make -j 4 -C app check',
    'pytest',
    { 'app/Makefile': 'PY ?= python\r\ncheck: unit\r\nunit:\r\n\t$(PY) -m pytest' },
  ],
  ['./test.sh', 'pytest', { 'test.sh': '#!/usr/bin/env bash\nset -e\npytest "$@"' }],
])('%j runs %s', (command, runner, files) => {
  expect(runnersOf(command, files)).toEqual([runner]);
});

test.each([
  ['echo "Tests: 3 passed, 3 total"'],
  ['cat jest.log'],
  ['grep -r pytest .'],
  ['jest > log; cat old.log'],
  ['jest --version; echo ok'],
  ['pytest >/dev/null; echo "3 passed in 0.1s"'],
  ['node jest.js'],
  ['bin/jest', { 'bin/jest': '#!/usr/bin/env node' }],
  ['node a.test.js', { 'a.test.js': 'console.log("# pass 1")' }],
  ['jest >/dev/null 2>&1; node report.js'],
  ['ssh build pytest'],
  ['npm test', scripts({ test: 'echo "  3 passing (1ms)"' })],
  ['npm test', scripts({ test: 'npm test' })],
  ['npm test', { 'package.json': '{' }],
  ['npm test -- --help', scripts({ test: 'jest' })],
  ['make test', { Makefile: 'A = $(A)$(A)\ntest: test\n\tcat last-run.txt $(A)\nreal:\n\tpytest' }],
  ['make -n test', { Makefile: 'test:\n\tpytest' }],
])('%j is no test run', (command, files) => {
  expect(runnersOf(command, files)).toBeUndefined();
});

const nodeSummary = (pass, fail = 0) =>
  `# suites 0\n# pass ${pass}\n# fail ${fail}\n# cancelled 0\n# skipped 0\n# todo 0\n`;

test.each(['', 'test/a.js', 'test', 'test/*.js', '"**/a.js"'])(
  'node --test %s | tail is green only if a file declares a test',
  (operand) => {
    const verdicts = ['// to do', "it('adds', () => {})"].map((text) => {
      const plan = planIn({ 'test/a.js': text, 'app.js': '' }, `node --test ${operand} | tail`);
      return judge(plan, nodeSummary(1), 0).verdict;
    });
    expect(verdicts).toEqual(['neither', 'green']);
  },
);

test.each([
  ['node --test && node report.js', nodeSummary(0) + nodeSummary(3), 'neither'],
  ['node --test; node report.js', nodeSummary(1, 1) + nodeSummary(3), 'neither'],
  ['node --test; node report.js', nodeSummary(1, 1), 'red'],
  ['node --test && eslint', nodeSummary(3), 'green'],
])("a later program's summary does not pass for the runner's in %j", (command, output, verdict) => {
  expect(judge(planIn({}, command), output, 0).verdict).toBe(verdict);
});
