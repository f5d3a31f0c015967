import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { afterEach, expect, test } from 'vitest';
import { installLauncher } from '../../../src/agents/launcher';
import { isRunning } from '../../../src/processes/process-table';
import { gate } from '../../fixtures/gate';
import { scripted } from '../../fixtures/helpers/scripted.ts';
import { statusOf } from '../../fixtures/host-status';
import { hostOf, killHost } from '../../fixtures/hosts';
import { removeTree } from '../../fixtures/live-folders.mjs';
import { modernMeta, rawAgent } from '../../fixtures/raw-agent';
import { ALLOW_ALL, jobOf, serve, textOf } from '../../fixtures/served-host';
import { DIST } from '../../fixtures/workspace';

let host;
const raws = [];
const mcpServers = { s: scripted() };
const launch = (options?) => raws[raws.push(rawAgent(host, options)) - 1];
const sessions = async () => (await statusOf(host)).sessions;
const UPDATED = 'notifications/resources/updated';

afterEach(async () => {
  await Promise.all(raws.splice(0).map((agent) => agent.close()));
  await host.stop();
});

test('agents of both eras outlive a host: cut-off calls are answered, never resent, and the rest goes on', async () => {
  host = await serve({ ...ALLOW_ALL, mcpServers, limits: { reconnectSeconds: 600 } });
  const [old, modern] = [launch(), launch()];
  const uri = 'scripted://note';
  const _meta = modernMeta();
  await old.initialize();
  await old.request('logging/setLevel', { level: 'error' });
  await old.request('resources/subscribe', { uri });
  const notifications = { toolsListChanged: true, resourceSubscriptions: [uri] };
  modern.send({ id: 'listen', method: 'subscriptions/listen', params: { _meta, notifications } });

  const file = join(host.root, 'effects');
  const effects = () =>
    existsSync(file) ? readFileSync(file, 'utf8').split('\n').filter(Boolean).sort() : [];
  const cut = [
    old.call('s__append', { file, text: 'old', until: 'never' }),
    modern.call('s__append', { file, text: 'modern', until: 'never' }, { _meta }),
  ];
  await expect.poll(effects).toHaveLength(2);
  const before = await sessions();
  await host.kill();
  const [oldReply, modernReply] = await Promise.all(cut);
  expect(oldReply.result.isError).toBe(true);
  expect(textOf(oldReply.result)).toContain('it may have run, and it was not sent again');
  expect(modernReply.result).toEqual({ ...oldReply.result, resultType: 'complete' });

  const meanwhile = old.call('s__append', { file, text: 'queued' });
  expect((await old.request('ping')).result).toEqual({});
  await host.start();
  expect(textOf((await meanwhile).result)).toBe('appended');
  await modern.call('s__echo', {}, { _meta });
  expect(effects()).toEqual(['modern', 'old', 'queued']);
  expect(await sessions()).toEqual(expect.arrayContaining(before));

  await old.call('s__log', { level: 'info' });
  await old.call('s__announce', { method: UPDATED, params: { uri } });
  for (const agent of [old, modern]) {
    await agent.hears(({ method }) => method === UPDATED);
    expect(agent.all('notifications/tools/list_changed')).not.toEqual([]);
    expect(agent.heard.filter(({ id }) => typeof id === 'string')).toEqual([]);
  }
  expect(old.all('notifications/message')).toEqual([]);
  expect(modern.all('notifications/subscriptions/acknowledged')).toHaveLength(1);
});

test('in a background host, rules apply, and questions go through elicitation or are refused', async () => {
  host = await serve({ approvals: { rules: [{ tool: 'shell', command: 'echo *', decision: 'allow' }] } });
  await host.kill('SIGTERM');
  const made = (name) => existsSync(join(host.folder, name));

  const mute = await host.agent();
  expect(textOf(await mute.call('shell', { command: 'echo ruled' }))).toContain('ruled');
  expect((await mute.call('shell', { command: 'touch mute' })).isError).toBe(true);
  expect(made('mute')).toBe(false);

  for (const era of ['legacy', 'modern']) {
    const answer = ({ params }) =>
      params.message.includes('touch yes')
        ? { action: 'accept', content: { decision: 'once' } }
        : { action: 'decline' };
    const method = era === 'legacy' ? ElicitRequestSchema : 'elicitation/create';
    const prepare = (client) => client.setRequestHandler(method, answer);
    const agent = await host.agent({ era, capabilities: { elicitation: {} }, prepare });
    await agent.call('shell', { command: `touch yes-${era}` });
    await agent.call('shell', { command: `touch no-${era}` });
    expect([made(`yes-${era}`), made(`no-${era}`)]).toEqual([true, false]);
  }
});

