import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { logsFolder } from '../../../src/processes/log/segments';
import { jobsFolder } from '../../../src/processes/warden/command-store';
import { FOUR_KINDS, fourKinds, gate, idlers, newTag } from '../../fixtures/process-census';
import { hostParts } from '../../processes/host-parts';

const nextHost = ({ workspace }, config = {}) => hostParts(config, { workspace });

test('a job outlives two hosts with the same pid, all its output and its real exit status', async () => {
  const first = hostParts();
  const call = first.shell(`echo $$; ${gate('one')}; echo between; ${gate('two')}; echo $$ >&2; exit 7`);
  await call.printed('\n');
  await first.processes.close('leave-jobs');
  first.open('one');
  await call.printed('between');

  const second = nextHost(first);
  expect(await second.adopt()).toMatchObject([{ callId: call.callId }]);
  await second.processes.close('leave-jobs');
  const third = nextHost(first);
  const [job] = await third.adopt();
  first.open('two');
  expect((await job.done).text).toMatch(/Exit status 7\.\n(\d+)\nbetween\n\1\n$/);

  third.processes.release(job.callId);
  expect(readdirSync(jobsFolder(first.paths))).toEqual([]);
  await third.processes.close('stop');
  await expect.poll(first.wardens).toEqual([]);
});

test('a job that ends with no host is reported after its warden has gone', async () => {
  const first = hostParts();
  await first.shell(`echo up; ${gate('go')}; echo done`).printed('up');
  await first.processes.close('leave-jobs');
  first.open('go');
  await expect.poll(first.wardens).toEqual([]);
  const [job] = await nextHost(first).adopt();
  expect(await job.done).toMatchObject({ outcome: 'success', text: 'Exit status 0.\nup\ndone\n' });
});

test('the warden stops a job that no host returns for, and its completion says so', async () => {
  const config = { jobs: { orphanSeconds: 0.2 } };
  const [tag, first] = [newTag(), hostParts(config)];
  first.shell(`${fourKinds(tag)} wait`);
  await expect.poll(() => idlers(tag)).toEqual(FOUR_KINDS);
  await first.processes.close('leave-jobs');
  await expect.poll(first.wardens).toEqual([]);
  expect(idlers(tag)).toEqual([]);

  const [job] = await nextHost(first, config).adopt();
  const completion = await job.done;
  expect(completion).toMatchObject({ outcome: 'forced_termination', reply: { kind: 'stopped' } });
  expect(completion.text).toMatch(/stopped by Callkeeper's warden.*none returned within 0.2 s/);
});

test('a job whose call is not open is not adopted', async () => {
  const first = hostParts({ output: { graceSeconds: 60 } });
  await first.shell(`echo up; ${gate('never')}`).printed('up');
  await first.processes.close('leave-jobs');
  const second = nextHost(first, { output: { graceSeconds: 60 } });
  expect(await second.adopt(() => false)).toEqual([]);
  await second.processes.close('leave-jobs');

  const [job] = await nextHost(first, { output: { graceSeconds: 60 } }).adopt();
  expect(await job.stop()).toMatchObject({ outcome: 'cancelled', exit: { signal: 'SIGTERM' } });
});

test('a command that its warden had not yet read when the next host came runs once, and is adopted', async () => {
  const first = hostParts();
  await first.shell('true').done;
  const [warden] = first.wardens();
  process.kill(warden.pid, 'SIGSTOP');
  const job = { callId: 'late', command: 'echo ran', folder: first.workspace.folder };
  await first.processes.hold(job, new AbortController().signal);
  void first.processes.close('leave-jobs');
  const [adopted] = await nextHost(first).adopt((id) => id === 'late');
  process.kill(warden.pid, 'SIGCONT');
  expect((await adopted.done).text).toBe('Exit status 0.\nran\n');
});

test('a command that its host never sent is reported as not sent', async () => {
  const first = hostParts();
  const unsent = { callId: 'unsent', command: 'touch ran', folder: first.workspace.folder };
  // It waits for the login environment, and the host closes meanwhile.
  first.processes.hold(unsent, new AbortController().signal).catch(() => {});
  await first.processes.close('leave-jobs');
  const [job] = await nextHost(first).adopt();
  expect(await job.done).toMatchObject({ outcome: 'local_failure', reply: { kind: 'not_sent' } });
  expect(readdirSync(first.workspace.folder)).toEqual([]);
});

test('a host that stops takes its jobs with it', async () => {
  const [tag, host] = [newTag(), hostParts()];
  const call = host.shell(`${fourKinds(tag)} wait`);
  await expect.poll(() => idlers(tag)).toEqual(FOUR_KINDS);
  await host.processes.close('stop');
  expect(idlers(tag)).toEqual([]);
  expect((await call.done).text).toContain('stopped because Callkeeper shut down');
});

test.each([
  ['SIGKILL', 'unknown'],
  ['SIGTERM', 'forced_termination'],
])(
  'if the warden gets %s its job is swept and ends as %s, and the next one runs',
  async (signal, outcome) => {
    const [tag, host] = [newTag(), hostParts()];
    const call = host.shell(`${fourKinds(tag)} wait`);
    await expect.poll(() => idlers(tag)).toEqual(FOUR_KINDS);
    const [warden] = host.wardens();
    process.kill(warden.pid, signal);
    expect((await call.done).outcome).toBe(outcome);
    expect(idlers(tag)).toEqual([]);
    await expect.poll(() => host.wardens().filter(({ pid }) => pid !== warden.pid)).toHaveLength(1);
    expect((await host.shell('true').done).outcome).toBe('success');
  },
);

function withSamples(log = 'v1') {
  const host = hostParts();
  const samples = join(import.meta.dirname, '../../fixtures/formats');
  cpSync(join(samples, 'shell-jobs'), jobsFolder(host.paths), { recursive: true });
  cpSync(join(samples, 'sealed/keys'), join(host.paths.home, 'keys'), { recursive: true });
  cpSync(join(samples, 'job-log', log), logsFolder(host.paths), { recursive: true });
  return host;
}

test.each(['v1', 'encrypted'])('opens a stored job, and its %s log', async (log) => {
  const [job] = await withSamples(log).adopt();
  expect(await job.done).toMatchObject({
    text: 'The command failed. Exit status 2.\nbuilding\nfailed\n',
    stderr: { stderr: 'failed\n', stderr_bytes_seen: 7 },
  });
});

test('an old entry that no open call wants is cleared away', async () => {
  const host = withSamples();
  expect(await host.adopt(() => false)).toEqual([]);
  await expect.poll(() => readdirSync(jobsFolder(host.paths))).toEqual([]);
});
