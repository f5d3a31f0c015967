// What a call costs through Callkeeper, beside the peers and a bare relay.
import { httpAgent, withToken } from '../../fixtures/http-agent.ts';
import { atLeast, atMost, atOnce, interleave, ms, number, repeat, time, times, under } from '../figures.mjs';
import { echo, hostFor, stdioClientFor, TINY, tinyHelpers } from '../hosts.mjs';
import { bareRelayRoutes, peerRoutes } from '../peers/peers.mjs';

export const seconds = 300;

const WARM_UP_MS = 2500;

async function callsPerSecond({ client, prefix }, forMs) {
  const began = performance.now();
  const calls = await atOnce(
    50,
    () => performance.now() - began < forMs,
    () => echo(client, `${prefix}echo`),
  );
  return (calls * 1000) / (performance.now() - began);
}

async function measureRoutes(routes) {
  for (const route of routes) {
    await callsPerSecond(route, WARM_UP_MS);
    await repeat(200, () => echo(route.client, `${route.prefix}act`));
  }
  const oneByOne = (tool) =>
    routes.map(
      ({ client, prefix }) =>
        () =>
          repeat(100, () => time(() => echo(client, prefix + tool))),
    );
  const reads = await interleave(9, oneByOne('echo'));
  const acts = await interleave(5, oneByOne('act'));
  const rates = await interleave(
    3,
    routes.map((route) => () => callsPerSecond(route, 700)),
  );
  return routes.map(({ name }, index) => ({
    name,
    read: reads[index],
    act: acts[index],
    rate: rates[index],
  }));
}

export async function measure(bench) {
  // The SDK's HTTP clients hang a listener on one signal for every request, and Node warns of each.
  process.removeAllListeners('warning');
  const host = await hostFor(bench, { mcpServers: tinyHelpers(1) });
  const token = withToken(host);
  await host.restart('SIGTERM');
  const overHttp = await httpAgent(host, token);
  bench.defer(() => overHttp.close());
  await overHttp.listTools();

  const all = await measureRoutes([
    { name: 'Direct', client: await stdioClientFor(bench, TINY), prefix: '' },
    ...(await bareRelayRoutes(bench)),
    {
      name: '**Callkeeper**, `connect`',
      client: await host.agent({ env: { CALLKEEPER_TOKEN: token } }),
      prefix: 'tiny0__',
    },
    { name: '**Callkeeper**, Streamable HTTP', client: overHttp, prefix: 'tiny0__' },
    {
      name: '**Callkeeper**, `connect`, 2026-07-28 agent',
      client: await host.agent({ era: 'modern', env: { CALLKEEPER_TOKEN: token } }),
      prefix: 'tiny0__',
    },
    ...(await peerRoutes(bench)),
  ]);
  bench.table([
    ['Path', 'Read-only call', 'Side-effecting call', 'Calls a second, 50 at once'],
    ...all.map(({ name, read, act, rate }) => [name, ms(read), ms(act), number(rate)]),
  ]);

  const [, relay, , ours, oursOverHttp, , ...peers] = all;
  const best = (field, pick) => pick(...peers.map((peer) => peer[field]));
  const ratio = (name, value, bound, limit) => bench.figure(name, times(value), bound(limit, times, value));
  ratio(
    'Read-only call through `connect`, to the fastest peer',
    ours.read / best('read', Math.min),
    atMost,
    0.5,
  );
  ratio('The same, to a bare relay', ours.read / relay.read, atMost, 2.5);
  ratio(
    'Side-effecting call, synced to disk, to the fastest peer',
    ours.act / best('act', Math.min),
    under,
    1,
  );
  ratio(
    'Read-only call over HTTP, to the fastest peer',
    oursOverHttp.read / best('read', Math.min),
    atMost,
    1,
  );
  ratio(
    'Calls a second through `connect`, to the fastest peer',
    ours.rate / best('rate', Math.max),
    atLeast,
    4,
  );
}
