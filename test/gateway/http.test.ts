import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { AgentProfiles } from '../../src/agents/profiles';
import { rememberedPort } from '../../src/gateway/http/port';
import { scripted } from '../fixtures/helpers/scripted.ts';
import { statusOf } from '../fixtures/host-status';
import { httpAgent, withToken } from '../fixtures/http-agent';
import { ALLOW_ALL, serve, textOf } from '../fixtures/served-host';

const LIMIT = 100_000;
const config = { ...ALLOW_ALL, limits: { messageBytes: LIMIT }, mcpServers: { s: scripted() } };
const params = {
  protocolVersion: '2025-11-25',
  capabilities: {},
  clientInfo: { name: 'plain', version: '1' },
};
const INITIALIZE = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params });
const PING = JSON.stringify({ jsonrpc: '2.0', id: 2, method: 'ping' });
let host, token, address;

beforeAll(async () => {
  host = await serve(config);
  expect((await statusOf(host)).http).toBeNull();
  token = withToken(host);
  while (!address) address = (await statusOf(host)).http;
  expect(address).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
});
afterAll(() => host.stop());

async function send({ body = INITIALIZE, method = 'POST', url = address, ...changed } = {}) {
  const usual = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' };
  const all = { ...usual, authorization: `Bearer ${token}`, ...changed };
  const headers = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== null));
  const [response] = await once(request(url, { method, headers }).end(body), 'response');
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

test.each([
  ['no token', { authorization: null }, 401],
  ['a wrong token', { authorization: `Bearer ck_tester_${'0'.repeat(48)}` }, 401],
  ['a foreign origin', { origin: 'https://example.com' }, 403],
  ['an origin that only begins like ours', { origin: 'http://localhost.example.com' }, 403],
  ['an opaque origin', { origin: 'null' }, 403],
  ['a foreign host', { host: 'example.com' }, 403],
  ['a loopback origin', { origin: 'http://localhost:3000' }, 200],
  ['another method', { method: 'PUT' }, 405],
  ['an Accept without event streams', { accept: 'application/json' }, 406],
  ['a batch with an initialize', { body: `[${INITIALIZE}]` }, 400],
  ['a form', { 'content-type': 'text/plain' }, 415],
  ['a body that is not JSON', { body: '{' }, 400],
  ['a body that is null', { body: 'null' }, 400],
  ['no session id', { body: PING }, 400],
  ['an unknown session id', { body: PING, 'mcp-session-id': 'other' }, 404],
  ['a body at the limit', { body: INITIALIZE.padEnd(LIMIT) }, 200],
  ['a body past the limit', { body: INITIALIZE.padEnd(LIMIT + 1) }, 413],
  ['a chunked body at the limit', { body: INITIALIZE.padEnd(LIMIT), 'transfer-encoding': 'chunked' }, 200],
  [
    'a chunked body past the limit',
    { body: INITIALIZE.padEnd(LIMIT + 1), 'transfer-encoding': 'chunked' },
    413,
  ],
])('a request with %s', async (_, change, status) => {
  expect((await send(change)).status).toBe(status);
});

test('an unknown path or helper is not found', async () => {
  for (const tail of ['/other', '?helper=typo'])
    expect((await send({ url: address + tail })).status).toBe(404);
});

test('a batch is answered as events, a lone reply may be plain, and a session has one GET stream', async () => {
  const session = { 'mcp-session-id': (await send()).headers['mcp-session-id'] };
  const pings = (count) =>
    JSON.stringify(Array.from({ length: count }, (_, id) => ({ ...JSON.parse(PING), id })));
  const batch = await send({ ...session, body: pings(100) });
  expect(batch.headers['content-type']).toBe('text/event-stream');
  expect(batch.body.match(/^data: .*"result"/gm)).toHaveLength(100);
  expect((await send({ ...session, body: pings(101) })).status).toBe(400);
  expect((await send({ ...session, body: PING, 'mcp-protocol-version': '2023-01-01' })).status).toBe(400);
  const { headers, body } = await send({ ...session, body: PING });
  const reply = headers['content-type'] === 'application/json' ? body : /^data: (.*)/m.exec(body)[1];
  expect(JSON.parse(reply)).toEqual({ jsonrpc: '2.0', id: 2, result: {} });

  const accept = 'text/event-stream';
  const stream = await fetch(address, { headers: { ...session, accept, authorization: `Bearer ${token}` } });
  expect((await send({ ...session, method: 'GET', body: '' })).status).toBe(409);
  await send({ ...session, method: 'DELETE', body: '' });
  expect(await stream.text()).toBe('');
});

