import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { jobsFolder } from '../../src/processes/warden/command-store';
import { deleteFolder } from '../fixtures/live-folders.mjs';
import {
  census,
  FOUR_KINDS,
  fourKinds,
  gate,
  idle,
  idlers,
  newTag,
  SETSID,
} from '../fixtures/process-census';
import { ALLOW_ALL, serve, textOf } from '../fixtures/served-host';
import { hostParts } from './host-parts';
import { expectNothingLeft, QUICK } from './scenes';

/** Runs a command to its end, and releases it as the pipeline does. */
async function finish(host, command) {
  const { callId, done } = host.shell(command);
  const { text } = await done;
  host.processes.release(callId);
  return { callId, text };
}

test('what a command left running survives a crash and the loss of the temp folder, is listed, and can be stopped', async () => {
  const [tag, temp] = [newTag(), mkdtempSync(join(tmpdir(), 'ck-'))];
  const config = { ...ALLOW_ALL, ...QUICK, jobs: { shellPromoteSeconds: 600 } };
  const host = await serve(config, { env: { TMPDIR: temp } });
  onTestFinished(host.stop);
  const agent = await host.agent();
  const leave = async (command) => {
    const text = textOf(await agent.call('shell', { command }));
    return /left something running: .*\(pid \d+\).* job_cancel with job "(.+?)"/.exec(text)[1];
  };
  const quiet = await leave(`nohup ${idle(tag, 'quiet')} >/dev/null 2>&1 &`);
  deleteFolder(temp);
  const loud = await leave(`${idle(tag, 'loud', `${gate('go')}; echo listening > /dev/stderr;`)} &`);

  await host.restart();
  const next = await host.agent();
  const { kept } = JSON.parse((await host.cli(['status', '--json'])).stdout);
  expect(kept.map(({ id }) => id)).toEqual([quiet, loud]);
  expect(textOf(await next.call('job_list'))).toMatch(new RegExp(`${quiet} \\(nohup .* left running: `));
  writeFileSync(join(host.folder, 'go'), '');
  expect(textOf(await next.call('job_wait', { job: loud, until: 'listening' }))).toMatch(
    /now contains "listening"[^]*job_cancel[^]*listening\n/,
  );

  await expect.poll(() => idlers(tag)).toEqual(['loud', 'quiet']);
  const [{ pid }] = census(`^${tag}-quiet`);
  expect(textOf(await next.call('job_cancel', { job: quiet }))).toContain(
    `left running: sleep (pid ${pid}).`,
  );
  expect(idlers(tag)).toEqual(['loud']);
  expect((await host.cli(['stop', loud])).stdout).toMatch(/^Stopped what .* sleep \(pid \d+\)/);
  expect(idlers(tag)).toEqual([]);
  expect(await host.cli(['stop', loud])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Nothing is running'),
  });
  expect(readdirSync(jobsFolder(host.paths))).toEqual([]);
});

test('one that exits by itself leaves the list, and the warden stops the rest when no host returns', async () => {
  const [tag, host] = [newTag(), hostParts({ jobs: { orphanSeconds: 0.2 } })];
  await finish(host, `(${gate('go')}) &`);
  const { callId } = await finish(host, fourKinds(tag));
  expect((await finish(host, 'true')).text).not.toContain('left something');
  expect(host.processes.kept.list()).toHaveLength(2);
  host.open('go');
  await expect.poll(() => host.processes.kept.list().map(({ id }) => id)).toEqual([callId]);
  await expect.poll(() => idlers(tag)).toEqual(FOUR_KINDS);
  await host.processes.close('leave-jobs');
  await expectNothingLeft(tag, host.workspace);

  const next = hostParts({}, { workspace: host.workspace });
  await next.adopt(() => false);
  expect(next.processes.kept.list()).toEqual([]);
  await expect.poll(() => readdirSync(jobsFolder(host.paths))).toEqual([]);
});

test('a host that stops sends a kept process one SIGTERM', async () => {
  const host = hostParts({ output: { graceSeconds: 60 } });
  const script = `trap 'echo term >> got' TERM; touch up; until [ -e got ]; do sleep 0.02; done; sleep 0.3`;
  await finish(host, `(${script}) & ${gate('up')}`);
  await host.processes.close('stop');
  expect(readFileSync(join(host.workspace.folder, 'got'), 'utf8')).toBe('term\n');
});

test('with the state folder deleted, a job can be cancelled and kept processes are still handed over', async () => {
  const [tag, host] = [newTag(), hostParts({ output: { graceSeconds: 60 } })];
  const { callId } = await finish(host, `${idle(tag, 'kept')} &`);
  const job = host.shell(`echo up; ${gate('never')}`);
  await job.printed('up');
  deleteFolder(host.paths.home);
  expect(await job.stop()).toMatchObject({ outcome: 'cancelled', text: expect.stringContaining('deleted') });
  await host.processes.close('leave-jobs');

  const next = hostParts({}, { workspace: host.workspace });
  await next.adopt(() => false);
  expect(await next.processes.kept.stop(callId)).toHaveLength(1);
  expect(idlers(tag)).toEqual([]);
});

