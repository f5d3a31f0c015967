import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { savedProxySettings, saveProxySettings } from '../../src/network/editor-settings';
import { Network } from '../../src/network/network';
import { proxyFor } from '../../src/network/proxy-rules';
import { companyNetwork, LOGIN } from '../fixtures/company-network';
import { patient } from '../fixtures/config-file.mjs';
import { loopback } from '../fixtures/helpers/remote';
import { rawAgent } from '../fixtures/raw-agent';
import { ALLOW_ALL, serve, textOf } from '../fixtures/served-host';
import { DIST, scratch } from '../fixtures/workspace';

const space = scratch();
const { proxyHost, authority, ports, proxied, close } = await companyNetwork();
const cleanups = [space.remove, close];
afterAll(async () => {
  for (const cleanup of cleanups.reverse()) await cleanup();
});

function fetchWith(env, url, editor = {}) {
  const network = new Network(
    async () => env,
    () => editor,
  );
  cleanups.push(() => network.close());
  return network.fetch(url).then(
    (response) => response.text(),
    ({ message, fix }) => `${message} ${fix}`,
  );
}

test.each([
  ['https://a.example', '', true],
  ['https://a.example', '*', false],
  ['https://api.corp.example', 'other, .corp.example', false],
  ['https://corp.example', '*.CORP.example', false],
  ['https://notcorp.example', 'corp.example', true],
  ['https://a.example', 'a.example:443', false],
  ['https://a.example:8443', 'a.example:443', true],
  ['http://10.1.2.3', '10.0.0.0/8', false],
  ['http://10.1.2.3', '10.*', false],
  ['http://11.1.2.3', '10.0.0.0/8,2.3,10.0.0.0/99', true],
  ['http://[fd00::1]:81', 'fd00::/8', false],
  ['http://[fd00::1]:81', '[fd00::1]:81', false],
  ['http://localhost:3000', '', false],
  ['http://127.0.0.2', '', false],
  ['http://[::1]', '', false],
])('%s with the exceptions "%s" is proxied: %s', (url, exceptions, isProxied) => {
  const inEnvironment = { env: { HTTP_PROXY: 'proxy:3128', NO_PROXY: exceptions }, editor: {} };
  const inEditor = { env: {}, editor: { proxy: 'http://proxy:3128', noProxy: [exceptions] } };
  for (const settings of [inEnvironment, inEditor])
    expect(proxyFor(new URL(url), settings)?.address).toBe(isProxied ? 'http://proxy:3128' : undefined);
});

test("the editor's proxy comes first, and then the variable of the scheme", () => {
  const env = { https_proxy: '', HTTPS_PROXY: 'tls', http_proxy: 'plain', ALL_PROXY: 'all' };
  const source = (url, editor = {}) => proxyFor(new URL(url), { env, editor }).source;
  expect([source('https://a'), source('http://a'), source('https://a', { proxy: 'p' })]).toEqual([
    'HTTPS_PROXY',
    'http_proxy',
    'the setting http.proxy',
  ]);
});

test.each([
  ['ann:p%40ss', 'ann:p@ss'],
  ['ann:p@ss:w#r/d?', 'ann:p@ss:w#r/d?'],
  ['ann:100%sure', 'ann:100%sure'],
  ['CORP\\ann:pw', 'CORP\\ann:pw'],
  ['token', 'token:'],
])('the proxy login %s is sent to the proxy as %s', (written, sent) => {
  const env = { http_proxy: `http://${written}@proxy:3128` };
  const { address, authorization } = proxyFor(new URL('http://a'), { env, editor: {} });
  expect([new URL(address).host, authorization]).toEqual(['proxy:3128', `Basic ${btoa(sent)}`]);
});

test('a private authority is trusted only once a variable names it', async () => {
  const url = `https://127.0.0.1:${ports['secure.test']}/`;
  expect(await fetchWith({}, url)).toMatch(/not trusted.*NODE_EXTRA_CA_CERTS/);
  expect(await fetchWith({ SSL_CERT_FILE: authority }, url)).toBe('fine');
});

