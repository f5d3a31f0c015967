import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { census, FOUR_KINDS, fourKinds, gate, idlers, newTag } from '../fixtures/process-census';
import { ALLOW_ALL, serve, textOf } from '../fixtures/served-host';
import { expectBounded, expectNothingLeft, INVALID, PER_CALL, QUICK, wrapped } from './scenes';

// Each test puts a shell command and a helper through the same ordeal, in a served host.

async function stage(helper, config = {}) {
  const [tag, shellTag] = [newTag(), newTag()];
  const host = await serve({ ...ALLOW_ALL, ...QUICK, mcpServers: { h: helper(tag) }, ...config });
  onTestFinished(host.stop);
  const agent = await host.agent();
  await agent.listTools();
  const path = (name) => join(host.folder, name);

  /** The stored records of the calls, by tool, once all have ended. It then ends the host. */
  async function aftermath(count) {
    let records;
    const ended = async () => (records = await host.records()).filter(({ times }) => times.ended).length;
    await expect.poll(ended).toBe(count);
    const { stderr } = JSON.parse((await host.cli(['status', '--json'])).stdout);
    expect(stderr.retainedBytes).toBe(0);
    expect(stderr.peakBytes).toBeLessThanOrEqual(count * PER_CALL);
    records.forEach(expectBounded);
    await host.kill('SIGTERM');
    await expectNothingLeft(`${tag}|${shellTag}`, host);
    return { ...Object.fromEntries(records.map((record) => [record.tool, record])), peak: stderr.peakBytes };
  }
  return { host, agent, tag, shellTag, path, aftermath, open: (name) => writeFileSync(path(name), '') };
}

test('an external success, then a flood, then a cancel during the clean-up', async () => {
  const noise = 'yes cleaning | head -c 2000000 >&2';
  const { agent, shellTag, path, aftermath } = await stage(
    (tag) => wrapped(tag, `${gate('helper-rows')}; ${noise}; touch helper-flooded`),
    { output: { graceSeconds: 60 } },
  );
  const cancel = new AbortController();
  const command = `echo done >> rows; trap '${noise}; exit 5' TERM; ${fourKinds(shellTag)} ${noise}; true > flooded; wait`;
  const calls = Promise.allSettled([
    agent.call('shell', { command }, cancel),
    agent.call('h__append', { file: path('helper-rows'), until: 'never' }, cancel),
  ]);
  await expect.poll(() => ['flooded', 'helper-flooded'].map(path).every(existsSync)).toBe(true);
  cancel.abort();
  await calls;

  const { shell, append } = await aftermath(2);
  expect(['rows', 'helper-rows'].map((name) => readFileSync(path(name), 'utf8'))).toEqual([
    'done\n',
    'done\n',
  ]);
  const flooded = { state: 'cancelled_after_dispatch', stderr_bytes_retained: PER_CALL };
  expect(shell).toMatchObject({
    ...flooded,
    outcome: 'cancelled',
    exit_status: 5,
    stderr_bytes_seen: 4_000_000,
  });
  expect(append).toMatchObject({ ...flooded, health: 'effect_unknown', exit_status: null });
});

test('a wrapper that exits while its descendants keep stderr', async () => {
  // These outlast the grace, so the pipe is still held when each record is written.
  const stubborn = (tag) => fourKinds(tag, 'trap "" TERM;');
  const { agent, tag, shellTag, aftermath } = await stage(
    (own) => wrapped(own, `${stubborn(`${own}-2`)} :`),
    {
      output: { graceSeconds: 1 },
    },
  );
  await expect.poll(() => idlers(`${tag}-2`)).toEqual(FOUR_KINDS);
  const before = census(`^${tag}-`).map(({ pid }) => pid);
  await Promise.all([
    agent.call('shell', { command: `${stubborn(shellTag)} echo leaving >&2` }),
    agent.call('h__crash', { stderr: 'leaving\n', status: 4 }),
  ]);
  await expect.poll(() => census(`^${tag}-`).filter(({ pid }) => before.includes(pid))).toEqual([]);
  await expect.poll(() => idlers(shellTag)).toEqual(FOUR_KINDS);

  const { shell, crash } = await aftermath(2);
  const left = { state: 'finished', stderr: 'leaving\n' };
  expect(shell).toMatchObject({ ...left, outcome: 'success', exit_status: 0, stream_end: 'held_open' });
  expect(crash).toMatchObject({ ...left, outcome: 'unknown', exit_status: 4 });
});

test('invalid bytes in one oversized line leave a good result good', async () => {
  const { agent, aftermath } = await stage(wrapped);
  const results = [
    await agent.call('shell', { command: `echo fine; ${INVALID.command}` }),
    await agent.call('h__print', { ...INVALID.print, text: 'fine', ms: 300 }),
  ];
  for (const result of results) {
    expect(result.isError).toBeFalsy();
    expect(textOf(result)).toContain('fine');
    expect(Buffer.byteLength(textOf(result))).toBeLessThan(30_000 + 500);
  }
  const { shell, print, peak } = await aftermath(2);
  for (const record of [shell, print])
    expect(record).toMatchObject({ outcome: 'success', ...INVALID.record });
  expect(peak).toBe(PER_CALL);
});

test('an agent that disconnects in the middle of its calls', async () => {
  const { host, agent, shellTag, path, open, aftermath } = await stage(wrapped);
  const calls = Promise.allSettled([
    agent.call('shell', { command: `: ${shellTag}; touch began; ${gate('go')}; ${INVALID.command}` }),
    agent.call('h__append', { file: path('helper-began'), until: path('go') }),
  ]);
  await expect.poll(() => ['began', 'helper-began'].map(path).every(existsSync)).toBe(true);
  await agent.close();
  await calls;
  await expect.poll(async () => (await host.records()).map(({ job }) => job)).toEqual([true, true]);
  open('go');

  const { shell, append } = await aftermath(2);
  expect(shell).toMatchObject({ state: 'finished', outcome: 'success', exit_status: 0, ...INVALID.record });
  expect(append).toMatchObject({ state: 'finished', outcome: 'success', exit_status: null });
});
