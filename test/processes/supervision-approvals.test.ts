import { setMaxListeners } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { withHeldClock } from '../fixtures/fake-clock';
import { ownHost } from '../fixtures/own-host';
import { census, FOUR_KINDS, fourKinds, gate, idlers, newTag } from '../fixtures/process-census';
import { ALLOW_ALL } from '../fixtures/served-host';
import { expectBounded, expectNothingLeft, flood, INVALID, PER_CALL, QUICK, TOTAL, wrapped } from './scenes';

// A served host with no terminal cannot ask, nor can its clock be held. So these run the host in this process.

async function stage(helpers, config = {}) {
  const tag = newTag();
  const own = await ownHost({ ...QUICK, mcpServers: helpers(tag), ...config });
  onTestFinished(own.stop);
  const path = (name) => join(own.folder, name);

  /** Ends the host, and returns the stored records of these replies. */
  async function aftermath(replies) {
    const { peakBytes } = own.host.processes.stderr;
    await own.host.close('stop');
    await expectNothingLeft(tag, own);
    const stored = await own.records();
    stored.forEach(expectBounded);
    return {
      peakBytes,
      records: replies.map(({ callId }) => stored.find(({ call_id }) => call_id === callId)),
    };
  }
  return { ...own, tag, path, aftermath, open: (name) => writeFileSync(path(name), '') };
}

test('an endless stderr flood under a deadline', async () => {
  // Each try of a poll moves a held clock a little, so this is more than a poll may last.
  const [seconds, shellTag] = [100, newTag()];
  const own = await stage((tag) => ({ h: wrapped(tag, flood(tag), { absoluteSeconds: seconds }) }), {
    ...ALLOW_ALL,
    jobs: { shellPromoteSeconds: 600, callPromoteSeconds: 600 },
    limits: { shellAbsoluteSeconds: seconds },
  });
  const { stderr } = own.host.processes;
  const [command, call] = await withHeldClock(async () => {
    const replies = Promise.all([
      own.call('shell', { command: `${fourKinds(shellTag)} ${flood(shellTag)}` }),
      own.call('h__slow_read', { until: 'never' }),
    ]);
    await expect.poll(() => stderr.retainedBytes).toBe(2 * PER_CALL);
    await expect.poll(() => idlers(shellTag)).toEqual([...FOUR_KINDS, 'yes']);
    vi.advanceTimersByTime(seconds * 1000);
    return replies;
  });
  expect(census(shellTag)).toEqual([]);
  expect([command.result.isError, call.result.isError]).toEqual([true, true]);
  expect(Buffer.byteLength(command.text)).toBeLessThan(30_000 + 500);
  expect(Buffer.byteLength(call.text)).toBeLessThan(4096 + 500);
  await expect.poll(() => stderr.retainedBytes).toBe(0);

  const { records, peakBytes } = await own.aftermath([command, call]);
  expect(records).toMatchObject([
    { outcome: 'forced_termination', exit_signal: 'SIGTERM', stream_end: 'eof' },
    { health: 'tool_failed', exit_status: null, stream_end: 'open' },
  ]);
  for (const record of records) {
    expect(record).toMatchObject({ stderr_bytes_retained: PER_CALL, stderr_truncated: true });
    expect(record.stderr).toContain('helper-diagnostic\n');
  }
  expect(peakBytes).toBe(2 * PER_CALL);
});

test('stderr before approval is no part of the call, and nothing is dispatched for it', async () => {
  const own = await stage((tag) => ({ h: wrapped(tag, `${INVALID.command}; touch flooded`) }));
  await expect.poll(() => existsSync(own.path('flooded'))).toBe(true);
  const replies = [];
  for (const [name, args] of [
    ['h__append', { file: own.path('ran') }],
    ['shell', { command: `touch ran; ${flood(own.tag)}` }],
  ]) {
    const reply = own.agent().call(name, args);
    (await own.question()).answer({ choice: 'deny' });
    replies.push(await reply);
  }

  const { records, peakBytes } = await own.aftermath(replies);
  expect(existsSync(own.path('ran'))).toBe(false);
  expect(peakBytes).toBe(0);
  for (const record of records) expect(record).toMatchObject({ state: 'cancelled', stderr_bytes_seen: 0 });
});

