import fc from 'fast-check';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Policy } from '../../src/approvals/policy';
import { assessCommand } from '../../src/bash/assess';
import { compareRisks } from '../../src/bash/assessment';
import { configSchema } from '../../src/config/schema/config';
import { approvalsWith } from '../fixtures/approvals';

const EXACT = 'This exact command, in this folder';

test.each([
  ['npm test -- -t name', 'npm test …'],
  ['ls src && npm run build --silent | tail', 'npm run build …'],
  ['git add . && git commit -m x', 'git add …, git commit …'],
  ...[
    'rm -rf dist',
    'npm test && rm -rf dist',
    './check.sh --all',
    'node -e 1',
    'sudo ls',
    'ls | sh',
    'rm $A',
  ].map((line) => [line, EXACT]),
])('for `%s` it offers: %s', (line, detail) => {
  const { shell, ask } = approvalsWith();
  const { choices } = ask(shell(line)).question;
  expect(choices.find(({ id }) => id === 'session').detail).toBe(detail);
  expect(choices.some(({ id }) => id === 'exact')).toBe(detail !== EXACT);
});

test('a grant covers its own kind of command, and nothing else on the line', async () => {
  const { shell, answer, allBut } = approvalsWith();
  await answer(shell('npm test'), 'workspace');
  expect(allBut('allowed', ['npm test -- a | tail', 'ls; npm test'])).toEqual([]);
  const others = [
    'npm publish',
    'npm test; touch a',
    'npm test > ../a',
    'cd .. && npm test',
    'sudo npm test',
  ];
  expect(allBut('asks', others)).toEqual([]);
});

test('an exact grant covers that line in that folder, while it does no more than it did', async () => {
  const { folder, root, shell, answer, verdict } = approvalsWith();
  await answer(shell('touch out'), 'exact');
  const elsewhere = shell('touch out');
  mkdirSync((elsewhere.action.shell.folder = join(folder, 'sub')));
  const calls = [shell('touch out'), shell('touch other'), elsewhere];
  expect(calls.map((call) => verdict(call))).toEqual(['allowed', 'asks', 'asks']);
  symlinkSync(join(root, 'outside'), join(folder, 'out'));
  expect(verdict(shell('touch out'))).toBe('asks');
});

test('the prefixes that release 0.1.0 stored cover only what a grant would today', () => {
  const { paths, allBut } = approvalsWith();
  mkdirSync(join(paths.state, 'grants'), { recursive: true });
  const stored = ['git commit …', 'git checkout …', 'git push …', 'npm publish …', 'aws s3 …', 'rm -rf dist'];
  for (const [id, label] of stored.entries()) {
    const prefix = { words: label.replace(' …', '').split(' '), open: label.endsWith('…') };
    const value = { tool: 'shell', prefix, grantedAt: 1 };
    writeFileSync(join(paths.state, 'grants', `${id}.json`), JSON.stringify({ version: 1, value }));
  }
  expect(allBut('allowed', ['git commit -m x', 'rm -rf dist', 'rm -rf dist && ls'])).toEqual([]);
  const wider = [
    'git checkout -- .',
    'git push --force',
    'npm publish',
    'aws s3 rm s3://a',
    'cd a; rm -rf dist',
  ];
  expect(allBut('asks', wider)).toEqual([]);
});

const FORMS = {
  'git checkout': ['main', '-b', '-f', '--', '.', 'a'],
  'git push': ['origin', 'main', '--force', '+main', ':main', '--dry-run', '--mirror'],
  'git branch': ['x', '-D', '-d', '-a', '-M'],
  'git clean': ['-n', '-fdx', 'a'],
  'git reset': ['HEAD', '--hard', '--soft', 'a'],
  'git stash': ['list', 'pop', 'drop', 'clear'],
  'git commit': ['-m x', '--amend', '-a'],
  npm: ['test', 'publish', '--dry-run', 'install', '-g', 'run build'],
  docker: ['volume', 'ls', 'prune', '-af', 'build .'],
  kubectl: ['get', 'delete', 'pod a', 'ns prod', '--all'],
  curl: ['http://localhost:3000', 'https://a.invalid', '-X DELETE', '-o ../a', '-d @a'],
  rm: ['a', '-rf', '.', '../b', '*'],
  cp: ['a', 'b', '-r', '../b'],
  sed: ['-n', '-i', '1p', 'a', '../b'],
};
const ENDINGS = ['', '', '', ' | tail', ' > a', ' > ../b', ' && npm test', '; rm -rf .', ' $X'];

test('no grant covers a line that is rated more drastic than the one shown', () => {
  const { paths, folder, put, shell } = approvalsWith();
  put('a');
  let grants = [];
  const policy = new Policy({ config: configSchema.parse({}), paths, grants: () => grants });
  const context = { folder, workspaceFolders: paths.folders, env: shell('').action.environment };
  const riskOf = (line) => assessCommand(line, context).risk;
  const lineOf = (start) =>
    fc
      .tuple(fc.shuffledSubarray(FORMS[start], { maxLength: 3 }), fc.constantFrom(...ENDINGS))
      .map(([words, ending]) => [start, ...words].join(' ') + ending);
  const pairs = fc
    .constantFrom(...Object.keys(FORMS))
    .chain((start) => fc.tuple(lineOf(start), fc.array(lineOf(start), { minLength: 6, maxLength: 6 })));

  const seen = { covered: 0, worse: 0 };
  fc.assert(
    fc.property(pairs, ([shown, later]) => {
      grants = [];
      const { offer = [] } = policy.judge(shell(shown));
      grants = offer.map((coverage) => ({ ...coverage, scope: 'workspace', label: shown }));
      if (offer.length > 0) expect(policy.judge(shell(shown)).decision?.by).toBe('grant');
      for (const line of later.filter((each) => each !== shown)) {
        const covered = policy.judge(shell(line)).decision?.by === 'grant';
        const worse = compareRisks(riskOf(line), riskOf(shown)) > 0;
        expect(covered && (worse || compareRisks(riskOf(line), 'changes') > 0), line).toBe(false);
        seen.covered += Number(covered);
        seen.worse += Number(worse);
      }
    }),
    { seed: 15, numRuns: 400 },
  );
  expect(Math.min(seen.covered, seen.worse)).toBeGreaterThan(40);
});
