import { afterEach, describe, expect, test, vi } from 'vitest';
import { withHeldClock } from '../fixtures/fake-clock';
import { gate } from '../fixtures/gate';
import { scripted } from '../fixtures/helpers/scripted';
import { ownHost } from '../fixtures/own-host';
import { ALLOW_ALL, textOf } from '../fixtures/served-host';

let own;
afterEach(() => own.stop());

const ASKED = ['received', 'validated', 'awaiting_approval'];
const RUN = ['authorized', 'dispatched'];

test('each way that a call can go leaves exactly its own events', async () => {
  const rules = [
    { command: 'echo free', decision: 'allow' },
    { command: 'rm *', decision: 'deny' },
  ];
  own = await ownHost({ approvals: { rules } });
  const agent = own.agent();
  const work = gate(own);
  async function asked(answer, command = work.command) {
    const cancel = new AbortController();
    const reply = agent.call('shell', { command }, { signal: cancel.signal });
    const question = await own.question();
    expect(work.runs()).toBe(0);
    await answer(question, cancel);
    return reply;
  }
  const replies = {
    free: await agent.call('shell', { command: 'echo free' }),
    ruled: await agent.call('shell', { command: 'rm nothing' }),
    invalid: await agent.call('shell', {}),
    unknown: await agent.call('nothing', {}),
    guarded: await agent.call('shell', { command: 'sleep 240' }),
    allowed: await asked((question) => question.answer({ choice: 'once' }), 'touch asked'),
    denied: await asked((question) => question.answer({ choice: 'deny', reason: 'Use make.' })),
    withdrawn: await asked((_, cancel) => cancel.abort()),
    cancelled: await asked(async (question, cancel) => {
      question.answer({ choice: 'once' });
      await expect.poll(work.runs).toBe(1);
      cancel.abort();
    }),
  };
  expect(
    Object.fromEntries(Object.entries(replies).map(([name, { callId }]) => [name, own.kinds(callId)])),
  ).toEqual({
    free: ['received', 'validated', ...RUN, 'finished'],
    ruled: ['received', 'validated', 'cancelled'],
    invalid: ['received', 'failed_before_dispatch'],
    unknown: ['received', 'failed_before_dispatch'],
    guarded: ['received', 'failed_before_dispatch'],
    allowed: [...ASKED, ...RUN, 'finished'],
    denied: [...ASKED, 'cancelled'],
    withdrawn: [...ASKED, 'cancelled'],
    cancelled: [...ASKED, ...RUN, 'cancelled_after_dispatch'],
  });
  expect(textOf(replies.denied.result)).toContain('Use make.');
  expect(own.record(replies.denied.callId)).toMatchObject({ health: null, outcome: null });
  expect(await own.records()).toEqual(
    JSON.parse(JSON.stringify(Object.values(replies).map(({ callId }) => own.record(callId)))),
  );

  // Its exit was seen, so cancelling it blocks nothing.
  const again = agent.call('shell', { command: work.command });
  expect((await own.question()).card.warning).toBeUndefined();
  agent.disconnect();
  expect(own.record((await again).callId).decision.verdict).toBe('withdrawn');
});

test('a question that expires leaves a terminal record, and the agent is told so', async () => {
  own = await ownHost({ approvals: { timeoutSeconds: 0.1 } });
  const { callId, result } = await own.agent().call('shell', { command: 'touch late' });
  expect(own.record(callId)).toMatchObject({ state: 'cancelled', decision: { verdict: 'expired' } });
  expect([result.isError, textOf(result)]).toEqual([true, expect.stringMatching(/expired/)]);
});

test('a call that still awaits approval says that it has not started, and job_wait follows it', async () => {
  own = await ownHost({ approvals: { allowReadOnlyCommands: false }, jobs: { callPromoteSeconds: 0.2 } });
  const agent = own.agent();
  const { result, callId } = await agent.call('shell', { command: "echo ra''n" });
  expect([result.isError, textOf(result)]).toEqual([undefined, expect.stringMatching(/has not started/)]);
  expect(textOf((await agent.call('job_wait', { job: callId })).result)).toMatch(
    /has not started.*Call job_wait again/,
  );
  expect(textOf((await agent.call('shell', { command: "echo ra''n" })).result)).toMatch(/already waiting/);
  const allowedAt = Date.now();
  (await own.question()).answer({ choice: 'once' });
  await expect
    .poll(async () => textOf((await agent.call('job_wait', { job: callId })).result))
    .toMatch(/^ran$/m);
  expect(own.host.calls.jobs.get(callId).startedAt).toBeGreaterThanOrEqual(allowedAt);
});

test('no hold outlasts its limit from receipt, and a reload ends a wait without an error', async () => {
  const approvals = { default: 'allow', rules: [{ tool: 'job_cancel', decision: 'ask' }] };
  const jobs = { callPromoteSeconds: 600, shellPromoteSeconds: 600, waitSeconds: 600 };
  own = await ownHost({ approvals, jobs });
  const [agent, work] = [own.agent(), gate(own)];
  const late = () => ({ receivedAt: Date.now() - 600_000 });
  const { job } = await agent.call('shell', { command: work.command }, late());
  await expect.poll(work.runs).toBe(1);
  const wait = (more?) => agent.call('job_wait', { job: job.id }, more);
  expect(textOf((await wait(late())).result)).toMatch(/is still running/);
  const asked = await agent.call('job_cancel', { job: job.id }, late());
  expect(own.record(asked.callId)).toMatchObject({ state: 'cancelled', decision: { verdict: 'expired' } });

  const waiting = wait();
  await expect.poll(() => own.events.at(-1).kind).toBe('dispatched');
  await own.stop();
  const { result } = await waiting;
  expect([result.isError, textOf(result)]).toEqual([undefined, expect.stringMatching(/reloading.* again/)]);
});

