import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { askingAgent } from '../fixtures/asking-agent';

const rules = [
  { tool: 'shell', command: 'mkdir *', decision: 'allow' },
  { command: 'shred *', decision: 'deny' },
  { path: 'private/**', decision: 'deny' },
];
let space, session;
beforeAll(async () => {
  space = await askingAgent({ approvals: { rules } });
  for (const name of ['a.txt', '.env', 'private/b.txt']) space.put(name, 'text\n');
  await space.sh('touch granted', 'session');
  session = (await space.records())[0].session_id;
});
afterAll(() => space.stop());

test.each([
  ['cat a.txt | wc -l', 'allow'],
  ['mkdir made', 'allow'],
  ['touch granted', 'allow'],
  ['cd private && cat *', 'deny'],
  ['cat .env', 'ask'],
  ['cp a.txt copy.txt', 'ask'],
  ['callkeeper accept --yes', 'ask'],
  ['sleep 100', 'refuse'],
])('explains %s as the host decides it: %s', async (command, expected) => {
  const explained = JSON.parse(
    (await space.cli(['explain', '--json', '--session', session, command])).stdout,
  );
  expect(explained.decision).toBe(expected);

  const { text, asked } = await space.sh(command, 'deny');
  const { decision } = (await space.records()).at(-1);
  expect(asked.length).toBe(expected === 'ask' ? 1 : 0);
  if (expected === 'refuse') return expect(text).toContain(explained.reason);
  if (expected !== 'ask') {
    const verdict = expected === 'allow' ? 'allowed' : 'denied';
    return expect([decision.verdict, decision.by, decision.rule]).toEqual([
      verdict,
      explained.by,
      explained.rule,
    ]);
  }
  expect(asked[0].message).toContain(explained.summary);
  // An elicitation cannot grant for the whole workspace.
  const choices = [
    'once',
    ...explained.offers.map(({ id }) => id).filter((id) => id !== 'workspace'),
    'deny',
  ];
  expect(asked[0].requestedSchema.properties.decision.enum).toEqual(choices);
});

test('says what each command reads and writes, from any folder, and runs nothing', async () => {
  const args = ['explain', '--workspace', space.folder, 'sort a.txt > sorted.txt; echo "\x1b[2J"'];
  const { stdout, status } = await space.cli(args, { cwd: space.root });
  expect(status).toBe(0);
  expect(stdout).toMatch(/^Asks\. .*\nRisk: .*Reads: a\.txt\n {2}Writes: sorted\.txt\n/s);
  expect(stdout).not.toContain('\x1b');
  expect(existsSync(join(space.folder, 'sorted.txt'))).toBe(false);
});
