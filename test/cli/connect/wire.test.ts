import fc from 'fast-check';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { AgentProfiles } from '../../../src/agents/profiles';
import { runningHost } from '../../../src/gateway/socket/host-cards';
import { dial } from '../../../src/state/sockets';
import { scripted } from '../../fixtures/helpers/scripted.ts';
import { statusOf } from '../../fixtures/host-status';
import { modernMeta, rawAgent } from '../../fixtures/raw-agent';
import { ALLOW_ALL, serve, textOf } from '../../fixtures/served-host';
import { CLI, scratch } from '../../fixtures/workspace';

const LIMIT = 400_000;
const config = { ...ALLOW_ALL, limits: { messageBytes: LIMIT }, mcpServers: { s: scripted() } };
let host, agent;
const agents = [];

function launch(options?, workspace = host) {
  agents.push(rawAgent(workspace, options));
  return agents.at(-1);
}
const status = () => statusOf(host);

/** The host's own answer. Through `connect`, a handshake that takes it a second is answered in its place. */
async function fromHost(method, params) {
  const socket = await dial((await runningHost(host.home, host.paths.id)).address);
  const lines = createInterface(socket)[Symbol.asyncIterator]();
  async function exchange(message) {
    socket.write(`${JSON.stringify(message)}\n`);
    return JSON.parse((await lines.next()).value);
  }
  await exchange({ kind: 'agent', secret: randomUUID(), folder: host.folder });
  const { result } = await exchange({ jsonrpc: '2.0', id: 1, method, params });
  socket.destroy();
  return result;
}

beforeAll(async () => {
  host = await serve(config);
  agent = launch();
  await agent.initialize('2025-03-26');
  await agent.request('tools/list');
});
afterAll(async () => {
  await Promise.all(agents.map((each) => each.close()));
  await host.stop();
});

test.each(['connect', 'hook'])('what %s loads at its start has no SDK, zod or commander in it', (name) => {
  const bundle = [CLI, join(CLI, '..', `${name}.js`)].map((file) => readFileSync(file, 'utf8')).join('');
  expect(bundle).not.toMatch(/ZodError|ProtocolError|CommanderError/);
  expect(bundle.length).toBeLessThan(name === 'hook' ? 80_000 : 60_000);
});

test.each([
  ['2024-11-05', '2024-11-05', ['text', 'resource']],
  ['2025-03-26', '2025-03-26', ['text', 'audio']],
  ['2025-06-18', '2025-06-18', ['resource_link', 'audio']],
  ['2025-11-25', '2025-11-25', ['resource_link', 'audio']],
  ['2031-01-01', '2025-11-25', ['resource_link', 'audio']],
])('an agent that asks for %s gets %s, and only blocks that it knows', async (asked, agreed, types) => {
  const old = launch();
  expect((await old.initialize(asked)).protocolVersion).toBe(agreed);
  const content = [
    { type: 'resource_link', uri: 'scripted://linked', name: 'linked' },
    { type: 'audio', data: 'AAAA', mimeType: 'audio/wav' },
  ];
  const { result } = await old.call('s__result', { result: { content } });
  expect(result.content.map(({ type }) => type)).toEqual(types);
  expect(JSON.stringify(result)).toMatch(/scripted:\/\/linked.*AAAA/);
});

