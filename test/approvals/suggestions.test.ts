import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { suggestRules } from '../../src/approvals/suggestions/suggest';
import { configSchema } from '../../src/config/schema/config';
import { askingAgent } from '../fixtures/asking-agent';
import { scratch } from '../fixtures/workspace';

const record = (name, more, verdict = 'allowed') => ({
  ...{ call_id: 'id', name, tool: name, helper: null, files: [], times: { received: 0 } },
  ...{ decision: { verdict, by: 'user', target: '' }, ...more },
});
const shell = (command, verdict?) => record('shell', { arguments: { command } }, verdict);
const tool = (name, read_only, verdict?) =>
  record(`h__${name}`, { helper: 'h', tool: name, read_only }, verdict);
const thrice = (...records) => [...records, ...records, ...records];

async function suggested(records, rules = []) {
  const { paths, env, remove } = scratch();
  onTestFinished(remove);
  const found = await suggestRules({
    paths,
    env,
    records,
    config: configSchema.parse({ approvals: { rules } }),
  });
  return found.map(({ name, calls }) => `${name} (${calls.length})`);
}

test('suggests what was allowed three times, with every line that the rule covers', async () => {
  const records = [
    ...['npm test', 'npm  test', 'npm test && ls', 'npm test', 'cargo build', 'cargo build'].map((line) =>
      shell(line),
    ),
    ...thrice(shell('npm run lint 2>&1 | tail -5'), tool('search', true)),
  ];
  expect(await suggested(records)).toEqual(['npm test (4)', 'npm run lint (3)', 'h__search (3)']);
});

test("an agent's own commands count as the shell's", async () => {
  const native = record('Bash', { native: true, native_kind: 'command', arguments: { command: 'npm test' } });
  expect(await suggested([native, native, shell('npm test')])).toEqual(['npm test (3)']);
});

test.each([
  'git push --force',
  'git reset --hard',
  'npm publish',
  'rm -r build',
  'rm a.txt',
  './deploy.sh',
  'npm test && git clean -fdx',
  'git push origin $branch',
  "npm test -- 'src/*'",
  'cat .env',
  'cat /etc/hostname',
  'callkeeper accept --yes',
])('never suggests a rule for %s', async (line) => {
  expect(await suggested(thrice(shell(line)))).toEqual([]);
});

test('never widens several commands into a wildcard', async () => {
  expect(await suggested(['a', 'b', 'c'].map((branch) => shell(`git push origin ${branch}`)))).toEqual([]);
});

test('never suggests a tool that may change things, or a command that was masked', async () => {
  const masked = { ...shell('npm test'), arguments_altered: true };
  expect(await suggested(thrice(tool('delete', false), masked))).toEqual([]);
});

test('never suggests what would cover a denied call, alone or with another suggestion', async () => {
  const records = thrice(shell('npm test'), shell('cargo build'), shell('go vet'), tool('search', true));
  const denials = [shell('ls; go vet', 'denied'), shell('npm test && cargo build', 'denied')];
  expect(await suggested([...records, ...denials, tool('search', true, 'denied')])).toEqual(['npm test (3)']);
});

test.each(['allow', 'ask', 'deny'])('leaves out what a rule already says to %s', async (decision) => {
  expect(await suggested(thrice(shell('npm test')), [{ tool: 'shell', command: 'npm *', decision }])).toEqual(
    [],
  );
});

test('the CLI suggests from real history, and a rule that it adds holds at once', async () => {
  const space = await askingAgent();
  onTestFinished(() => space.stop());
  const create = (path, answer?) =>
    space.call('text_editor', { command: 'create', path, content: 'x' }, answer);
  for (const name of ['a', 'b', 'c']) {
    await create(`src/${name}.ts`);
    await create(`docs/${name}.md`);
  }
  await create('docs/denied.md', 'deny');

  const lines = (await space.cli(['suggest-rules', '--json'])).stdout.trim().split('\n').map(JSON.parse);
  const edits = lines.find(({ name }) => name === 'text_editor src/**');
  const covered = (await space.records()).filter(({ target }) => target.includes('src'));
  expect(edits.calls.map(({ call_id }) => call_id).sort()).toEqual(
    covered.map(({ call_id }) => call_id).sort(),
  );
  expect(JSON.stringify(lines)).not.toContain('docs');

  expect(await space.cli(['suggest-rules', '--add', 'git push --force'])).toMatchObject({ status: 1 });
  expect((await space.cli(['suggest-rules', '--add', edits.name])).stdout).toMatch(/^\+.*"src\/\*\*"/m);
  const written = JSON.parse(readFileSync(join(space.folder, '.vscode/callkeeper.json'), 'utf8'));
  expect(written.approvals.rules).toEqual([{ tool: 'text_editor', path: 'src/**', decision: 'allow' }]);
  await expect.poll(async () => (await create('src/d.ts', 'deny')).asked).toEqual([]);
});
