import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { remoteHelper } from '../fixtures/helpers/remote';
import { hosted } from '../fixtures/own-host';

const KINDS = ['modern', 'legacy', 'sse'];
const LIMIT = 300_000;
const servers = {};
let own;

beforeAll(async () => {
  for (const kind of KINDS) servers[kind] = await remoteHelper(kind);
  const settings = { headers: { 'X-Key': '${secret:key}' }, restartSeconds: 0.02, listWaitSeconds: 30 };
  own = await hosted(
    Object.fromEntries(KINDS.map((kind) => [kind, { url: servers[kind].url, ...settings }])),
    {
      config: { limits: { messageBytes: LIMIT }, output: { resultTextBytes: LIMIT } },
      secrets: { ask: async () => 'the-header-key' },
    },
  );
});
afterEach(() => KINDS.forEach((kind) => (servers[kind].intercept = undefined)));
afterAll(async () => {
  await own.stop();
  await Promise.all(Object.values(servers).map((server) => server.close()));
});

async function holding(kind, text, request?, agent = own) {
  const reply = agent.call(`${kind}__hold`, { text }, request);
  await expect.poll(() => servers[kind].acted).toContain(text);
  return { reply };
}

const echoes = (kind) =>
  expect.poll(async () => (await own.call(`${kind}__echo`, { text: 'hi' })).text).toBe('hi');

describe.each(KINDS)('a %s helper', (kind) => {
  test('is reached by its address alone, with its headers on every request', async () => {
    const { result, record } = await own.call(`${kind}__echo`, { text: 'hi' });
    expect(result).toEqual({ content: [{ type: 'text', text: 'hi' }] });
    expect(record().evidence.session.agreed_revision).toBe(kind === 'modern' ? '2026-07-28' : '2025-11-25');
    expect(new Set(servers[kind].requests.map(({ headers }) => headers['x-key']))).toEqual(
      new Set(['the-header-key']),
    );
  });

  test('has its new tool offered, after a notice of the change', async () => {
    const lists = [];
    own.helpers.once('list', (list) => lists.push(list));
    servers[kind].addTool('later');
    await expect.poll(() => lists).toEqual(['tools']);
    expect((await own.call(`${kind}__later`)).text).toBe('later');
  });

  test('hears of a cancellation', async () => {
    const cancel = new AbortController();
    const { reply } = await holding(kind, 'cancelled', { signal: cancel.signal });
    cancel.abort();
    await reply;
    await expect.poll(() => servers[kind].cancelled).toEqual(['cancelled']);
  });

  test('a reply past the message limit fails its call, and the next one works', async () => {
    expect((await own.call(`${kind}__big`, { bytes: LIMIT - 500 })).text).toHaveLength(LIMIT - 500);
    const { record } = await own.call(`${kind}__big`, { bytes: LIMIT });
    expect(record().evidence.request.reply).toEqual({ kind: 'lost', cause: 'too_large' });
    await echoes(kind);
  });

  test('a call whose connection drops is unknown, and is never sent again', async () => {
    const { reply } = await holding(kind, 'dropped');
    servers[kind].drop();
    expect((await reply).record()).toMatchObject({ outcome: 'unknown', health: 'effect_unknown' });
    await echoes(kind);
    expect(servers[kind].acted.filter((text) => text === 'dropped')).toHaveLength(1);
  });

  test('has a change noticed that it made while its connection was broken', async () => {
    servers[kind].drop();
    servers[kind].addTool('unheard');
    await expect.poll(() => own.toolsOf(kind)).toContain('unheard');
  });

  test('while it is down calls are not sent, and it comes back with no call to prompt that', async () => {
    await servers[kind].close();
    servers[kind].sessions.clear();
    await expect.poll(() => own.status(kind).state.cause).toContain('cannot be reached (ECONNREFUSED)');
    const { record } = await own.call(`${kind}__hold`, { text: 'down' });
    expect(record()).toMatchObject({
      outcome: 'local_failure',
      evidence: { request: { reply: { kind: 'not_sent' } } },
    });
    await servers[kind].reopen();
    await expect.poll(() => own.status(kind).state.kind).toBe('running');
    expect(servers[kind].acted).not.toContain('down');
  });
});

test.each(['legacy', 'sse'])(
  'a call on a session that %s has forgotten goes to a new one, and acts once',
  async (kind) => {
    servers[kind].sessions.clear();
    const { reply } = await holding(kind, 'forgotten');
    servers[kind].release();
    expect((await reply).text).toBe('forgotten');
    expect(servers[kind].acted.filter((text) => text === 'forgotten')).toHaveLength(1);
  },
);

test("a question on a call's own stream finds its agent among several", async () => {
  const as = (who) => own.agent({ 'elicitation/create': { action: 'accept', content: { who } } });
  const { reply } = await holding('legacy', 'bystander', {}, as('other'));
  expect((await as('mine').call('legacy__ask')).text).toBe('mine');
  servers.legacy.release();
  await reply;
});

test.each([
  [504, 'text/plain', { kind: 'lost', cause: 'disconnected' }],
  [429, 'text/plain', { kind: 'protocol_error', error_class: 'http_429' }],
  [200, 'text/html', { kind: 'protocol_error', error_class: 'invalid_reply' }],
  [200, 'application/json', { kind: 'protocol_error', error_class: 'invalid_reply' }],
  [200, 'text/event-stream', { kind: 'lost', cause: 'disconnected' }],
  [202, 'text/plain', { kind: 'protocol_error', error_class: 'invalid_reply' }],
])('HTTP %i with %s and no reply ends as %j, after one request', async (status, type, reply) => {
  let requests = 0;
  servers.modern.intercept = (_, response, body) =>
    body?.method === 'tools/call' &&
    ++requests &&
    response.writeHead(status, { 'content-type': type }).end('nothing');
  const { record } = await own.call('modern__hold', { text: `${status} ${type}` });
  expect([record().evidence.request.reply, requests]).toEqual([reply, 1]);
});

test("a silent call outlives the platform's own HTTP timeouts", async () => {
  const key = Symbol.for('undici.globalDispatcher.1');
  const shared = globalThis[key];
  globalThis[key] = new shared.constructor({ headersTimeout: 1, bodyTimeout: 1 });
  try {
    const { reply } = await holding('modern', 'silent');
    // A plain request that began later has been given up by then.
    servers.modern.intercept = () => true;
    await expect(fetch(servers.modern.url)).rejects.toMatchObject({
      cause: { code: 'UND_ERR_HEADERS_TIMEOUT' },
    });
    servers.modern.release();
    expect((await reply).text).toBe('silent');
  } finally {
    globalThis[key] = shared;
  }
});

test('a server that is slow to answer the probe is not taken for an old one', async () => {
  const slow = await remoteHelper('modern');
  slow.intercept = (_, __, body) => body?.method === 'server/discover' && sleep(3200, false);
  const host = await hosted({ slow: { url: slow.url, listWaitSeconds: 60 } });
  expect(host.status('slow').revision).toBe('2026-07-28');
  await host.stop();
  await slow.close();
});

test('stopping ends the session at the helper', async () => {
  await own.helpers.stop('legacy');
  expect(servers.legacy.sessions.size).toBe(0);
});