test('stderr during approval, with an exit just after, moves neither the question nor its deadline', async () => {
  const own = await stage((tag) => ({
    h: wrapped(tag, `${gate('asked')}; ${INVALID.command}; touch flooded`),
  }));
  const agent = own.agent();
  const call = agent.call('h__crash', { stderr: 'last words\n', status: 3 });
  const question = await own.question();
  const { expiresAt } = question;
  const command = agent.call('shell', { command: `${INVALID.command}; exit 3` });
  own.open('asked');
  await expect.poll(() => existsSync(own.path('flooded')) && own.host.approvals.waiting().length).toBe(2);
  expect(own.host.approvals.waiting()[0]).toMatchObject({ id: question.id, expiresAt });
  expect(own.kinds(question.id)).toEqual(['received', 'validated', 'awaiting_approval']);
  question.answer({ choice: 'once' });
  const crashed = await call;
  (await own.question()).answer({ choice: 'once' });

  const { records, peakBytes } = await own.aftermath([crashed, await command]);
  expect(peakBytes).toBe(PER_CALL);
  expect(records).toMatchObject([
    { state: 'finished', outcome: 'unknown', exit_status: 3, stderr: expect.stringMatching(/last words\n$/) },
    { state: 'finished', outcome: 'local_failure', exit_status: 3, ...INVALID.record },
  ]);
});

test('fifty calls of every kind at once share the total', async () => {
  const own = await stage(
    (tag) => ({ noisy: wrapped(tag, `${gate('go')}; ${flood(tag)}`), frail: wrapped(tag) }),
    {
      approvals: { allowReadOnlyCommands: false },
      jobs: { shellPromoteSeconds: 600, callPromoteSeconds: 600 },
    },
  );
  const { tag, host, path } = own;
  const [agent, leaver, cancel] = [own.agent(), own.agent(), new AbortController()];
  setMaxListeners(50, cancel.signal);
  const stoppable = { signal: cancel.signal };
  // Reading a pipe that has no writer costs nothing, and ends for all when one opens it.
  const waits = (n) => `: ${tag} ${n}; ${INVALID.command}; touch began-${n}; : < release`;
  const shell = (who, command, more?) => who.call('shell', { command }, more);
  const kinds = [
    ['cancelled_after_dispatch', (n) => shell(agent, `${waits(n)}; ${flood(tag)}`, stoppable)],
    [
      'cancelled_after_dispatch',
      (n) => shell(agent, `trap 'yes | head -c 99999 >&2' TERM; ${waits(n)}`, stoppable),
    ],
    ['finished', (n) => shell(agent, `${fourKinds(tag)} ${waits(n)}`)],
    ['finished', (n) => shell(agent, `${waits(n)}; exit 1`)],
    ['finished', (n) => shell(leaver, waits(n))],
    ['cancelled', (n) => shell(agent, `: deny ${n}`)],
    [
      'cancelled_after_dispatch',
      (n) => agent.call('noisy__append', { file: path(`began-${n}`), until: 'never' }, stoppable),
    ],
    ['finished', (n) => leaver.call('noisy__append', { file: path(`began-${n}`), until: path('end') })],
    ['finished', (n) => agent.call('noisy__print', { ...INVALID.print, text: `${n}`, until: path('end') })],
    [
      'finished',
      (n) => agent.call('frail__append', { file: path(`began-${n}`), until: path('end'), crash: true }),
    ],
  ];
  await host.processes.run({
    command: 'mkfifo',
    args: ['release'],
    cwd: own.folder,
    signal: cancel.signal,
    maxBytes: 0,
  });
  const plan = Array.from({ length: 50 }, (_, n) => kinds[n % kinds.length]);
  const replies = Promise.all(plan.map(([, start], n) => start(n)));

  await expect.poll(() => host.approvals.waiting().length).toBe(50);
  own.open('go');
  const answer = (question) =>
    question.answer({ choice: question.request.action.target.startsWith(': deny') ? 'deny' : 'once' });
  host.approvals.waiting().forEach(answer);
  const began = () => plan.filter((_, n) => existsSync(path(`began-${n}`))).length;
  await expect.poll(began).toBe(40);
  await expect.poll(() => host.processes.stderr.retainedBytes).toBeGreaterThan(TOTAL * 0.9);
  leaver.disconnect();
  cancel.abort();
  own.open('end');
  const releaser = { command: 'bash', args: ['-c', `exec -a ${tag} sleep 120 > release`], cwd: own.folder };
  await host.processes.spawn({ ...releaser, stdin: false, sweep: true, onStdout() {}, onStderr() {} });
  const settled = await replies;
  await expect.poll(() => settled.filter(({ callId }) => !own.record(callId).times.ended)).toEqual([]);
  expect(census(`^${tag}-session-orphan`).length).toBeGreaterThanOrEqual(5);

  const { records, peakBytes } = await own.aftermath(settled);
  expect(records.map(({ state }) => state)).toEqual(plan.map(([state]) => state));
  expect(peakBytes).toBeLessThanOrEqual(TOTAL);
  const ofNoisy = records.filter(({ helper }) => helper === 'noisy');
  expect(ofNoisy.map((record) => record.stderr_shared && record.stderr_truncated)).toEqual(
    Array(15).fill(true),
  );
});
