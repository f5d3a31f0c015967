import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { cardText } from '../../src/approvals/card';
import { explainDecision } from '../../src/approvals/explain';
import { visibleText } from '../../src/text/visible-text';
import { approvalsWith } from '../fixtures/approvals';

afterEach(() => vi.useRealTimers());

test('questions wait in order, and only the first answer to each counts', async () => {
  const { approvals, shown, shell, ask } = approvalsWith();
  const counts = [];
  approvals.on('change', () => counts.push(approvals.waiting().length));
  const [first, second, third] = ['a', 'b', 'c'].map((line) => ask(shell(line)));
  expect(shown.map(({ card }) => card.target)).toEqual(['a', 'b', 'c']);

  second.question.answer({ choice: 'deny', reason: ' Use make. ' });
  second.question.answer({ choice: 'workspace' });
  expect(approvals.waiting()).toEqual([first.question, third.question]);
  expect([second.question.closed.aborted, third.question.closed.aborted]).toEqual([true, false]);
  expect(approvals.grants.list()).toEqual([]);
  expect(counts).toEqual([1, 2, 3, 2]);
  expect(explainDecision(await second.decision, 'shell')).toContain(
    'the user denied it. Their reason: Use make.\n',
  );

  first.question.answer({ choice: 'dismiss' });
  expect(explainDecision(await first.decision, 'shell')).toContain('dismissed');
});

test('a question expires at its deadline, and leaves no timer', async () => {
  vi.useFakeTimers();
  const { approvals, shell, ask } = approvalsWith({ timeoutSeconds: 12 });
  const { decision, expiresAt } = ask(shell('a'));
  expect(expiresAt).toBe(Date.now() + 12_000);
  vi.advanceTimersByTime(11_999);
  expect(approvals.waiting()).toHaveLength(1);
  vi.advanceTimersByTime(1);
  expect(explainDecision(await decision, 'shell')).toContain('expired');
  expect(vi.getTimerCount()).toBe(0);
});

test('the deadline is wall-clock: after a sleep, a late answer approves nothing', async () => {
  vi.useFakeTimers();
  const { approvals, shell, ask } = approvalsWith();
  const [answered, left] = [ask(shell('a')), ask(shell('b'))];
  vi.setSystemTime(Date.now() + 3_600_000);
  answered.question.answer({ choice: 'workspace' });
  vi.advanceTimersByTime(5000);
  expect([(await answered.decision).verdict, (await left.decision).verdict]).toEqual(['expired', 'expired']);
  expect(approvals.grants.list()).toEqual([]);
});

test("an agent's cancel withdraws its question, and closing withdraws the rest", async () => {
  const { approvals, shell, ask } = approvalsWith();
  const cancel = new AbortController();
  const [cancelled, other] = [ask(shell('a'), cancel.signal), ask(shell('b'))];
  cancel.abort();
  expect(await cancelled.decision).toEqual({ verdict: 'withdrawn', by: 'agent', target: 'a' });
  expect(ask(shell('c'), cancel.signal).question).toBeUndefined();
  approvals.close();
  expect(await other.decision).toMatchObject({ verdict: 'withdrawn', by: 'host' });
  expect(ask(shell('d')).question).toBeUndefined();
});

test('the queue takes its limit and refuses one more', async () => {
  const { approvals, shell, ask } = approvalsWith();
  for (let n = 0; n < 50; n++) ask(shell(`a ${n}`));
  expect(approvals.waiting()).toHaveLength(50);
  expect(await ask(shell('b')).decision).toMatchObject({
    verdict: 'denied',
    by: 'host',
    reason: expect.stringContaining('limits.approvalsWaiting'),
  });
});

test.each([
  ['nobody to ask', { reachable: () => false }],
  ['could not be shown', { reachable: () => true, show: () => JSON.parse('') }],
])('the host refuses when it cannot ask: %s', async (reason, asker) => {
  const { approvals, shell, ask } = approvalsWith({}, { asker });
  const decision = await ask(shell('a')).decision;
  expect(decision).toMatchObject({ verdict: 'denied', by: 'host' });
  expect(explainDecision(decision, 'shell')).toContain(reason);
  expect(approvals.waiting()).toEqual([]);
});

