import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { OAuthCredentials } from '../../src/helpers/remote/oauth-credentials';
import { MASK } from '../../src/secrets/redaction';
import { workspacePaths } from '../../src/state/workspace-paths';
import { protect } from '../fixtures/helpers/authorization-server';
import { loopback, remoteHelper } from '../fixtures/helpers/remote';
import { CLI } from '../fixtures/workspace';
import { hosted } from '../fixtures/own-host';

const cleanups = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

async function setUp({
  kind = 'legacy',
  browser = (url) => fetch(url),
  headers = { 'X-Own': 'for-the-helper' },
  oauthSettings = undefined,
} = {}) {
  const server = await remoteHelper(kind);
  const oauth = await protect(server);
  const own = await hosted(
    { h: { url: server.url, headers, oauth: oauthSettings, listWaitSeconds: 30 } },
    { prompts: { openUrl: browser } },
  );
  cleanups.push(server.close, oauth.close, own.stop);
  return {
    server,
    oauth,
    own,
    echo: async (text = 'hi', host = own) => (await host.call('h__echo', { text })).text,
  };
}

test.each(['modern', 'legacy', 'sse'])(
  'a %s helper needs a sign-in, which only the user starts',
  async (kind) => {
    const { server, oauth, own, echo } = await setUp({ kind });
    expect(own.status('h')).toMatchObject({
      state: { kind: 'needs_auth', fix: expect.stringContaining('callkeeper sign-in h') },
      health: { health: 'needs_auth', next: `Sign in to ${server.url} with the scope read.` },
    });
    expect(own.discoveries('h')[0].health).toBe('needs_auth');
    expect(oauth.headers).toEqual([]);

    await own.helpers.signIn('h');
    expect(oauth.authorizations).toMatchObject([
      { resource: server.url, scope: 'read', code_challenge_method: 'S256' },
    ]);
    expect(own.status('h')).toMatchObject({ state: { kind: 'running' }, health: undefined });
    expect((await own.call('h__echo', { text: 'hi' })).record().evidence.session.authorization).toBe(
      'granted',
    );
    expect(await echo([...oauth.access.keys()][0])).toBe(MASK);
    expect(oauth.headers.filter((headers) => headers['x-own'])).toEqual([]);
  },
);

test('a server with no resource metadata cannot name another server as its issuer', async () => {
  const [server, other] = [await remoteHelper('legacy'), await remoteHelper('legacy')];
  const metadata = {
    issuer: other.origin,
    authorization_endpoint: `${other.origin}/authorize`,
    token_endpoint: `${other.origin}/token`,
    registration_endpoint: `${other.origin}/register`,
    response_types_supported: ['code'],
  };
  server.intercept = ({ url }, response) =>
    url === '/.well-known/oauth-authorization-server'
      ? response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(metadata))
      : response.writeHead(url === '/mcp' ? 401 : 404).end();
  const own = await hosted({ h: { url: server.url, listWaitSeconds: 30 } }, { prompts: { openUrl: fetch } });
  cleanups.push(server.close, other.close, own.stop);
  await expect(own.helpers.signIn('h')).rejects.toThrow('Issuer mismatch');
  expect(other.requests).toEqual([]);
});

test('an expired token is refreshed once, for all calls of all hosts', async () => {
  const { oauth, own, echo } = await setUp({ kind: 'modern' });
  await own.helpers.signIn('h');
  mkdirSync(own.file('other'));
  const second = await hosted({}, { paths: workspacePaths([own.file('other')], own.paths.home) });
  cleanups.push(second.stop);
  expect(await echo('hi', second)).toBe('hi');

  oauth.access.clear();
  const replies = await Promise.all(
    [own, second].flatMap((host) => Array.from({ length: 8 }, () => echo('hi', host))),
  );
  expect([new Set(replies), oauth.refreshes]).toEqual([new Set(['hi']), 1]);
});

test('a revoked sign-in is no outage: the call is not sent, and says what to do', async () => {
  const { server, oauth, own, echo } = await setUp();
  await own.helpers.signIn('h');
  oauth.access.clear();
  oauth.grants.clear();
  const { text, record } = await own.call('h__hold', { text: 'refused' });
  expect(text).toMatch(/nothing ran.*needs a sign-in.*Sign In/);
  expect(record()).toMatchObject({
    health: 'needs_auth',
    evidence: { request: { reply: { kind: 'not_sent' } } },
  });
  expect([server.acted, oauth.authorizations.length, own.status('h').restarts]).toEqual([[], 1, 0]);
  await own.helpers.signIn('h');
  expect(await echo()).toBe('hi');
});

test('a missing scope is named, spares other tools, and is added to those that were granted', async () => {
  const { server, oauth, own, echo } = await setUp();
  await own.helpers.signIn('h');
  const { record } = await own.call('h__hold', { text: 'narrow' });
  expect(record().evidence.session).toMatchObject({
    authorization: 'insufficient_scope',
    scope: 'write',
    resource: server.url,
  });
  expect([await echo(), oauth.refreshes, own.status('h').state.kind]).toEqual(['hi', 0, 'needs_auth']);

  await own.helpers.signIn('h');
  expect(oauth.authorizations.at(-1).scope).toBe('read write');
  const reply = own.call('h__hold', { text: 'wide' });
  await expect.poll(() => server.acted).toEqual(['wide']);
  server.release();
  expect((await reply).text).toBe('wide');
});