test("with no host, connect's own handshake is the host's but for the helpers' instructions", async () => {
  const hostless = scratch();
  const alone = launch({}, hostless);
  const clientInfo = { name: 'raw', version: '1' };
  for (const request of [
    ['server/discover', { _meta: modernMeta() }],
    ['initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo }],
  ]) {
    const [{ result: own }, hosts] = await Promise.all([alone.request(...request), fromHost(...request)]);
    expect({ ...own, instructions: hosts.instructions }).toEqual(hosts);
    expect(hosts.instructions).toContain(own.instructions);
    expect(hosts.instructions).toContain('A scripted helper for tests.');
  }
  await alone.close();
  expect(existsSync(join(hostless.paths.state, 'journal'))).toBe(false);
  hostless.remove();
});

test('a host that hangs does not hold up the handshake', async () => {
  host.child.kill('SIGSTOP');
  const patient = launch();
  const greeting = await patient.initialize().finally(() => host.child.kill('SIGCONT'));
  expect(greeting.serverInfo.name).toBe('callkeeper');
  expect(textOf((await patient.call('s__echo', { text: 'back' })).result)).toBe('back');
  expect(patient.heard.filter(({ id }) => id === 1)).toHaveLength(1);
});

test('a message at the limit runs, and one a byte longer is refused until the limit is raised', async () => {
  const line = (id, bytes) => {
    const message = (pad) => ({ id, method: 'tools/call', params: { name: 's__echo', arguments: { pad } } });
    return message('x'.repeat(bytes - JSON.stringify({ jsonrpc: '2.0', ...message('') }).length));
  };
  agent.send(line('over', LIMIT + 1));
  agent.send(line('at', LIMIT));
  expect((await agent.replyTo('over')).error.message).toContain('limits.messageBytes');
  expect((await agent.replyTo('at')).result.isError).toBeFalsy();

  host.writeConfig({ ...config, limits: { messageBytes: 2 * LIMIT } });
  const pad = 'x'.repeat(LIMIT);
  await expect.poll(async () => (await agent.request('ping', { pad })).result).toEqual({});
});

test('bad lines get errors, and the connection lives', async () => {
  agent.child.stdin.write('not json\r\n');
  expect((await agent.replyTo(null)).error.code).toBe(-32700);
  agent.send({ id: 'array', method: 'tools/list', params: [] });
  expect((await agent.replyTo('array')).error.code).toBe(-32600);
  expect((await agent.request('tools/call', { name: 7 })).error.code).toBe(-32602);
  expect((await agent.request('approvals/allow')).error.code).toBe(-32601);

  const methods = ['ping', 'tools/call', 'resources/read', 'notifications/cancelled', 'subscriptions/listen'];
  const members = {
    jsonrpc: fc.constant('2.0'),
    method: fc.constantFrom(...methods),
    params: fc.jsonValue(),
  };
  const nearly = fc.record({ ...members, id: fc.constantFrom('z', 1.5, null, {}) }, { requiredKeys: [] });
  for (const value of fc.sample(fc.oneof(fc.jsonValue(), nearly, fc.array(nearly)), 300)) {
    agent.child.stdin.write(`${JSON.stringify(value)}\n`);
  }
  expect(textOf((await agent.call('s__echo', { text: 'alive' })).result)).toBe('alive');
});

test('a batch gets one array of replies', async () => {
  const batch = [
    { id: 'b1', method: 'ping' },
    { method: 'notifications/unknown' },
    { id: 'b2', method: 'ping' },
  ];
  agent.child.stdin.write(`${JSON.stringify(batch.map((member) => ({ jsonrpc: '2.0', ...member })))}\n`);
  const replies = await agent.hears((heard) => heard[0]?.id === 'b1');
  expect(replies).toMatchObject([{ result: {} }, { id: 'b2', result: {} }]);
});

test('an agent that stops reading holds up nobody else, and loses no reply', async () => {
  const slow = launch();
  await slow.initialize();
  slow.child.stdout.pause();
  const ids = Array.from({ length: 60 }, (_, index) => `big${index}`);
  for (const id of ids)
    slow.send({ id, method: 'tools/call', params: { name: 's__big', arguments: { bytes: 60_000 } } });
  expect(textOf((await agent.call('s__echo', { text: 'free' })).result)).toBe('free');
  slow.child.stdout.resume();
  for (const id of ids) expect(textOf((await slow.replyTo(id)).result)).toHaveLength(60_000);
});

test('an agent with a stripped environment finds the host, and starts in its own folder', async () => {
  const cwd = join(host.folder, 'deep');
  mkdirSync(cwd);
  const stripped = launch({ cwd, env: { CALLKEEPER_HOME: host.home } });
  await stripped.initialize();
  expect(textOf((await stripped.call('shell', { command: 'pwd' })).result)).toContain(cwd);
  expect((await status()).sessions).toContainEqual(expect.objectContaining({ agent: 'raw', folder: cwd }));
  await stripped.close();
  await expect.poll(async () => (await status()).sessions.map(({ folder }) => folder)).not.toContain(cwd);
});

test("a session's id, as a record shows it, does not give that session", async () => {
  const [{ id }] = (await status()).sessions;
  const socket = await dial((await runningHost(host.home, host.paths.id)).address);
  socket.resume().write(`${JSON.stringify({ kind: 'agent', secret: id, id, folder: '/claimant' })}\n`);
  const claimant = async () => (await status()).sessions.find(({ folder }) => folder === '/claimant');
  await expect.poll(claimant).toBeDefined();
  expect((await claimant()).id).not.toBe(id);
  socket.destroy();
});

test("an agent's profile decides its built-in tools, live, and a wrong token is reported", async () => {
  const profiles = new AgentProfiles(host.paths);
  const { token } = profiles.ensure('own-files', { builtins: { files: false } });
  const known = launch({ env: { ...host.env, CALLKEEPER_TOKEN: token } });
  await known.initialize();
  const names = async () => (await known.request('tools/list')).result.tools.map(({ name }) => name);
  expect(await names()).not.toContain('view');
  expect((await known.call('view', { path: '.' })).error.code).toBe(-32602);
  profiles.update('own-files', { builtins: { files: true } });
  await known.hears(({ method }) => method === 'notifications/tools/list_changed');
  expect(await names()).toContain('view');

  const stranger = launch({ env: { ...host.env, CALLKEEPER_TOKEN: 'wrong' } });
  await expect.poll(() => stranger.stderr).toContain('callkeeper setup');
});

test('--helper offers its own names and the job tools, and names the helpers if it is wrong', async () => {
  const one = launch({ args: ['--helper', 's'] });
  await one.initialize();
  const names = (await one.request('tools/list')).result.tools.map(({ name }) => name);
  expect(names).toEqual(
    expect.arrayContaining(['echo', 'job_wait', 'job_list', 'job_cancel', 'read_output']),
  );
  expect(names.filter((name) => /^(shell|view|s__)/.test(name))).toEqual([]);
  expect(textOf((await one.call('echo', { text: 'own' })).result)).toBe('own');
  expect((await one.call('job_list')).result.isError).toBeFalsy();
  expect((await one.request('prompts/list')).result.prompts).toMatchObject([{ name: 'greet' }]);

  const wrong = launch({ args: ['--helper', 'typo'] });
  await wrong.initialize();
  expect((await wrong.request('tools/list')).error.message).toContain('The helpers are: s.');
});

test('connect answers a piped request, and explains bad options', async () => {
  const input = JSON.stringify({
    jsonrpc: '2.0',
    id: 1,
    method: 'tools/list',
    params: { _meta: modernMeta() },
  });
  const piped = await host.cli(['connect'], { input });
  expect(JSON.parse(piped.stdout).result.tools[0].name).toBe('shell');
  expect(await host.cli(['connect', '--helpr', 's'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('--helper'),
  });
  const missing = await host.cli(['connect', '--workspace', 'missing']);
  expect([missing.status, missing.stdout, missing.stderr]).toEqual([
    1,
    '',
    expect.stringContaining('not a folder'),
  ]);
});

test("status shows an agent's name as plain text, and says when no host runs", async () => {
  const clientInfo = { name: 'evil\u001b[2J\nHelpers:', version: '1' };
  await launch().request('tools/list', {
    _meta: modernMeta({}, { 'io.modelcontextprotocol/clientInfo': clientInfo }),
  });
  const { stdout } = await host.cli(['status']);
  expect(stdout).toMatch(/^Helpers:\n {2}s {2}\w+/m);
  expect(stdout).toMatch(/evil.+Helpers:, in /);
  expect(stdout).not.toContain('\u001b');
  const elsewhere = await host.cli(['status', '--workspace', host.home]);
  expect([elsewhere.status, elsewhere.stderr]).toEqual([1, expect.stringContaining('No host is running')]);
});
