import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { logsFolder } from '../../src/processes/log/segments';
import { scripted } from '../fixtures/helpers/scripted';
import { bytesUnder } from '../fixtures/live-folders.mjs';
import { census, FOUR_KINDS, fourKinds, gate, idlers, newTag } from '../fixtures/process-census';
import { ALLOW_ALL, jobOf, serve, textOf } from '../fixtures/served-host';
import { expectNothingLeft, QUICK, wrapped } from './scenes';

const MiB = 1024 * 1024;

async function stage({ jobs, ...config }) {
  const host = await serve({
    ...ALLOW_ALL,
    ...QUICK,
    jobs: { shellPromoteSeconds: 0.1, ...jobs },
    ...config,
  });
  onTestFinished(host.stop);
  const agent = await host.agent();
  const shellRecord = async (id) => (await host.records()).find(({ call_id }) => call_id === id);
  return { host, agent, shellRecord, open: (name) => writeFileSync(join(host.folder, name), '') };
}

test('after SIGKILL of the host a job and what a command left running live on, while helpers go', async () => {
  const [tag, leftover] = [newTag(), newTag()];
  const unswept = scripted(['--stubborn', '--banner', tag], { sweep: false });
  const { host, agent, open, shellRecord } = await stage({ mcpServers: { h: wrapped(tag), unswept } });
  await agent.listTools();
  const started = jobOf(await agent.call('shell', { command: `${fourKinds(leftover)} ${gate('leave')}` }));
  open('leave');
  await agent.call('job_wait', { job: started });
  const command = `echo $$; ${gate('one')}; seq 3; touch counted; ${gate('two')}; echo $$; exit 9`;
  const job = jobOf(await agent.call('shell', { command }));
  await agent.call('job_wait', { job, until: '\n' });
  await expect.poll(() => [idlers(tag).length, idlers(leftover)]).toEqual([5, FOUR_KINDS]);

  await host.kill('SIGKILL');
  open('one');
  await expect.poll(() => census(tag)).toEqual([]);
  await host.start();
  expect(idlers(leftover)).toEqual(FOUR_KINDS);
  const next = await host.agent();
  expect(textOf(await next.call('job_list'))).toContain(job);
  open('two');
  expect(textOf(await next.call('job_wait', { job }))).toMatch(/Exit status 9\.\n(\d+)\n1\n2\n3\n\1\n/);
  expect(await shellRecord(job)).toMatchObject({
    state: 'finished',
    exit_status: 9,
    times: { adopted: expect.any(Number) },
  });
  await Promise.all([agent.close(), next.close()]);
  await host.kill('SIGTERM');
  await expectNothingLeft(`${tag}|${leftover}`, host);
});

test("a command that a crash cuts off in the foreground is still its own agent's job, and is still checked", async () => {
  const { host, agent, open } = await stage({ jobs: { shellPromoteSeconds: 600 } });
  const cutOff = agent.call('shell', { command: `touch began; ${gate('go')}`, expect: 'never-made' });
  await expect.poll(() => existsSync(join(host.folder, 'began'))).toBe(true);
  await host.restart();
  expect(textOf(await cutOff)).toContain('send exactly the same call again');
  const listed = await agent.call('job_list');
  expect(textOf(listed)).toContain('yours, is still running');
  open('go');
  expect(textOf(await agent.call('job_wait', { job: jobOf(listed) }))).toMatch(
    /check failed.*the file is missing[^]*Exit status 0/,
  );
});

test('with no host in time the warden stops a job, and the record says so', async () => {
  const tag = newTag();
  const { host, agent, shellRecord } = await stage({ jobs: { orphanSeconds: 0.3 } });
  const job = jobOf(await agent.call('shell', { command: `${fourKinds(tag)} wait` }));
  await expect.poll(() => idlers(tag)).toEqual(FOUR_KINDS);
  await agent.close();
  await host.kill('SIGKILL');
  await expectNothingLeft(tag, host);
  await host.start();
  await expect
    .poll(() => shellRecord(job))
    .toMatchObject({
      outcome: 'forced_termination',
      exit_signal: 'SIGTERM',
      error: expect.stringContaining("stopped by Callkeeper's warden"),
    });
});

test('`yes` as a job stays within its cap on disk, and takes no memory from the host', async () => {
  const { host, agent, shellRecord } = await stage({
    jobs: { logBytes: 8 * MiB },
    output: { graceSeconds: 60 },
  });
  const resident = () => Number(execFileSync('ps', ['-o', 'rss=', '-p', `${host.child.pid}`])) * 1024;
  const before = resident();
  const job = jobOf(await agent.call('shell', { command: 'echo first; yes' }));
  const written = async () => {
    const text = textOf(await agent.call('read_output', { job, offset: -10 }));
    return Number(/ of (\d+)/.exec(text)?.[1]);
  };
  await expect.poll(written, { interval: 200 }).toBeGreaterThan(256 * MiB);
  await agent.call('job_cancel', { job });

  expect(resident() - before).toBeLessThan(64 * MiB);
  expect(bytesUnder(logsFolder(host.paths))).toBeLessThanOrEqual(8 * MiB);
  expect(textOf(await agent.call('read_output', { job }))).toContain('first\ny\n');
  expect(await shellRecord(job)).toMatchObject({ state: 'cancelled_after_dispatch', outcome: 'cancelled' });
});
