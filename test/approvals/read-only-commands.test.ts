import { expect, test } from 'vitest';
import { approvalsWith } from '../fixtures/approvals';

const READS = ['ls', 'cat src/a.ts | wc -l', 'cd src && head -n 3 *.ts', 'echo hi'];

test('a line that only reads inside the workspace runs unasked, and its record says why', () => {
  const { approvals, shell, put, allBut } = approvalsWith();
  put('src/a.ts');
  expect(allBut('allowed', READS)).toEqual([]);
  expect(allBut('asks', ['cat /etc/hosts', 'ls ..', 'ls > list', 'ls; touch a', 'find . -delete'])).toEqual(
    [],
  );
  expect(approvals.decideWithoutAsking(shell('ls'))).toMatchObject({
    by: 'builtin',
    rule: expect.stringContaining('only read inside the workspace'),
  });
});

test.each([
  [{ allowReadOnlyCommands: false }, 'asks'],
  [{ default: 'deny' }, 'denied'],
  [{ rules: [{ tool: 'shell', decision: 'ask' }] }, 'asks'],
  [{ rules: [{ tool: 'view', decision: 'deny' }] }, 'asks'],
])('under %j such a line %s', (config, expected) => {
  const { put, allBut } = approvalsWith(config);
  put('src/a.ts');
  expect(allBut(expected, READS)).toEqual([]);
});

test('it is no way around a path that is kept from view', () => {
  const { put, allBut } = approvalsWith({ rules: [{ tool: 'view', path: 'private/**', decision: 'deny' }] });
  put('private/a', 'b');
  expect(allBut('asks', ['cat private/a', 'cd private; cat *', 'grep -r text . | wc'])).toEqual([]);
  expect(allBut('allowed', ['cat b'])).toEqual([]);
});

test('its commands need no rule beside one that has one, unless they take it out of the workspace', () => {
  const { put, allBut } = approvalsWith({ rules: [{ command: 'npm test*', decision: 'allow' }] });
  put('app/a');
  expect(allBut('allowed', ['npm test 2>&1 | tail -5', 'cd app && npm test'])).toEqual([]);
  expect(allBut('asks', ['cd .. && npm test', 'cd $A && npm test', 'ls; npm test > log'])).toEqual([]);
});

test.each([{ default: 'allow' }, { rules: [{ command: 'callkeeper *', decision: 'allow' }] }, {}])(
  "under %j, a command that gives the user's decision asks each time",
  (config) => {
    const { shell, ask, allBut } = approvalsWith(config);
    const lines = ['callkeeper accept --yes', 'sh -c "callkeeper reconcile a1 --did-not-happen"'];
    expect(allBut('asks', lines, { session: { asksItself: true } })).toEqual([]);
    const { card, choices } = ask(shell(lines[0])).question;
    expect(card.risk).toMatch(/config/);
    expect(choices.map(({ id }) => id)).toEqual(['once', 'deny']);
  },
);