test('a deleted session is gone, and a removed token stops working at once', async () => {
  const session = { 'mcp-session-id': (await send()).headers['mcp-session-id'] };
  expect((await send({ ...session, body: PING })).status).toBe(200);
  expect((await send({ ...session, method: 'DELETE', body: '' })).status).toBe(200);
  expect((await send({ ...session, body: PING })).status).toBe(404);

  const authorization = `Bearer ${withToken(host, 'brief')}`;
  const profilesInUse = async () => (await statusOf(host)).sessions.map(({ profile }) => profile);
  await send({ authorization });
  expect(await profilesInUse()).toEqual(['tester', 'brief']);
  new AgentProfiles(host.paths).remove('brief');
  expect((await send({ authorization })).status).toBe(401);
  await expect.poll(profilesInUse).toEqual(['tester']);
});

test("a closed request cancels a 2026-07-28 agent's call, and an older agent's runs on as a job", async () => {
  const until = join(host.root, 'gate');
  for (const era of ['legacy', 'modern']) {
    const agent = await httpAgent(host, token, { era });
    const file = join(host.root, era);
    const call = agent.call('s__append', { file, until }).catch(() => undefined);
    await expect.poll(() => existsSync(file)).toBe(true);
    await Promise.all([agent.close(), call]);
  }
  const states = async () => (await host.records()).map(({ state }) => state);
  await expect.poll(states).toEqual(['dispatched', 'cancelled_after_dispatch']);
  expect((await statusOf(host)).jobs).toMatchObject([{ name: 's__append' }]);
  writeFileSync(until, '');
  await expect.poll(states).toEqual(['finished', 'cancelled_after_dispatch']);
});

test("the address, the session and an older client's handshake all outlive a reload", async () => {
  const prepare = (client) => client.setRequestHandler(ElicitRequestSchema, () => ({ action: 'decline' }));
  const agent = await httpAgent(host, token, { capabilities: { elicitation: {} }, prepare });
  const { sessions } = await statusOf(host);
  await host.restart('SIGTERM');
  await expect.poll(() => agent.ping()).toEqual({});
  expect(textOf(await agent.call('s__ask'))).toContain('"decline"');
  expect(await statusOf(host)).toMatchObject({ http: address, sessions });
  await agent.close();
});

test('an idle session ends, a taken port is reported, and HTTP can be switched off', async () => {
  host.writeConfig({ ...config, http: { sessionIdleSeconds: 0.05 } });
  // A request starts the idle clock, under the new config once that has been read.
  await expect
    .poll(async () => (await send(), await sleep(100), (await statusOf(host)).sessions))
    .toEqual([]);

  const squatter = createServer();
  await once(squatter.listen(0, '127.0.0.1'), 'listening');
  host.writeConfig({ ...config, http: { port: squatter.address().port } });
  await expect.poll(async () => (await host.cli(['status'])).stdout).toMatch(/EADDRINUSE.*http\.port/);
  squatter.close();

  host.writeConfig({ ...config, http: { enabled: false } });
  await expect.poll(async () => (await host.cli(['status'])).stdout).toContain('HTTP: off');
  await expect(send()).rejects.toThrow();
});

test('a remembered port of the first format is read', () => {
  expect(rememberedPort({ state: join(import.meta.dirname, '../fixtures/formats/http-port') })).toBe(24680);
});
