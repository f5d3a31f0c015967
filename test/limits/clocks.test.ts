import { getEventListeners } from 'node:events';
import { expect, test, vi } from 'vitest';
import { Call } from '../../src/calls/call';
import { initialState } from '../../src/calls/call-state';
import { Clocks } from '../../src/calls/clocks';
import { deadlinesOf } from '../../src/calls/execution';
import { watchForeground } from '../../src/calls/foreground';
import { configSchema } from '../../src/config/schema/config';
import { runVerifier } from '../../src/health/verifiers';
import { jobTools } from '../../src/tools/job-tools';
import { shellTool } from '../../src/tools/shell/tool';
import { useFakeClock } from '../fixtures/fake-clock';

useFakeClock();

const SHELL = (config) => shellTool({ config: () => config });
const HELPER = () => ({ group: 'helper', helper: 'h' });
const configWith = (settings = {}, helper = {}) =>
  configSchema.parse({ ...settings, mcpServers: { h: { command: 'h', ...helper } } });

/** What `ended` has been called with a millisecond before the time is up, and then when it is. */
async function around(seconds, ended) {
  await vi.advanceTimersByTimeAsync(seconds * 1000 - 1);
  const before = ended.mock.calls.length;
  await vi.advanceTimersByTimeAsync(1);
  expect([before, ended.mock.calls.length]).toEqual([0, 1]);
  return ended.mock.calls[0][0];
}

test.each([
  ['the default idle clock', HELPER, configWith(), 600, 'idle_timeout'],
  ['limits.callIdleSeconds', HELPER, configWith({ limits: { callIdleSeconds: 7 } }), 7, 'idle_timeout'],
  ["a helper's idleSeconds", HELPER, configWith({}, { idleSeconds: 700 }), 700, 'idle_timeout'],
  ['the default absolute clock', HELPER, configWith({}, { idleSeconds: 9000 }), 7200, 'absolute_timeout'],
  [
    'limits.callAbsoluteSeconds',
    HELPER,
    configWith({ limits: { callAbsoluteSeconds: 7 } }),
    7,
    'absolute_timeout',
  ],
  ["a helper's absoluteSeconds", HELPER, configWith({}, { absoluteSeconds: 7 }), 7, 'absolute_timeout'],
  ["a command's default clock", SHELL, configWith(), 43_200, 'absolute_timeout'],
  [
    'limits.shellAbsoluteSeconds',
    SHELL,
    configWith({ limits: { shellAbsoluteSeconds: 7 } }),
    7,
    'absolute_timeout',
  ],
])('%s stops a call on time, and no sooner', async (_, tool, config, seconds, reason) => {
  const expire = vi.fn();
  const clocks = new Clocks(deadlinesOf(config, tool(config), Date.now()), expire);
  expect(await around(seconds, expire)).toBe(reason);
  clocks.stop();
});

test.each([
  ['jobs.shellPromoteSeconds', SHELL, configWith({ jobs: { shellPromoteSeconds: 7 } })],
  ['jobs.callPromoteSeconds', HELPER, configWith({ jobs: { callPromoteSeconds: 7 } })],
  ["a helper's callPromoteSeconds", HELPER, configWith({}, { callPromoteSeconds: 7 })],
])('%s makes a call a job on time, and no sooner', async (_, tool, config) => {
  const call = new Call(
    { append() {} },
    'id',
    { tool: tool(config) },
    Date.now(),
    initialState('', Date.now()),
  );
  const promote = vi.fn(() => call.record({ kind: 'promoted' }));
  const answer = watchForeground(call, config, promote);
  for (const kind of ['validated', 'authorized', 'dispatched']) call.record({ kind });
  await around(7, promote);
  expect(await answer).toBeUndefined();
});

test('job_wait lasts for its whole limit, and no longer', async () => {
  const job = { id: 'a', uri: 'a', label: 'make', status: 'running', startedAt: Date.now() };
  const result = (_, signal) => new Promise((end) => signal.addEventListener('abort', () => end(undefined)));
  const jobs = { get: () => job, result };
  const [wait] = jobTools({ jobs, kept: new Map(), logs: { has: () => false }, waitSeconds: () => 7 });
  const ended = vi.fn();
  const dispatch = { receivedAt: Date.now(), signal: new AbortController().signal };
  wait.prepare({ job: 'a' }, {}).run(dispatch).then(ended);
  expect((await around(7, ended)).result.content[0].text).toContain('is still running after 7 s');
});

function judging(verifier, signal) {
  const judge = (_, signal) => new Promise((_, fail) => signal.addEventListener('abort', fail));
  const verifierContext = { limits: { verifierSeconds: 7 }, judge, mask: (text) => text, signal };
  return runVerifier({ judge: 'Is it?', ...verifier }, { args: {} }, verifierContext).then(
    ({ receipt }) => receipt,
  );
}

test.each([
  ['limits.verifierSeconds', {}, 7],
  ["a verifier's timeoutSeconds", { timeoutSeconds: 9 }, 9],
])("%s stops a verifier on time, and leaves nothing on the host's signal", async (_, verifier, seconds) => {
  const [ended, { signal }] = [vi.fn(), new AbortController()];
  judging(verifier, signal).then(ended);
  expect((await around(seconds, ended)).reason).toBe(`it took longer than ${seconds} s`);
  expect(getEventListeners(signal, 'abort')).toEqual([]);
});

test('a host that closes stops a verifier before its time, and starts no other', async () => {
  const closing = new AbortController();
  const running = judging({}, closing.signal);
  closing.abort();
  for (const receipt of [await running, await judging({}, closing.signal)])
    expect(receipt).toMatchObject({ status: 'could_not_run', reason: 'it was stopped' });
});