test('agents share one background host, which outlives the first and ends after the last', async () => {
  host = await serve({ mcpServers, approvals: { rules: [{ tool: 's__about', decision: 'allow' }] } });
  await host.kill('SIGTERM');
  const agents = [launch(), launch(), launch()];
  await Promise.all(agents.map((agent) => agent.initialize('2025-11-25', { elicitation: {} })));
  const helperPid = async (agent) => JSON.parse(textOf((await agent.call('s__about')).result)).pid;
  const [pid, ...others] = await Promise.all(agents.map(helperPid));
  expect(others).toEqual([pid, pid]);
  const status = JSON.parse((await host.cli(['status', '--json'])).stdout);
  expect([status.kind, status.sessions.length]).toEqual(['background', 3]);
  const { process: identity } = await hostOf(host);

  const last = agents.pop();
  await Promise.all(agents.map((agent) => (agent.child.kill('SIGKILL'), agent.exited)));
  expect(await helperPid(last)).toBe(pid);
  const params = { name: 'shell', arguments: { command: 'touch asked' } };
  last.send({ id: 'asked', method: 'tools/call', params });
  await last.hears(({ method }) => method === 'elicitation/create');
  expect(await last.close()).toEqual([0, null]);
  await expect.poll(() => isRunning(identity)).toBe(false);
  expect(() => process.kill(pid, 0)).toThrow('ESRCH');
  expect((await host.records()).at(-1).state).toBe('cancelled');
});

test('a background host stays for a job whose agent has left, and a later agent gets its result', async () => {
  host = await serve({ ...ALLOW_ALL, jobs: { shellPromoteSeconds: 0.1, orphanSeconds: 0.1 } });
  await host.kill('SIGTERM');
  const build = gate(host);
  const first = launch();
  await first.initialize();
  const { result } = await first.call('shell', { command: `${build.command}; echo kept` });
  const { pid } = await statusOf(host);
  await first.close();
  await delay(1500);
  const second = await host.agent();
  build.open();
  expect(textOf(await second.call('job_wait', { job: jobOf(result) }))).toMatch(/^kept$/m);
  expect((await statusOf(host)).pid).toBe(pid);
});

test('agents of a subfolder move to a host that opens on the project', async () => {
  host = await serve(ALLOW_ALL);
  await host.kill('SIGTERM');
  const cwd = join(host.folder, 'pkg');
  mkdirSync(cwd);
  const agent = await host.agent({ cwd });
  await agent.listTools();
  await host.start();
  await expect.poll(sessions).toMatchObject([{ folder: cwd }]);
});

test('connect outlives its own files, and starts its next host through the launcher', async () => {
  host = await serve(ALLOW_ALL);
  await host.kill('SIGTERM');
  const old = join(host.root, 'old');
  cpSync(DIST, old, { recursive: true });
  const agent = launch({ cli: join(old, 'cli.js') });
  await agent.initialize();
  await agent.call('shell', { command: 'true' });
  rmSync(old, { recursive: true });
  expect(textOf((await agent.call('shell', { command: 'echo old host' })).result)).toContain('old host');

  await installLauncher({ home: host.home, node: process.execPath, dist: DIST });
  await killHost(host);
  await agent.hears(({ method }) => method === 'notifications/tools/list_changed');
  expect(textOf((await agent.call('shell', { command: 'echo new host' })).result)).toContain('new host');
});

test('connect ends on SIGTERM although its agent has stopped reading', async () => {
  host = await serve();
  writeFileSync(join(host.folder, 'long'), 'a line of some length, to fill a pipe\n'.repeat(1000));
  const agent = launch();
  await agent.initialize();
  agent.child.stdout.pause();
  const params = { name: 'view', arguments: { path: 'long' } };
  for (let id = 100; id < 120; id++) agent.send({ id, method: 'tools/call', params });
  await expect.poll(async () => (await host.records()).length).toBeGreaterThan(10);
  agent.child.kill('SIGTERM');
  expect(await once(agent.child, 'exit')).toEqual([0, null]);
  agent.child.stdout.destroy();
});

test('a background host that cannot start says why, and is tried again for the next request', async () => {
  host = await serve(ALLOW_ALL);
  await host.kill('SIGTERM');
  const obstacle = join(host.home, 'workspaces');
  removeTree(obstacle);
  writeFileSync(obstacle, '');
  const agent = launch();
  await agent.initialize();
  expect((await agent.request('tools/list')).error.message).toContain('could not start, so nothing ran');
  rmSync(obstacle);
  expect((await agent.request('tools/list')).result.tools).not.toEqual([]);
});

test('an agent started in the home folder has no workspace in which to read unasked', async () => {
  host = await serve();
  writeFileSync(join(host.env.HOME, 'diary'), 'private');
  const homeless = await host.agent({ cwd: host.env.HOME });
  expect((await homeless.call('view', { path: 'diary' })).isError).toBe(true);
  expect(await sessions()).toEqual([]);

  await host.agent({ cwd: host.env.HOME, args: ['--workspace', host.folder] });
  await expect.poll(sessions).toMatchObject([{ folder: host.folder }]);
});
