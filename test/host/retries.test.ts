// No effect happens twice, wherever its reply is lost.
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { JobStore } from '../../src/calls/jobs/job-store';
import { socketFolder } from '../../src/state/sockets';
import { workspacePaths } from '../../src/state/workspace-paths';
import { gate } from '../fixtures/gate';
import { scripted } from '../fixtures/helpers/scripted';
import { statusOf } from '../fixtures/host-status';
import { killHost } from '../fixtures/hosts';
import { deleteFolder } from '../fixtures/live-folders.mjs';
import { rawAgent } from '../fixtures/raw-agent';
import { ALLOW_ALL, jobOf, serve, textOf } from '../fixtures/served-host';

const config = { ...ALLOW_ALL, mcpServers: { h: scripted() }, limits: { reconnectSeconds: 600 } };
const REPLAYED = /^Not run again\. The first attempt \(call \w+.*That result follows/m;
const hasEnded = async (tool) => (await host.records()).some((one) => one.tool === tool && one.outcome);

let host;
afterEach(() => host.stop());

test('the retry of a command that outlived its host gets its job, then its result, and only then runs', async () => {
  host = await serve({ ...config, guards: { duplicates: false } });
  const [agent, build] = [await host.agent(), gate(host)];
  const send = () => agent.call('shell', { command: `${build.command}; echo built; exit 3` });
  const first = send();
  await expect.poll(build.runs).toBe(1);
  await host.restart();
  expect(textOf(await first)).toMatch(/outcome of the call is unknown.*send exactly the same call again/);
  expect(textOf(await send())).toMatch(/^Not run.*already running/);

  build.open();
  await expect.poll(async () => textOf(await agent.call('job_list'))).toContain('exit status 3');
  await host.restart();
  await agent.listTools();
  const retried = await send();
  expect([retried.isError, build.runs()]).toEqual([true, 1]);
  expect(textOf(retried)).toMatch(REPLAYED);
  expect(textOf(retried)).toContain('Exit status 3.\nbuilt');

  // That reply has arrived, whether or not the host lived to hear so.
  await host.restart();
  await agent.listTools();
  expect(textOf(await send())).not.toMatch(REPLAYED);
  expect(build.runs()).toBe(2);
});

test("a result that died with its agent and its host goes to the next agent's retry", async () => {
  host = await serve(config);
  const [doomed, payment] = [rawAgent(host), gate(host)];
  await doomed.initialize();
  doomed.send({ id: 'pay', method: 'tools/call', params: { name: 'h__append', arguments: payment.append } });
  await expect.poll(payment.runs).toBe(1);
  doomed.child.kill('SIGSTOP');
  payment.open();
  await expect.poll(() => hasEnded('append')).toBe(true);
  await host.kill();
  doomed.child.kill('SIGKILL');

  await host.start();
  const retried = await (await host.agent({ era: 'modern' })).call('h__append', payment.append);
  expect(textOf(retried)).toMatch(REPLAYED);
  expect([retried.isError, retried.content.at(-1).text, payment.runs()]).toEqual([undefined, 'appended', 1]);
  expect((await host.records()).map(({ state }) => state)).toEqual(['finished', 'failed_before_dispatch']);
});

test("a job that nobody read does not answer another agent's call, even after a change of host", async () => {
  host = await serve({ ...config, jobs: { shellPromoteSeconds: 0.1 } });
  const [first, build] = [await host.agent(), gate(host)];
  const job = jobOf(await first.call('shell', { command: build.command }));
  await expect.poll(build.runs).toBe(1);
  // The host hears only after its reply that the agent knows of the job.
  await expect.poll(() => new JobStore(host.paths).get(job)?.isAnnounced).toBe(true);
  await first.close();
  await host.restart();
  build.open();
  await expect.poll(() => hasEnded('shell')).toBe(true);
  await (await host.agent()).call('shell', { command: build.command });
  await expect.poll(build.runs).toBe(2);
});

test('the retry of an agent in a subfolder stays with its records, although a wider host has opened', async () => {
  host = await serve({ ...config, limits: { reconnectSeconds: 0.1 } });
  await host.kill('SIGTERM');
  const [cwd, payment] = [join(host.folder, 'pkg'), gate(host)];
  mkdirSync(cwd);
  const agent = await host.agent({ cwd });
  const first = agent.call('h__append', payment.append);
  await expect.poll(payment.runs).toBe(1);
  await host.start();
  await killHost({ paths: workspacePaths([cwd], host.home) });
  await first;
  payment.open();
  expect(textOf(await agent.call('h__append', payment.append))).toMatch(/^Not run.*may have happened/);
  expect(payment.runs()).toBe(1);
});

test.runIf(process.platform === 'linux')(
  'a suspended host costs each agent a clear error, and repeats nothing when it wakes',
  async () => {
    host = await serve(config);
    const [agent, payment, unread] = [await host.agent(), gate(host), gate(host)];
    const first = agent.call('h__append', payment.append);
    await expect.poll(payment.runs).toBe(1);
    const { sessions } = await statusOf(host);
    host.child.kill('SIGSTOP');
    try {
      const answers = await Promise.all([first, agent.call('h__append', { file: unread.log })]);
      for (const answer of answers) expect(textOf(answer)).toContain(`(pid ${host.child.pid}) is suspended`);
      expect(textOf(await agent.call('job_list'))).toMatch(/^Nothing ran.*is suspended/);
      await expect((await host.agent()).listTools()).rejects.toThrow('is suspended');
      expect((await host.cli(['status'])).stderr).toContain('is suspended');
      payment.open();
    } finally {
      host.child.kill('SIGCONT');
    }
    await expect.poll(() => hasEnded('append')).toBe(true);
    await expect.poll(async () => (await statusOf(host)).jobs).toEqual([]);
    expect(textOf(await agent.call('h__append', payment.append))).toMatch(REPLAYED);
    await agent.call('h__append', { file: unread.log });
    expect([payment.runs(), unread.runs()]).toEqual([1, 1]);
    expect((await statusOf(host)).sessions).toEqual(expect.arrayContaining(sessions));
  },
);

test('a host whose socket is deleted listens again, and keeps its agents and jobs', async () => {
  host = await serve({ ...config, jobs: { shellPromoteSeconds: 0.1 } });
  const [agent, build] = [await host.agent(), gate(host)];
  const job = jobOf(await agent.call('shell', { command: build.command }));
  await expect.poll(build.runs).toBe(1);
  deleteFolder(socketFolder(host.home));
  await expect.poll(() => statusOf(host)).toMatchObject({ pid: host.child.pid, jobs: [{ id: job }] });
  expect(textOf(await (await host.agent()).call('job_cancel', { job }))).toContain('was cancelled');
  expect(readFileSync(build.log, 'utf8')).toBe('run\n');
});