test("a duplicate can wait for a command that is still in another agent's foreground", async () => {
  own = await ownHost({ ...ALLOW_ALL, jobs: { shellPromoteSeconds: 600 } });
  const work = gate(own);
  const command = `${work.command}; echo sha''red`;
  const first = own.agent().call('shell', { command });
  await expect.poll(work.runs).toBe(1);
  const second = own.agent();
  const [, job] = /job "(\w+)"/.exec(textOf((await second.call('shell', { command })).result));
  const waiting = second.call('job_wait', { job });
  work.open();
  expect(textOf((await waiting).result)).toContain('shared');
  expect((await first).job).toBeUndefined();
  expect(textOf((await first).result)).not.toContain('job_wait');
});

test('the duplicates guard can be switched off', async () => {
  own = await ownHost({ ...ALLOW_ALL, guards: { duplicates: false } });
  const work = gate(own);
  const both = [1, 2].map(() => own.agent().call('shell', { command: work.command }));
  await expect.poll(work.runs).toBe(2);
  work.open();
  await Promise.all(both);
});

test("a disconnected agent's dispatched call runs on as a job, and a late cancel leaves a job alone", async () => {
  own = await ownHost({ ...ALLOW_ALL, mcpServers: { h: scripted() } });
  const [agent, work, cancel] = [own.agent(), gate(own), new AbortController()];
  const reply = agent.call('h__append', work.append, { signal: cancel.signal });
  await expect.poll(work.runs).toBe(1);
  agent.disconnect();
  cancel.abort();
  const { callId, job } = await reply;
  expect(job.status).toBe('running');
  work.open();
  await expect
    .poll(() => own.record(callId))
    .toMatchObject({ state: 'finished', outcome: 'success', job: true });
});

test('calls in flight are limited, and the job tools still work at the limit', async () => {
  own = await ownHost({ ...ALLOW_ALL, limits: { callsInFlight: 2 }, jobs: { shellPromoteSeconds: 0.05 } });
  const agent = own.agent();
  const start = () => agent.call('shell', { command: gate(own).command });
  const [first, second, third] = [await start(), await start(), await start()];
  expect([first.job.status, second.job.status]).toEqual(['running', 'running']);
  expect(own.record(third.callId)).toMatchObject({
    state: 'failed_before_dispatch',
    guard: 'calls_in_flight',
  });
  await agent.call('job_cancel', { job: first.callId });
  expect((await start()).job.status).toBe('running');
});

describe('the clocks', () => {
  const cause = ({ callId }) => own.record(callId).evidence.request.reply.cause;
  const helper = (settings) => ({
    ...ALLOW_ALL,
    mcpServers: { h: scripted([], settings) },
    jobs: { heartbeatSeconds: 0.02 },
  });
  const endless = { steps: 100_000, ms: 10 };

  test('valid progress resets the idle clock, and never the absolute one', async () => {
    own = await ownHost(helper({ idleSeconds: 2, absoluteSeconds: 2.5 }));
    // Only a heartbeat has a message.
    const onProgress = ({ message }) => message ?? vi.advanceTimersByTime(250);
    const reply = await withHeldClock(() => own.agent().call('h__progress', endless, { onProgress }));
    expect(cause(reply)).toBe('absolute_timeout');
  });

  test('our heartbeats, a stalled value and a wrong token are no progress', async () => {
    own = await ownHost(helper({ idleSeconds: 0.4, absoluteSeconds: 30 }));
    const call = (name, args) => own.agent().call(name, args, { onProgress() {} });
    const replies = await Promise.all([
      call('h__slow_read', { until: gate(own).file }),
      call('h__progress', { values: Array(4000).fill(1) }),
      call('h__progress', { ...endless, token: 'wrong' }),
    ]);
    expect(replies.map(cause)).toEqual(['idle_timeout', 'idle_timeout', 'idle_timeout']);
    expect(replies.map(({ callId }) => own.record(callId).health)).toEqual([
      'tool_failed',
      'effect_unknown',
      'effect_unknown',
    ]);
  });

  test('waiting for a person is not being stuck', async () => {
    const elicit = async () => (await vi.advanceTimersByTimeAsync(2500), { action: 'decline' });
    own = await ownHost(helper({ idleSeconds: 2 }), { prompts: { elicit } });
    expect((await withHeldClock(() => own.agent().call('h__ask'))).text).toContain('decline');
  });

  test('a shell command is stopped at its absolute clock', async () => {
    own = await ownHost({ ...ALLOW_ALL, limits: { shellAbsoluteSeconds: 0.3 } });
    const { callId, result } = await own.agent().call('shell', { command: gate(own).command });
    expect(result.isError).toBe(true);
    expect(own.record(callId)).toMatchObject({ state: 'finished', health: 'tool_failed' });
  });
});

test('arguments with half an emoji are refused, and the agent is told how to mend them', async () => {
  own = await ownHost(ALLOW_ALL);
  const { text, record } = await own.call('shell', { command: `echo ${'🙂'.slice(0, 1)}` });
  expect(text).toMatch(/^shell did not run.*cut in half.*send it again/);
  expect(record().state).toBe('failed_before_dispatch');
});