test("a proxy's refusal names the proxy and the setting, and never its password", async () => {
  for (const url of ['https://secure.test/', 'http://secure.test/']) {
    const text = await fetchWith({ http_proxy: `http://ann:wrong@${proxyHost}` }, url);
    expect(text).toContain(`through the proxy ${proxyHost} (HTTP 407). The proxy wants a login`);
    expect(text).not.toContain('wrong');
  }
  const editor = { proxy: proxyHost, proxyAuthorization: LOGIN };
  expect(await fetchWith({}, 'https://other.test/', editor)).toMatch(/HTTP 403.*http\.proxy/);
  expect(await fetchWith({ http_proxy: 'ftp://old' }, 'http://a.test/')).toMatch(/http_proxy cannot be used/);
});

test("a host uses its login shell's proxy and authority for helpers, verifiers and spans", async () => {
  let spans = '';
  const collector = await loopback((request, response) =>
    request.on('data', (data) => (spans += data)).on('end', () => response.end('{}')),
  );
  ports['plain.test'] = new URL(collector.origin).port;
  writeFileSync(
    join(space.root, '.profile'),
    `export http_proxy=http://ann:p%40ss@${proxyHost} https_proxy=http://ann:p%40ss@${proxyHost} NODE_EXTRA_CA_CERTS=${authority}\n`,
  );
  const config = {
    ...ALLOW_ALL,
    mcpServers: { h: { url: 'https://secure.test/mcp' } },
    verify: [{ tool: 'h__echo', outcome: { url: 'http://plain.test/check' } }],
    telemetry: { endpoint: 'http://plain.test' },
  };
  const unset = { http_proxy: undefined, https_proxy: undefined, NODE_EXTRA_CA_CERTS: undefined };
  const host = await serve(config, { env: { ...unset, HOME: space.root } });
  cleanups.push(collector.close, host.stop);
  expect(textOf(await (await host.agent()).call('h__echo', { text: 'hi' }))).toContain('hi');
  await expect
    .poll(() => proxied)
    .toEqual(expect.arrayContaining(['secure.test:443', 'plain.test/check', 'plain.test/v1/traces']));
  await expect.poll(() => spans).toMatch(/"jsonrpc.request.id","value":\{"stringValue":"\d+"/);
  expect(spans).toContain('"mcp.protocol.version","value":{"stringValue":"2025-11-25"');
  expect(spans).toContain('"callkeeper.helper.revision","value":{"stringValue":"2026-07-28"');
});

test('a background host first needs a proxy after an update has deleted its files', async () => {
  const workspace = scratch(ALLOW_ALL);
  const installed = join(workspace.root, 'dist');
  cpSync(DIST, installed, { recursive: true, filter: (file) => !file.endsWith('.map') });
  const proxy = { https_proxy: `http://ann:p%40ss@${proxyHost}`, SSL_CERT_FILE: authority };
  const agent = rawAgent(workspace, { cli: join(installed, 'cli.js'), env: { ...workspace.env, ...proxy } });
  cleanups.push(workspace.remove, () => agent.child.kill());
  await agent.initialize();
  await agent.request('tools/list');

  rmSync(installed, { recursive: true });
  workspace.writeConfig(patient({ ...ALLOW_ALL, mcpServers: { h: { url: 'https://secure.test/mcp' } } }));
  const { result } = await agent.request('tools/call', {
    name: 'h__echo',
    arguments: { text: 'still here' },
  });
  expect(textOf(result)).toContain('still here');
});

test('a sign-in in a terminal goes through the proxy that a window saved', async () => {
  const helper = await loopback(({ url }, response) => response.writeHead(url === '/mcp' ? 401 : 503).end());
  cleanups.push(helper.close);
  ports['guarded.test'] = new URL(helper.origin).port;
  saveProxySettings(space.home, { proxy: proxyHost, proxyAuthorization: LOGIN });
  expect(readFileSync(join(space.home, 'network/editor.json'), 'utf8')).not.toContain(proxyHost);
  space.writeConfig({ mcpServers: { h: { url: 'http://guarded.test/mcp' } } });
  const { stderr } = await space.cli(['sign-in', 'h', '--store-in-file']);
  expect(stderr).toContain('authorization server is unavailable: guarded.test answered with HTTP 503');
  expect(proxied).toContain('guarded.test/.well-known/oauth-authorization-server');
});

test('the stored sample opens', () => {
  cpSync('test/fixtures/formats/network', join(space.root, 'sample/network'), { recursive: true });
  expect(savedProxySettings(join(space.root, 'sample')).proxy).toBe('http://proxy.example:3128');
});