test("a pane that the user opened on an agent's tmux server is left alone, and so is the server", async () => {
  const [tag, host] = [newTag(), hostParts()];
  // A server is known by its name alone, so bash under that name can be one. It opens a pane for each file.
  const { folder } = host.workspace;
  mkdirSync(join(folder, 'bin'));
  symlinkSync(
    execFileSync('bash', ['-c', 'echo $BASH'], { encoding: 'utf8' }).trim(),
    join(folder, 'bin/tmux'),
  );
  const pane = `read name < pane; ${SETSID} bash -c "exec -a ${tag}-$name sleep 120" & echo > opened`;
  writeFileSync(join(folder, 'server'), `for i in 1 2 3; do ${pane}; done; wait`);
  execFileSync('mkfifo', ['pane', 'opened'], { cwd: folder });
  const open = (name) => `echo ${name} > pane; cat opened # tmux`;
  onTestFinished(() => census(`^${tag}-`).forEach(({ pid }) => process.kill(pid)));

  const { callId } = await finish(
    host,
    `${SETSID} bin/tmux server ${tag} >/dev/null 2>&1 & ${open('first')}`,
  );
  spawnSync('bash', ['-c', open('users')], { cwd: folder });
  await expect.poll(() => idlers(tag)).toEqual(['first', 'users']);
  await host.processes.close('leave-jobs');
  const next = hostParts({}, { workspace: host.workspace });
  await next.adopt(() => false);
  await finish(next, open('second'));
  await expect.poll(() => idlers(tag)).toEqual(['first', 'second', 'users']);

  expect(await next.processes.kept.stop(callId)).toHaveLength(2);
  await next.processes.close('stop');
  await expect.poll(host.wardens).toEqual([]);
  expect([idlers(tag), census(`tmux server ${tag}`).length]).toEqual([['users'], 1]);
});

test.each(['is cancelled', 'ends by itself'])(
  "the user's session on the tmux server of a running command lives on when that command %s",
  async (ending) => {
    const [tag, host] = [newTag(), hostParts()];
    const { folder } = host.workspace;
    const open = (verb, name) =>
      `tmux -S tmux.sock -f /dev/null ${verb} -d bash -c 'exec -a ${tag}-${name} sleep 120'`;
    onTestFinished(() => census(`^${tag}-`).forEach(({ pid }) => process.kill(pid)));
    const job = host.shell(`${open('new-session', 'one')}; ${open('new-window', 'two')}; ${gate('end')}`);
    await expect.poll(() => idlers(tag)).toEqual(['one', 'two']);
    execFileSync('bash', ['-c', open('new-session', 'users')], { cwd: folder });
    await expect.poll(() => idlers(tag)).toEqual(['one', 'two', 'users']);

    if (ending === 'is cancelled') expect((await job.stop()).outcome).toBe('cancelled');
    else {
      host.open('end');
      await job.done;
      expect(await host.processes.kept.stop(job.callId)).toHaveLength(2);
    }
    await host.processes.close('stop');
    await expect.poll(host.wardens).toEqual([]);
    expect(idlers(tag)).toEqual(['users']);
  },
);

test('cancelling the command that started screen stops only its first window', async () => {
  const [tag, host] = [newTag(), hostParts()];
  const { folder } = host.workspace;
  const bash = execFileSync('bash', ['-c', 'echo $BASH'], { encoding: 'utf8' }).trim();
  symlinkSync(bash, join(folder, 'screen'));
  const window = (name) => `${SETSID} bash -c "exec -a ${tag}-${name} sleep 120" &`;
  // Start times are in hundredths of a second.
  const server = `${window('first')} sleep 0.02; ${window('users')} wait`;
  writeFileSync(join(folder, 'server'), server);
  onTestFinished(() => census(`^${tag}-`).forEach(({ pid }) => process.kill(pid)));
  const job = host.shell(`${SETSID} ./screen server >/dev/null 2>&1 & ${gate('never')}`);
  await expect.poll(() => idlers(tag)).toEqual(['first', 'users']);
  await job.stop();
  expect(idlers(tag)).toEqual(['users']);
});

test('`callkeeper stop` works on a deleted workspace, and leaves a note in the record', async () => {
  const [tag, host] = [newTag(), await serve({ ...ALLOW_ALL, jobs: { shellPromoteSeconds: 600 } })];
  onTestFinished(host.stop);
  const agent = await host.agent();
  const text = textOf(await agent.call('shell', { command: `${idle(tag, 'kept')} &` }));
  const [, id] = /job_cancel with job "(.+?)"/.exec(text);
  deleteFolder(host.folder);
  const cli = (...args) => host.cli([...args, '--workspace', host.folder], { cwd: host.root });
  expect((await cli('stop', id)).stdout).toMatch(/^Stopped what/);
  await expect
    .poll(async () => JSON.parse((await cli('log', '--json')).stdout).notes[0]?.text)
    .toMatch(/^callkeeper stop: Stopped what .* \(pid \d+\)/);
});
