import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { JobStore } from '../../src/calls/jobs/job-store';
import { hasFailed } from '../../src/contracts/job';
import { hosted } from '../fixtures/own-host';

test("a job's failed check is known to the next host, if the last died before it stored the job's end", async () => {
  const first = await hosted({});
  onTestFinished(first.stop);
  const agent = first.agent();
  const command = 'touch began; until test -e go; do sleep 0.05; done';
  const replying = agent.call('shell', { command, expect: 'never-made' });
  await expect.poll(() => existsSync(join(first.folder, 'began'))).toBe(true);
  agent.disconnect();
  const { callId } = await replying;
  const store = new JobStore(first.paths);
  const running = store.get(callId);
  writeFileSync(join(first.folder, 'go'), '');
  await expect.poll(() => first.host.calls.jobs.get(callId).status).toBe('ended');
  await first.host.close('stop');
  store.save(running);

  const next = await hosted({}, { paths: first.paths });
  onTestFinished(next.stop);
  const job = next.host.calls.jobs.get(callId);
  expect([job.outcome, job.health, hasFailed(job)]).toEqual(['success', 'false_success', true]);
});
