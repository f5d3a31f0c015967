import { EventEmitter } from 'node:events';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { TurnEnds } from '../../src/host/turn-ends';
import { hookedAgent } from '../fixtures/hooked-agent';
import { ALLOW_ALL, serve } from '../fixtures/served-host';
import { scratch } from '../fixtures/workspace';

test('a turn that ends on failed tests is flagged, and later cleared, across restarts of the host', async () => {
  const host = await serve(ALLOW_ALL);
  onTestFinished(() => host.stop());
  const claude = hookedAgent(host);
  const runTests = async (failed) => {
    const call = claude.bash('node --test | tail');
    await call.before();
    await call.after({ stdout: `# suites 0\n# pass 1\n# fail ${failed}\n` });
  };
  const flag = async () => (await host.records()).find(({ tests }) => tests?.failed).tests_left;
  await runTests(1);
  await host.restart('SIGTERM');
  await claude.send('Stop');
  await expect.poll(flag).toBe('failed');
  await host.restart('SIGTERM');
  await runTests(0);
  await expect.poll(flag).toBeNull();
});

test('version 1 of a stored test run opens', async () => {
  const { root, remove } = scratch();
  onTestFinished(remove);
  for (const name of ['keys', 'test-runs'])
    cpSync(join(import.meta.dirname, '../fixtures/formats/sealed', name), join(root, name), {
      recursive: true,
    });
  const events = [];
  const journal = Object.assign(new EventEmitter(), { append: (event) => events.push(event) });
  await new TurnEnds({ home: root, state: root }, journal, {}).turnEnded('session-1');
  expect(events).toMatchObject([{ call_id: 'call-1', tests_left: 'failed' }]);
});
