import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { scripted } from '../fixtures/helpers/scripted';
import { rawAgent } from '../fixtures/raw-agent';
import { ALLOW_ALL, serve, textOf } from '../fixtures/served-host';

const LIST_WAIT_MS = 10;
let host, agent;

/** Says that it has begun, and starts once it is let. */
function gated(root, name, settings?) {
  const { command, args } = scripted();
  const gate = `touch "$0.begun"; until [ -e "$0" ]; do sleep 0.05; done; exec "$@"`;
  const listWaitSeconds = LIST_WAIT_MS / 1000;
  return {
    command: 'sh',
    args: ['-c', gate, join(root, name), command, ...args],
    listWaitSeconds,
    ...settings,
  };
}

const hasBegun = (name) => existsSync(join(host.root, `${name}.begun`));

async function startLate(name) {
  await expect.poll(() => hasBegun(name)).toBe(true);
  await sleep(10 * LIST_WAIT_MS);
  writeFileSync(join(host.root, name), '');
}

beforeAll(async () => {
  host = await serve(({ root }) => ({
    ...ALLOW_ALL,
    mcpServers: {
      slow: gated(root, 'slow'),
      'odd name': gated(root, 'odd'),
      stuck: gated(root, 'stuck', { callPromoteSeconds: 0.1 }),
      missing: { command: 'no-such-program' },
    },
  }));
  agent = rawAgent(host);
  await agent.initialize();
});
afterAll(async () => {
  await agent.close();
  await host.stop();
});

const answerTo = async (name) => textOf((await agent.call(name, { text: 'hello' })).result);

test("a name that is no helper's is refused, and starts none", async () => {
  expect(await answerTo('other__echo')).toContain('There is no tool named "other__echo"');
  expect(['slow', 'odd', 'stuck'].filter(hasBegun)).toEqual([]);
});

test('a call and a prompt wait for a helper that starts more slowly than a list waits', async () => {
  const prompt = agent.request('prompts/get', { name: 'slow__greet', arguments: { who: 'you' } });
  const answers = Promise.all(['slow__echo', 'slow__absent'].map(answerTo));
  await startLate('slow');
  expect(await answers).toEqual(['hello', expect.stringContaining('There is no tool named "slow__absent"')]);
  expect((await prompt).result.messages[0].content.text).toBe('Hello, you');
});

test('a call ends with its hold, and says how its helper stands', async () => {
  expect(await answerTo('stuck__echo')).toBe(
    'Not run: the helper stuck is still starting. Send this again in a few seconds.',
  );
  expect(await answerTo('missing__echo')).toMatch(
    /^Not run: the helper missing cannot be used.*no-such-program/,
  );
  expect((await host.records()).slice(-2)).toMatchObject([
    { state: 'failed_before_dispatch', error: expect.stringContaining('still starting') },
    { state: 'failed_before_dispatch', error: expect.stringContaining('no-such-program') },
  ]);
});

test('a resource waits too, and not for the helpers that lack it', async () => {
  const read = agent.request('resources/read', { uri: 'callkeeper://helpers/odd%20name/scripted://note' });
  await startLate('odd');
  expect((await read).result.contents[0].text).toBe('Contents of scripted://note');
});
