import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Claims } from '../../src/calls/claims';
import { gate } from '../fixtures/gate';
import { scripted } from '../fixtures/helpers/scripted';
import { ALLOW_ALL, connectAgent, jobOf, textOf } from '../fixtures/served-host';
import { scratch } from '../fixtures/workspace';

test("agents on private hosts see each other's work, and take over a job whose host has left", async () => {
  const workspace = scratch({
    ...ALLOW_ALL,
    jobs: { shellPromoteSeconds: 600 },
    mcpServers: { h: scripted([], { callPromoteSeconds: 0.3 }) },
  });
  const [first, second] = await Promise.all([connectAgent(workspace), connectAgent(workspace)]);
  onTestFinished(async () => {
    await Promise.all([first.close(), second.close()]);
    workspace.remove();
  });
  await Promise.all([first.listTools(), second.listTools()]);
  const [foreground, helper, left] = [gate(workspace), gate(workspace), gate(workspace)];
  const command = ({ command }) => ({ command: `${command}; exit 4` });

  const own = first.call('shell', command(foreground));
  first.call('shell', command(left)).catch(() => undefined);
  const helperJob = jobOf(await first.call('h__append', helper.append));
  await expect.poll(() => [foreground.runs(), helper.runs(), left.runs()]).toEqual([1, 1, 1]);
  const refused = await second.call('shell', command(foreground));
  expect([refused.isError, textOf(refused)]).toEqual([true, expect.stringMatching(/^Not run. The same/)]);
  expect(jobOf(await second.call('h__append', helper.append))).toBe(helperJob);
  expect(textOf(await second.call('job_list'))).toContain(helperJob);

  const waiting = second.call('job_wait', { job: jobOf(refused) });
  foreground.open();
  helper.open();
  expect(textOf(await waiting)).toContain('Exit status 4');
  expect(textOf(await own)).toContain('Exit status 4');
  await expect
    .poll(async () => textOf(await second.call('job_wait', { job: helperJob })))
    .toMatch(/^appended/);

  await first.close();
  const orphan = jobOf(await second.call('shell', command(left)));
  await expect
    .poll(async () => textOf(await second.call('job_cancel', { job: orphan })))
    .toMatch(/cancelled/);
  expect([foreground.runs(), helper.runs(), left.runs()]).toEqual([1, 1, 1]);
  expect(textOf(await second.call('shell', command(foreground)))).toContain('Exit status 4');
  expect(foreground.runs()).toBe(2);
});

test('version 1 of a claim opens, and one whose host has gone blocks nothing', () => {
  const { paths, remove } = scratch();
  onTestFinished(remove);
  cpSync('test/fixtures/formats/claims', join(paths.state, 'claims'), { recursive: true });
  const [one, other] = [new Claims(paths), new Claims(paths)];
  const [{ key, job }] = one.abandoned();
  expect([key, job.label]).toEqual(['Zk3v9QpX', 'make']);
  expect(one.take(key, { ...job, id: 'one' })).toBeUndefined();
  expect(other.take(key, { ...job, id: 'other' }).id).toBe('one');
  one.release(key, 'one');
  expect(other.rival(key)).toBeUndefined();
});
