import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { scripted } from '../../fixtures/helpers/scripted.ts';
import { statusOf } from '../../fixtures/host-status';
import { modernMeta, rawAgent } from '../../fixtures/raw-agent';
import { ALLOW_ALL, jobOf, serve, textOf } from '../../fixtures/served-host';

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

test('when no host returns, a private one serves, and hands over once its job has ended', async () => {
  const jobs = { shellPromoteSeconds: 0.2 };
  host = await serve({ ...ALLOW_ALL, mcpServers, jobs, limits: { reconnectSeconds: 0.1 } });
  const agent = await host.agent();
  const helperPid = async () => JSON.parse(textOf(await agent.call('s__about'))).pid;
  await helperPid();
  const [{ id }] = await sessions();
  await host.kill('SIGTERM');

  const privateHelper = await helperPid();
  const gate = join(host.root, 'gate');
  const job = jobOf(
    await agent.call('shell', { command: `until [ -e ${gate} ]; do sleep 0.05; done; echo opened` }),
  );
  await host.start();
  expect(await helperPid()).toBe(privateHelper);
  expect(await sessions()).toEqual([]);

  writeFileSync(gate, '');
  await expect.poll(sessions).toMatchObject([{ id, agent: 'legacy-agent' }]);
  expect(textOf(await agent.call('job_wait', { job }))).toContain('opened');
  expect(() => process.kill(privateHelper, 0)).toThrow('ESRCH');
  const records = await host.records();
  expect(records.map(({ tool }) => tool)).toEqual(['about', 'about', 'shell', 'about', 'job_wait']);
  expect(new Set(records.map((record) => record.session_id))).toEqual(new Set([id]));
});

test('in a private host, rules apply, and questions go through elicitation or are refused', async () => {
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

test('a private host ends with its agent, withdraws its question, and leaves no helper', async () => {
  host = await serve({ mcpServers, approvals: { rules: [{ tool: 's__about', decision: 'allow' }] } });
  await host.kill('SIGTERM');
  const agent = launch();
  await agent.initialize('2025-11-25', { elicitation: {} });
  const { pid } = JSON.parse(textOf((await agent.call('s__about')).result));
  agent.send({
    id: 'asked',
    method: 'tools/call',
    params: { name: 'shell', arguments: { command: 'touch asked' } },
  });
  await agent.hears(({ method }) => method === 'elicitation/create');
  expect(await agent.close()).toEqual([0, null]);
  expect(() => process.kill(pid, 0)).toThrow('ESRCH');
  expect((await host.records()).map(({ state }) => state)).toEqual(['finished', 'cancelled']);
});

test("a private host's shell job outlives its agent, and the next host takes it over", async () => {
  host = await serve({ ...ALLOW_ALL, jobs: { shellPromoteSeconds: 0.1 } });
  await host.kill('SIGTERM');
  const gate = join(host.root, 'gate');
  const first = launch();
  await first.initialize();
  const { result } = await first.call('shell', {
    command: `until [ -e ${gate} ]; do sleep 0.05; done; echo kept`,
  });
  await first.close();
  writeFileSync(gate, '');
  const second = await host.agent();
  expect(textOf(await second.call('job_wait', { job: jobOf(result) }))).toMatch(/^kept$/m);
});

test('a private host that cannot start says why, and is tried again for the next request', async () => {
  host = await serve(ALLOW_ALL);
  await host.kill('SIGTERM');
  const obstacle = join(host.home, 'workspaces');
  rmSync(obstacle, { recursive: true, force: true });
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
