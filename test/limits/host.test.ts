import { afterAll, beforeAll, expect, test } from 'vitest';
import { configSchema } from '../../src/config/schema/config';
import { scripted } from '../fixtures/helpers/scripted';
import { modernMeta, rawAgent } from '../fixtures/raw-agent';
import { ALLOW_ALL, jobOf, serve, textOf } from '../fixtures/served-host';

const limits = { callsInFlight: 2, recordedArgumentBytes: 1000, recordedResultBytes: 2000 };
let host, agent;

beforeAll(async () => {
  const jobs = { shellPromoteSeconds: 0.01, waitSeconds: 0.2 };
  host = await serve({
    ...ALLOW_ALL,
    limits,
    jobs,
    mcpServers: { h: scripted([], { restartSeconds: 0.01 }) },
  });
  agent = rawAgent(host);
});
afterAll(async () => {
  await agent.close();
  await host.stop();
});

const call = (name, args, more?) =>
  agent.call(name, args, { _meta: modernMeta({ elicitation: {} }), ...more });

test('a record keeps arguments and a result that fill their limits, and marks text a byte past them', async () => {
  const filling = (limit, empty) => limit - JSON.stringify(empty).length;
  const lengths = [
    filling(limits.recordedArgumentBytes, { text: '' }),
    limits.recordedArgumentBytes + 1,
    filling(limits.recordedResultBytes, { content: [{ type: 'text', text: '' }] }),
    limits.recordedResultBytes + 1,
  ];
  for (const length of lengths) await call('h__echo', { text: 'x'.repeat(length) });
  const isCut = (value) => JSON.stringify(value).includes('[cut');
  const records = await host.records();
  expect(records.map((record) => [isCut(record.arguments), isCut(record.result)])).toEqual([
    [false, false],
    [true, false],
    [true, false],
    [true, true],
  ]);
});

test('as many calls stay parked as may be in flight, and one more puts out the oldest', async () => {
  const states = [];
  for (const round of [0, 1, 2]) {
    states.push((await call('h__ask', { round })).result.requestState);
    // This ends the call, so that only its place in the parking is left.
    await call('h__crash', { round });
  }
  const [oldest, ...kept] = await Promise.all(
    states.map((requestState, round) => call('h__ask', { round }, { requestState })),
  );
  expect(oldest.error.message).toContain('This requestState is unknown');
  expect(kept.map(({ result }) => result.isError)).toEqual([true, true]);
});

test('jobs.waitSeconds ends a job_wait whose job runs on, and not early', async () => {
  const job = jobOf((await call('shell', { command: 'until false; do sleep 1; done' })).result);
  const began = Date.now();
  const { result } = await call('job_wait', { job });
  // A timer may fire a millisecond before the wall clock has got there.
  expect(Date.now() - began).toBeGreaterThanOrEqual(198);
  // The default would have it say 45.
  expect(textOf(result)).toMatch(/is still running after [1-3]?\d s/);
});

test('limits.messageBytes may be raised as far as a message can still become one string', () => {
  const accepts = (messageBytes) => configSchema.safeParse({ limits: { messageBytes } }).success;
  expect([accepts(256 * 2 ** 20), accepts(256 * 2 ** 20 + 1)]).toEqual([true, false]);
});
