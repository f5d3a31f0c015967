import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { MASK } from '../../src/secrets/redaction';
import { received, scripted } from '../fixtures/helpers/scripted';
import { readFiles } from '../fixtures/live-folders.mjs';
import { hosted } from '../fixtures/own-host';

const SECRET = 'open-sesame-0123456789';
let own;

beforeAll(async () => {
  own = await hosted(
    (file) => ({
      plain: scripted(['--log', file('log')]),
      noisy: scripted(['--banner', 'Welcome!', '--stderr-bytes', '500000']),
      keyed: scripted([], { env: { KEY: '${secret:key}' } }),
      traced: scripted(),
    }),
    { secrets: { ask: async () => SECRET } },
  );
});
afterAll(() => own.stop());

test('starting is recorded as discovery, with no decision and an output budget of its own', () => {
  const [discovery, ...more] = own.discoveries('noisy');
  expect(more).toEqual([]);
  expect(discovery).toMatchObject({
    discovery: true,
    state: 'finished',
    outcome: 'success',
    stderr_bytes_seen: 500_000,
    stderr_bytes_retained: 16_384,
    stderr_truncated: true,
    evidence: { catalog: { complete: true } },
  });
  expect(discovery.decision ?? null).toBeNull();
  expect(own.host.processes.stderr.peakBytes).toBe(0);
});

test('stray lines on stdout are shown, counted and bounded, and the connection lives', async () => {
  const { pid } = own.status('noisy');
  const chunks = ['{"level":"info"}\n', '{"jsonrpc": broken\n', `${'y'.repeat(50_000)}\n`];
  expect((await own.call('noisy__print', { stream: 'stdout', chunks })).text).toBe('waited');
  expect(own.status('noisy')).toMatchObject({ strayLines: 4, pid });
  await expect
    .poll(() => own.channel('noisy'))
    .toMatch(/\[stdout, not protocol, line 4 \(50000 bytes in all\)\] y{2048}\n/);
  expect((await own.call('noisy__flood', { stream: 'stdout', bytes: 18 * 50_000 })).text).toBe('flooded');
  expect(own.status('noisy').strayLines).toBe(50_004);
});

test('a good result stays as it is under a flood, which the record accounts for', async () => {
  const { result, record } = await own.call('plain__flood', { bytes: 20_000_000 });
  expect(result).toEqual({ content: [{ type: 'text', text: 'flooded' }] });
  expect(record()).toMatchObject({
    outcome: 'success',
    exit_status: null,
    stderr_bytes_seen: 20_000_000,
    stderr_bytes_retained: 16_384,
    stderr_shared: false,
    stream_end: 'open',
  });
  expect(own.host.processes.stderr).toMatchObject({ peakBytes: 16_384, retainedBytes: 0 });
  await own.call('plain__print', { chunks: ['\nthe latest line\n'] });
  await expect.poll(() => own.channel('plain')).toMatch(/Skipped \d+ bytes[^]*the latest line\n$/);
});

test('a call gets all the stderr that came before its reply, and the next one none of it', async () => {
  const seen = [];
  for (let round = 0; round < 20; round++)
    seen.push((await own.call('plain__flood', { bytes: 1_000_000 })).record().stderr_bytes_seen);
  expect(new Set(seen)).toEqual(new Set([1_000_000]));
});

test('a failure gives its own error and at most the excerpt limit', async () => {
  const { result, record } = await own.call('plain__flood', { bytes: 100_000, fail: true });
  const [error, excerpt] = result.content.map(({ text }) => text);
  expect(error).toBe('flooded');
  expect(excerpt).toMatch(/^The helper's stderr:\n\[stderr truncated: kept last \d+ of 100000 bytes\]\n/);
  expect(Buffer.byteLength(excerpt)).toBeLessThanOrEqual(4096);
  expect(record().health).toBe('tool_failed');
  expect((await own.call('plain__fail')).result.content).toHaveLength(1);
});

test('calls that overlap say that their stderr is shared', async () => {
  const until = own.file('overlap');
  const first = own.call('plain__wait', { until });
  await expect.poll(() => received(own.file('log'), 'tools/call').at(-1).params.name).toBe('wait');
  const second = await own.call('plain__fail', { stderr: 'whose?\n' });
  writeFileSync(until, '');
  expect(second.text).toContain('shared with other calls');
  for (const { record } of [await first, second])
    expect(record()).toMatchObject({ stderr: 'whose?\n', stderr_shared: true });
});

test('a secret reaches only the helper that names it, and is masked wherever it comes back', async () => {
  expect((await own.call('plain__about', { name: 'KEY' })).json().value).toBeUndefined();
  expect((await own.call('keyed__about', { name: 'KEY' })).json().value).toBe(MASK);
  const { record } = await own.call('keyed__print', {
    chunks: [`key ${SECRET.slice(0, 9)}`, `${SECRET.slice(9)}\n`],
  });
  expect(record().stderr).toBe(`key ${MASK}\n`);
  await expect.poll(() => own.channel('keyed')).toContain(`key ${MASK}\n`);
  expect((await own.call('keyed__fail', { stderr: `${SECRET}\n` })).text).not.toContain(SECRET);

  const agent = own.agent({ 'roots/list': {} });
  await agent.call('keyed__log', { data: SECRET });
  await agent.call('keyed__ask', { method: 'roots/list', params: { data: SECRET } });
  const read = await agent.request('keyed', 'resources/read', { uri: `scripted://${SECRET}` });
  expect([agent.told[0].data, agent.asked[0].data, read.contents[0].uri]).toEqual([
    MASK,
    MASK,
    `scripted://${MASK}`,
  ]);
  expect(Object.values(readFiles(join(own.paths.state, 'catalogs'))).join()).not.toContain(SECRET);
});

test("debugging raises one helper's limits, traces it, marks its records, and ends after ten minutes", async () => {
  const timers = vi.spyOn(globalThis, 'setTimeout');
  own.helpers.debug('traced');
  const [expire] = timers.mock.calls.find(([, ms]) => ms === 600_000);
  timers.mockRestore();
  const flood = async (helper) => (await own.call(`${helper}__flood`, { bytes: 100_000 })).record();

  expect(await flood('traced')).toMatchObject({ debug: true, stderr_bytes_retained: 100_000 });
  expect(await flood('plain')).toMatchObject({ debug: false, stderr_bytes_retained: 16_384 });
  await own.call('traced__echo', { text: SECRET });
  await expect.poll(() => own.channel('traced')).toMatch(/\[sent\] .*"echo"[^]*\[received\] .*redacted/);
  expect(own.channel('traced')).not.toMatch(/Skipped|sesame/);
  expect(own.channel('plain')).not.toContain('[sent]');

  expire();
  expect(own.status('traced').debugUntil).toBeUndefined();
  expect(await flood('traced')).toMatchObject({ debug: false, stderr_bytes_retained: 16_384 });
});
