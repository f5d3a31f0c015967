import { writeFileSync } from 'node:fs';
import { afterEach, expect, test } from 'vitest';
import { helperSchema } from '../../src/config/schema/helper';
import { restartDelayMs } from '../../src/helpers/lifecycle/restart';
import { received, scripted } from '../fixtures/helpers/scripted';
import { hosted } from '../fixtures/own-host';
import { isAlive } from '../fixtures/process-census';

const open = [];
const start = async (...args) => (open.unshift(await hosted(...args)), open[0]);
afterEach(async () => {
  for (const own of open.splice(0)) await own.stop();
});

const pidOf = async (agent, helper) => (await agent.call(`${helper}__about`)).json().pid;

test('a later host lists from its cache, starts on first need, and shares one process among agents', async () => {
  const first = await start((file) => ({ h: scripted(['--log', file('log')]) }));
  const tools = first.toolsOf('h');
  await first.host.close('stop');
  const second = await start({}, { paths: first.paths });
  expect(second.toolsOf('h')).toEqual(tools);
  expect(second.status('h').state.kind).toBe('stopped');

  const pids = await Promise.all(Array.from({ length: 5 }, () => pidOf(second.agent(), 'h')));
  expect(new Set(pids).size).toBe(1);
  expect(received(first.file('log'), 'started')).toHaveLength(2);
  await second.host.close('stop');
  expect(isAlive(pids[0])).toBe(false);
});

test("a helper for each session has a process for each, which outlasts the session's calls and no more", async () => {
  const own = await start((file) => ({ h: scripted(['--log', file('log')], { perSession: true }) }));
  const [one, two] = [own.agent(), own.agent()];
  const pids = [await pidOf(one, 'h'), await pidOf(two, 'h')];
  expect(received(own.file('log'), 'started').map(({ pid }) => pid)).toEqual(pids);

  const waiting = one.call('h__wait', { until: own.file('gate') });
  await expect.poll(() => received(own.file('log'), 'tools/call')).toHaveLength(3);
  one.disconnect();
  writeFileSync(own.file('gate'), '');
  await expect.poll((await waiting).record).toMatchObject({ outcome: 'success' });
  await expect.poll(() => isAlive(pids[0])).toBe(false);
  expect(await pidOf(two, 'h')).toBe(pids[1]);
  expect(own.status('h').runs).toBe(1);
});

test('stopping when idle is opt-in, waits for calls, and is undone by the next one', async () => {
  const own = await start({ idle: scripted([], { stopWhenIdleSeconds: 0.1 }), kept: scripted() });
  expect((await own.call('idle__wait', { ms: 300 })).text).toBe('waited');
  const pid = await pidOf(own, 'idle');
  await expect.poll(() => isAlive(pid)).toBe(false);
  expect([own.status('idle').state.kind, own.status('kept').state.kind]).toEqual(['stopped', 'running']);
  expect(await pidOf(own, 'idle')).not.toBe(pid);
});

test('a crash fails its calls as unknown, takes its descendants along, and is followed by a restart', async () => {
  const own = await start((file) => ({ h: scripted(['--log', file('log')], { restartSeconds: 0.01 }) }));
  const descendant = Number((await own.call('h__spawn', { detached: true })).text);
  const bystander = own.call('h__wait', { until: own.file('never') });
  await expect.poll(() => received(own.file('log'), 'tools/call')).toHaveLength(2);
  const crashed = await own.call('h__crash', { stderr: 'out of memory\n', status: 7 });

  expect(crashed.text).toMatch(/exited with status 7[^]*out of memory/);
  for (const { record } of [crashed, await bystander]) {
    expect(record()).toMatchObject({ outcome: 'unknown', health: 'effect_unknown', exit_status: 7 });
  }
  await expect.poll(() => own.status('h')).toMatchObject({ state: { kind: 'running' }, restarts: 1 });
  await expect.poll(() => isAlive(descendant)).toBe(false);
  expect(received(own.file('log'), 'tools/call')).toHaveLength(3);
});

test('a crash loop stops and says why, until the user restarts it', async () => {
  const flags = (file) => ['--log', file('log'), '--stderr', 'no database', '--exit-after-list', '2'];
  const own = await start((file) => ({ h: scripted(flags(file), { restartSeconds: 0.01 }) }));
  await expect.poll(() => own.status('h').state.kind).toBe('failed');
  expect(own.status('h').state).toMatchObject({
    cause: expect.stringMatching(/5 times in a row.*status 2/),
    stderr: 'no database',
  });

  const { text, record } = await own.call('h__echo');
  expect(text).toMatch(/not sent.*5 times in a row[^]*no database/);
  expect(record()).toMatchObject({ outcome: 'local_failure', health: 'tool_failed' });
  expect(received(own.file('log'), 'started')).toHaveLength(5);
  await own.helpers.restart('h');
  expect(received(own.file('log'), 'started').length).toBeGreaterThan(5);
});