test('a token stays with its address, when a config gives the name to another', async () => {
  const { own } = await setUp();
  await own.helpers.signIn('h');
  const other = await remoteHelper('legacy');
  cleanups.push(other.close);
  await own.reconfigure({ h: { url: other.url } });
  await expect.poll(() => own.status('h').state.kind).toBe('running');
  expect(other.requests.filter(({ headers }) => headers.authorization)).toEqual([]);
});

test.each([
  ['Authorization', 'Bearer ${secret:tracker}'],
  ['X-Api-Key', '${secret:tracker}'],
])(
  'a refused token in %s is called that, with its secret, and works once replaced',
  async (header, value) => {
    const [server, own] = [await remoteHelper('legacy'), await hosted({})];
    cleanups.push(server.close, own.stop);
    server.intercept = ({ headers }, response) =>
      !headers[header.toLowerCase()].endsWith('fresh-token') && response.writeHead(401).end();
    await own.host.secrets.set('tracker', 'stale-token');
    await own.reconfigure({ h: { url: server.url, headers: { [header]: value } } });
    const status = await own.helpers.start('h');
    expect(status.state).toMatchObject({
      kind: 'failed',
      cause: `${server.origin} refused the token in its ${header} header, from the secret tracker.`,
      fix: expect.stringContaining('callkeeper secret set tracker'),
    });
    expect(JSON.stringify([status, own.discoveries('h')])).not.toMatch(/sign.in|needs_auth/i);
    await own.host.secrets.set('tracker', 'fresh-token');
    expect((await own.helpers.start('h')).state.kind).toBe('running');
  },
);

test('an outage of the authorization server is called that, and the sign-in outlasts it', async () => {
  const { oauth, own, echo } = await setUp({ kind: 'modern' });
  await own.helpers.signIn('h');
  for (const outage of [
    { path: '/token', status: 503 },
    { path: '/token', status: 400, error: 'temporarily_unavailable' },
    { path: '/', status: 502 },
  ]) {
    oauth.access.clear();
    oauth.outage = outage;
    const { text, record } = await own.call('h__echo', { text: 'hi' });
    expect(text).toMatch(new RegExp(`authorization server is unavailable.*HTTP ${outage.status}`));
    expect(JSON.stringify([text, record().health, own.status('h')])).not.toMatch(/sign.in|needs_auth/i);
    oauth.outage = undefined;
    await own.helpers.restart('h');
    expect(await echo()).toBe('hi');
  }
  expect(oauth.authorizations).toHaveLength(1);
});

test('a helper that wanted a sign-in and then went down is called unreachable', async () => {
  const { server, own } = await setUp();
  await server.close();
  const { state, health } = await own.helpers.start('h');
  expect([state.kind, health]).toEqual(['failed', undefined]);
});

test('a client registered with a localhost redirect signs in with exactly that', async () => {
  const spare = await loopback(() => undefined);
  await spare.close();
  const redirectUri = `${spare.origin.replace('127.0.0.1', 'localhost')}/oauth/done`;
  const { oauth, own, echo } = await setUp({ oauthSettings: { clientId: 'fixed', redirectUri } });
  await own.helpers.signIn('h');
  expect(oauth.authorizations).toMatchObject([{ client_id: 'fixed', redirect_uri: redirectUri }]);
  expect(await echo()).toBe('hi');
});

test('the redirect takes only its own state, and a refusal or a cancel ends the sign-in', async () => {
  const [statuses, cancel] = [[], new AbortController()];
  async function browser(url) {
    const query = new URL(url).searchParams;
    if (statuses.length > 0) return cancel.abort();
    for (const answer of ['code=x&state=other', `error=access_denied&state=${query.get('state')}`]) {
      statuses.push((await fetch(`${query.get('redirect_uri')}?${answer}`)).status);
    }
  }
  const { own } = await setUp({ browser });
  await expect(own.helpers.signIn('h')).rejects.toThrow('refused or cancelled');
  await expect(own.helpers.signIn('h', cancel.signal)).rejects.toThrow('not finished');
  expect([statuses, own.status('h').state.kind]).toEqual([[400, 200], 'needs_auth']);
});

test('a sign-in in a terminal serves a host that is already running', async () => {
  const { own, echo } = await setUp();
  const child = spawn(process.execPath, [CLI, 'sign-in', 'h'], { cwd: own.folder, env: own.env });
  const ended = once(child, 'close');
  const [printed] = await once(child.stdout, 'data');
  await fetch(/^http.*/m.exec(printed)[0]);
  expect((await ended)[0]).toBe(0);
  await own.helpers.start('h');
  expect(await echo()).toBe('hi');
});

test('the stored sample opens, and its tokens are masked from then on', async () => {
  const own = await hosted({});
  cleanups.push(own.stop);
  const sample = readFileSync(join(import.meta.dirname, '../fixtures/formats/oauth-grant/v1.json'), 'utf8');
  await own.host.secrets.set('oauth:sample', sample);
  const { stored } = await new OAuthCredentials('sample', own.host.paths.home, own.host.secrets).load();
  expect(stored).toMatchObject({ port: 49152, client: { client_id: 'sample-client' } });
  expect(own.host.redactor.text('sample-access sample-refresh')).toBe(`${MASK} ${MASK}`);
});