test('with nobody to ask, an allow rule is suggested only where one would help', async () => {
  const { shell, file, ask } = approvalsWith({}, { asker: { reachable: () => false } });
  const advice = async (call) => explainDecision(await ask(call).decision, call.tool.name);
  expect(await advice(shell('a'))).toContain('allow rule');
  expect(await advice(file('write', '.vscode/callkeeper.json', 'guarded'))).not.toContain('allow rule');
});

test('a deny rule written while a question waits beats the answer', async () => {
  const { shell, ask, configure } = approvalsWith();
  const { question, decision } = ask(shell('a'));
  configure({ rules: [{ command: 'a', decision: 'deny' }] });
  question.answer({ choice: 'once' });
  expect(explainDecision(await decision, 'shell')).toContain('deny command "a"');
});

test('a grant answers the waiting questions that it covers, and no others', async () => {
  const { approvals, helper, ask, answer } = approvalsWith();
  const covered = ask(helper('a__b'));
  const others = [
    helper('a__c'),
    helper('a__b', { session: { id: 'second' } }),
    helper('a__b', { warning: 'Again.' }),
  ];
  const left = others.map((call) => ask(call).question);
  await answer(helper('a__b'), 'session');
  expect(await covered.decision).toMatchObject({ verdict: 'allowed', by: 'grant' });
  expect(approvals.waiting()).toEqual(left);
});

test('the card is frozen, whole, and shows hidden characters', () => {
  const { helper, ask } = approvalsWith();
  const args = { text: `${'x'.repeat(100_000)}\u202eend` };
  const definition = { annotations: { destructiveHint: true } };
  const { card } = ask(
    helper('a__b', { args, definition, session: { agent: 'A\nTarget: ls\u001b[2J' } }),
  ).question;
  args.text = 'changed';
  expect(Object.isFrozen(card)).toBe(true);
  expect(card).toMatchObject({
    agent: 'A⟨LF⟩Target: ls⟨ESC⟩[2J',
    tool: 'a__b',
    risk: 'Claims to be destructive',
  });
  expect(card.arguments).toContain(`${'x'.repeat(100_000)}⟨U+202E⟩end`);
  expect(cardText(card).match(/^Target:/gm)).toHaveLength(1);
});

test('the first lines of a card give the command and its risk, however long the command is', () => {
  const { shell, ask } = approvalsWith();
  const start = (line) => cardText(ask(shell(line)).question.card).split('\n', 2);
  const [command, risk] = start('git push --force origin main');
  expect([command, risk]).toEqual([
    'Run: git push --force origin main',
    expect.stringMatching(/^Risk: .*history/),
  ]);
  const long = start(`echo ${'a '.repeat(500)}\ngit push --force origin main`);
  expect(long).toEqual([expect.stringMatching(/^Run \(\d+ more characters.{50,140}…$/), risk]);
});

test('visible text keeps what can be seen and names what cannot', () => {
  expect(visibleText('café 日本 🙂')).toBe('café 日本 🙂');
  expect(visibleText('a\u200b\u00a0\u{e0041}\ud800\u009b')).toBe(
    'a⟨U+200B⟩⟨U+00A0⟩⟨U+E0041⟩⟨U+D800⟩⟨U+009B⟩',
  );
  expect(visibleText('a\r\n\tb', { multiline: true })).toBe('a⟨CR⟩\n\tb');
  fc.assert(
    fc.property(fc.string({ unit: 'binary' }), (text) => {
      const shown = visibleText(text);
      expect(shown).not.toMatch(/[\p{Cc}\p{Cf}\p{Bidi_Control}]/u);
      expect(visibleText(shown)).toBe(shown);
    }),
  );
});