test('the back-off doubles, up to a minute', () => {
  const delays = (remote) => Array.from({ length: 10 }, (_, index) => restartDelayMs(index + 1, 0.5, remote));
  expect(delays(false).filter(Boolean)).toEqual([500, 1000, 2000, 4000]);
  expect(delays(true).slice(-4)).toEqual([32_000, 60_000, 60_000, undefined]);
});

test('stopping during the back-off or the handshake leaves nothing, and fails the waiting call as not sent', async () => {
  const own = await start((file) => ({
    slow: scripted([], { restartSeconds: 600 }),
    mute: scripted(['--silent', '--log', file('log')], { listWaitSeconds: 0.01 }),
  }));
  await own.call('slow__crash');
  expect(own.status('slow').state).toMatchObject({ kind: 'restarting', cause: 'It exited with status 1.' });
  const waiting = own.call('slow__echo');
  await expect.poll(() => own.events.filter(({ kind }) => kind === 'authorized')).toHaveLength(2);
  const { call_id } = own.events.findLast(({ kind }) => kind === 'authorized');
  await expect.poll(() => own.events.findLast((event) => event.call_id === call_id).kind).toBe('dispatched');
  await expect.poll(() => received(own.file('log'), 'server/discover')).toHaveLength(1);
  await Promise.all([own.helpers.stop('slow'), own.helpers.stop('mute')]);
  expect((await waiting).record().evidence.request.reply).toEqual({ kind: 'not_sent' });
  expect(received(own.file('log'), 'started').filter(({ pid }) => isAlive(pid))).toEqual([]);
  expect(own.helpers.status().map(({ state }) => state.kind)).toEqual(['stopped', 'stopped']);
});

test('a call that a stop cuts off is unknown, also when the helper must be killed', async () => {
  const config = { output: { graceSeconds: 0.1 } };
  const own = await start((file) => ({ h: scripted(['--stubborn', '--log', file('log')]) }), { config });
  const waiting = own.call('h__wait', { until: own.file('never') });
  await expect.poll(() => received(own.file('log'), 'tools/call')).toHaveLength(1);
  await own.helpers.stop('h');
  expect((await waiting).record()).toMatchObject({
    outcome: 'unknown',
    exit_signal: 'SIGKILL',
    stream_end: 'eof',
  });
});

test('a config change restarts only what changed', async () => {
  const before = { same: scripted(), changed: scripted(), off: scripted(), gone: scripted() };
  const own = await start(before);
  const pids = Object.fromEntries(own.helpers.status().map(({ name, pid }) => [name, pid]));
  await own.reconfigure({
    same: { ...before.same, trusted: true, disabledTools: ['echo'] },
    changed: { ...before.changed, env: { MARK: 'new' } },
    off: { ...before.off, disabled: true },
    added: scripted(),
  });

  await expect
    .poll(() => [...new Set(own.helpers.tools().map(({ helper }) => helper))])
    .toEqual(['added', 'changed', 'same']);
  expect(await pidOf(own, 'same')).toBe(pids.same);
  expect((await own.call('changed__about', { name: 'MARK' })).json().value).toBe('new');
  await expect.poll(() => [pids.changed, pids.off, pids.gone].filter(isAlive)).toEqual([]);
  expect(own.status('off').state.kind).toBe('disabled');
});

test('a call that was approved for one command never runs on another', async () => {
  const own = await start({ h: scripted() }, { config: { approvals: { default: 'ask' } } });
  const calling = own.call('h__wait');
  await expect.poll(() => own.host.approvals.waiting()).toHaveLength(1);
  const [question] = own.host.approvals.waiting();
  await own.reconfigure({ h: scripted(['--log', own.file('log')]) });
  question.answer({ choice: 'once' });
  expect((await calling).text).toMatch(/reconfigured|changed/);
  expect(received(own.file('log'), 'tools/call')).toEqual([]);
});

test('a probe reports on a helper that is not in the config, and leaves nothing of it', async () => {
  const own = await start({});
  const { status, tools } = await own.helpers.probe('trial', helperSchema.parse(scripted()));
  expect(tools).toContain('trial__echo');
  expect([status.state.kind, isAlive(status.pid), own.helpers.status()]).toEqual(['running', false, []]);
});
