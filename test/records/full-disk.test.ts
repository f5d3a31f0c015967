import { execFileSync } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { journalOf, verifyJournal } from '../../src/records/verification';
import { gate } from '../fixtures/gate';
import { scripted } from '../fixtures/helpers/scripted';
import { lifecycleOf } from '../fixtures/journal';
import { ALLOW_ALL, jobOf, serve, textOf } from '../fixtures/served-host';

// A limit on file size makes every write fail, as a full disk does, and needs no privilege.
test.runIf(process.platform === 'linux')(
  'after a crash, a host starts on a full disk, refuses calls but stops jobs, and catches up once there is room',
  async () => {
    const config = { ...ALLOW_ALL, mcpServers: { h: scripted() } };
    const host = await serve({ ...config, jobs: { shellPromoteSeconds: 0.05, callPromoteSeconds: 0.05 } });
    onTestFinished(() => host.stop());
    const [agent, lost, build, refused] = [await host.agent(), gate(host), gate(host), gate(host)];
    await agent.listTools();
    const endless = gate(host);
    const doomed = jobOf(await agent.call('shell', { command: endless.command }));
    const lostId = jobOf(await agent.call('h__append', lost.append));
    const buildId = jobOf(await agent.call('shell', { command: build.command }));
    await expect.poll(() => [endless.runs(), lost.runs(), build.runs()]).toEqual([1, 1, 1]);
    await host.kill();
    // Or a call could become a job before it is refused.
    host.writeConfig(config);

    await host.start(['prlimit', '--fsize=0:']);
    expect(textOf(await agent.call('h__append', { file: refused.log }))).toMatch(/nothing ran.*disk is full/);
    expect(textOf(await agent.call('job_list'))).toContain(doomed);
    expect(textOf(await agent.call('job_cancel', { job: doomed }))).toContain('was cancelled');
    expect((await verifyJournal(journalOf(host.paths))).fault).toBeUndefined();

    execFileSync('prlimit', [`--pid=${host.child.pid}`, '--fsize=unlimited:']);
    build.open();
    await expect.poll(async () => textOf(await agent.call('job_list'))).not.toMatch(/disk is full/);
    await expect
      .poll(async () => (await lifecycleOf(host.paths, buildId)).slice(-2))
      .toEqual(['adopted', 'finished']);
    await host.restart();
    expect(textOf(await agent.call('h__append', lost.append))).toMatch(/^Not run.*may have happened/m);
    expect([lost.runs(), build.runs(), refused.runs()]).toEqual([1, 1, 0]);
    expect((await lifecycleOf(host.paths, lostId)).slice(-2)).toEqual(['promoted', 'finished']);
    expect((await host.records()).slice(0, 6).map(({ state, outcome }) => [state, outcome])).toEqual([
      ['cancelled_after_dispatch', 'cancelled'],
      ['finished', 'unknown'],
      ['finished', 'success'],
      ['failed_before_dispatch', null],
      ['finished', 'success'],
      ['finished', 'success'],
    ]);
    expect((await verifyJournal(journalOf(host.paths))).fault).toBeUndefined();
  },
);
