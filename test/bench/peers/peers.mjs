// The proxies that people use in place of Callkeeper, each in front of the tiny helper.
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { obtainPackage } from '../../../scripts/npm-packages.mjs';
import { clientFor, stdioClientFor, TINY, workspaceFor } from '../hosts.mjs';

const VERSIONS = { 'mcp-hub': '4.2.1', supergateway: '4.0.0', 'mcp-proxy': '6.7.19' };
const TRANSPORTS = { SSE: SSEClientTransport, 'Streamable HTTP': StreamableHTTPClientTransport };
const helper = [TINY.command, ...TINY.args];
const helperLine = helper.map((word) => `"${word}"`).join(' ');

function hubFlags(home) {
  // It fetches a marketplace list at its start, unless it has a fresh one that is not empty.
  const list = {
    registry: { servers: [{ id: 'none' }] },
    lastFetchedAt: Date.now(),
    serverDocumentation: {},
  };
  mkdirSync(join(home, '.mcp-hub', 'cache'), { recursive: true });
  writeFileSync(join(home, '.mcp-hub', 'cache', 'registry.json'), JSON.stringify(list));
  writeFileSync(join(home, 'hub.json'), JSON.stringify({ mcpServers: { tiny: TINY } }));
  return ['--config', join(home, 'hub.json')];
}

/** Every transport that each peer serves, so that each is judged by its best. */
const PEERS = [
  { name: 'mcp-hub', paths: { SSE: '/mcp' }, prefix: 'tiny__', flags: hubFlags },
  { name: 'supergateway', paths: { SSE: '/sse' }, flags: () => ['--stdio', helperLine] },
  {
    name: 'supergateway',
    paths: { 'Streamable HTTP': '/mcp' },
    flags: () => ['--stdio', helperLine, '--outputTransport', 'streamableHttp', '--stateful'],
  },
  { name: 'mcp-proxy', paths: { SSE: '/sse', 'Streamable HTTP': '/mcp' }, flags: () => ['--', ...helper] },
];

function programOf(name) {
  const folder = obtainPackage(name, VERSIONS[name]);
  return join(folder, JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')).bin[name]);
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Starts a server with a home of its own, and waits until it listens at `address`. */
async function startServer(bench, args, { home, address }) {
  // With no PATH, a peer that is refused a connection cannot turn to curl.
  const env = { HOME: home, PATH: join(home, 'no-programs') };
  const server = spawn(process.execPath, args, {
    cwd: home,
    env,
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  // Its whole group, since the peers leave their helpers running.
  const kill = () => server.exitCode === null && !server.signalCode && process.kill(-server.pid, 'SIGKILL');
  process.once('exit', kill);
  bench.defer(() => (process.off('exit', kill), kill()));
  while (server.exitCode === null) {
    const socket = connect(address);
    if (await once(socket, 'connect').catch(() => undefined)) return void socket.destroy();
    await sleep(50);
  }
  throw new Error(`It exited with ${server.exitCode}: node ${args.join(' ')}`);
}

async function startPeer(bench, { name, paths, prefix = '', flags }) {
  const [home, port] = [workspaceFor(bench).root, await freePort()];
  const preload = ['--require', join(import.meta.dirname, 'loopback-only.cjs')];
  const args = [...preload, programOf(name), '--port', String(port), ...flags(home)];
  await startServer(bench, args, { home, address: { port, host: '127.0.0.1' } });
  const routes = [];
  for (const [kind, path] of Object.entries(paths)) {
    let client;
    // mcp-hub listens before its endpoint and its helper are ready.
    for (let tries = 50; !client; tries--) {
      await sleep(200);
      const transport = new TRANSPORTS[kind](new URL(`http://127.0.0.1:${port}${path}`));
      client = await clientFor(bench, transport).catch((error) =>
        tries > 0 ? undefined : Promise.reject(error),
      );
    }
    while ((await client.listTools()).tools.length === 0) await sleep(200);
    routes.push({ name: `${name} ${VERSIONS[name]}, ${kind}`, client, prefix });
  }
  return routes;
}

export async function peerRoutes(bench) {
  const routes = [];
  for (const peer of PEERS) routes.push(...(await startPeer(bench, peer)));
  return routes;
}

export async function bareRelayRoute(bench) {
  const home = workspaceFor(bench).root;
  const address = join(home, 'relay');
  const args = [join(import.meta.dirname, 'bare-relay.mjs'), address];
  await startServer(bench, [...args, ...helper], { home, address });
  const client = await stdioClientFor(bench, { command: process.execPath, args });
  return { name: 'Bare relay', client, prefix: '' };
}
