// An agent that kept its lists asks for things before their helper has given any catalog.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { offeredName } from '../../src/helpers/catalog/names';
import { received, scripted } from '../fixtures/helpers/scripted';
import { statusOf } from '../fixtures/host-status';
import { rawAgent } from '../fixtures/raw-agent';
import { ALLOW_ALL, jobOf, serve, textOf } from '../fixtures/served-host';

const LIST_WAIT_MS = 10;
let host, agent;

/** Says that it has begun, and starts once it is let. */
function gated(root, name, settings?) {
  const { command, args } = scripted(['--log', join(root, `${name}.log`)]);
  const gate = `touch "$0.begun"; until [ -e "$0" ]; do sleep 0.1; done; exec "$@"`;
  const patience = { listWaitSeconds: LIST_WAIT_MS / 1000, startSeconds: 600 };
  return { command: 'sh', args: ['-c', gate, join(root, name), command, ...args], ...patience, ...settings };
}

const begun = (name) => expect.poll(() => existsSync(join(host.root, `${name}.begun`))).toBe(true);

async function startLate(name) {
  await begun(name);
  await sleep(10 * LIST_WAIT_MS);
  writeFileSync(join(host.root, name), '');
}

beforeAll(async () => {
  host = await serve(({ root }) => ({
    ...ALLOW_ALL,
    mcpServers: {
      ...Object.fromEntries(['slow', 'alone', 'a library', 'stuck'].map((name) => [name, gated(root, name)])),
      hasty: gated(root, 'hasty', { callPromoteSeconds: 0.05 }),
      checker: scripted(),
      missing: { command: 'no-such-program' },
    },
    verify: [
      {
        tool: 'slow__wait',
        outcome: { tool: 'checker__echo', arguments: { text: '${result.text}' }, contains: 'waited' },
      },
    ],
  }));
  agent = rawAgent(host);
  await agent.initialize();
});
afterAll(async () => {
  await agent.close();
  await host.stop();
});

const answerTo = async (name, args = { text: 'hello' }, by = agent) => {
  const { result, error } = await by.call(name, args);
  return error ? `${error.code} ${error.message}` : textOf(result);
};
const lastRecord = async () => (await host.records()).at(-1);

test("a name that is no helper's is refused, and starts none", async () => {
  expect(await answerTo('other__echo')).toContain('-32602 There is no tool named "other__echo"');
  expect(new Set((await statusOf(host)).helpers.map(({ state }) => state.kind))).toEqual(
    new Set(['stopped']),
  );
});

test('a call is told why its helper cannot start', async () => {
  expect(await answerTo('missing__echo')).toMatch(
    /^Not run: the helper missing cannot be used.*no-such-program/,
  );
});

test('a call and a prompt wait for a helper that starts more slowly than a list waits', async () => {
  const prompt = agent.request('prompts/get', { name: 'slow__greet', arguments: { who: 'you' } });
  const answers = Promise.all(['slow__absent', 'slow__echo'].map((name) => answerTo(name)));
  await startLate('slow');
  expect(await answers).toEqual([expect.stringContaining('There is no tool named "slow__absent"'), 'hello']);
  expect((await prompt).result.messages[0].content.text).toBe('Hello, you');
  expect(await lastRecord()).toMatchObject({ helper: 'slow', tool: 'echo', outcome: 'success' });
});

test("a verifier's call waits for its own helper", async () => {
  await answerTo('slow__wait', {});
  expect((await host.records()).findLast(({ tool }) => tool === 'wait').health).toBe('healthy');
});

test("an agent of one helper waits for it by its own names, and reaches no other's", async () => {
  const single = rawAgent(host, { args: ['--helper', 'alone'] });
  onTestFinished(single.close);
  await single.initialize();
  const answers = Promise.all(['echo', 'slow__echo'].map((name) => answerTo(name, undefined, single)));
  await startLate('alone');
  expect(await answers).toEqual(['hello', expect.stringContaining('There is no tool named')]);
});

test('a call that waits past its hold becomes a job, and one that is cancelled never runs', async () => {
  const { result } = await agent.call('hasty__echo', { text: 'kept' });
  expect(textOf(result)).toContain('has not started: its helper is still starting');
  expect(result.structuredContent).toHaveProperty('callkeeper_job');
  const dropped = jobOf((await agent.call('hasty__echo', { text: 'dropped' })).result);
  await agent.call('job_cancel', { job: dropped });
  await startLate('hasty');
  expect(await answerTo('job_wait', { job: jobOf(result) })).toContain('kept');
  expect(received(join(host.root, 'hasty.log'), 'tools/call')).toHaveLength(1);
  expect((await host.records()).find(({ call_id }) => call_id === dropped).state).toBe('cancelled');
});

test('a resource waits for the helper that has it, and not for one that never starts', async () => {
  const uri = 'callkeeper://helpers/a%20library/scripted://note';
  const read = agent.request('resources/read', { uri });
  const call = answerTo(offeredName('a library', 'echo'));
  await startLate('a library');
  expect((await read).result.contents[0].text).toBe('Contents of scripted://note');
  expect(await call).toBe('hello');
});

test('a host that closes meanwhile answers that nothing ran, and has the call on record', async () => {
  const answer = answerTo('stuck__echo');
  await expect.poll(lastRecord).toMatchObject({ name: 'stuck__echo', helper: 'stuck', state: 'received' });
  await host.kill('SIGTERM');
  expect(await answer).toContain('closing or reloading');
  expect(await lastRecord()).toMatchObject({
    state: 'cancelled',
    decision: { verdict: 'withdrawn', by: 'host' },
  });
});
