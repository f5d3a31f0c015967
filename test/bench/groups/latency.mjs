// What a call costs through Callkeeper, beside the peers and a bare relay.
import { httpAgent, withToken } from '../../fixtures/http-agent.ts';
import {
  atLeast,
  atMost,
  atOnce,
  interleave,
  median,
  ms,
  number,
  over,
  repeat,
  time,
  times,
  under,
} from '../figures.mjs';
import { echo, hostFor, stdioClientFor, TINY, tinyHelpers } from '../hosts.mjs';
import { bareRelayRoute, peerRoutes } from '../peers/peers.mjs';

export const seconds = 900;

const RUNS = 3;

/** The measure, the figure that it compares, our route, the routes whose best it is divided by, and the target. */
const TARGETS = [
  ['Read-only call through `connect`, to the fastest peer', 'read', 'connect', 'peers', atMost, 0.75],
  ['Calls a second through `connect`, to the fastest peer', 'rate', 'connect', 'peers', atLeast, 3.5],
  ['Read-only call of a 2026-07-28 agent, to the fastest peer', 'read', 'modern', 'peers', under, 1],
  ['Calls a second of a 2026-07-28 agent, to the fastest peer', 'rate', 'modern', 'peers', atLeast, 2],
  ["Read-only call over HTTP, to the peers' fastest Streamable HTTP", 'read', 'http', 'httpPeers', under, 1],
  ["Calls a second over HTTP, to the peers' fastest Streamable HTTP", 'rate', 'http', 'httpPeers', over, 1],
  ['Side-effecting call, to the bare relay, which also syncs', 'act', 'connect', 'relays', atMost, 2.5],
];

async function callsPerSecond({ client, prefix }, forMs, { width = 50, tool = 'echo' } = {}) {
  const began = performance.now();
  const calls = await atOnce(
    width,
    () => performance.now() - began < forMs,
    () => echo(client, prefix + tool),
  );
  return (calls * 1000) / (performance.now() - began);
}

async function measureRoutes(routes) {
  for (const route of routes) {
    // Each way of calling, since V8 compiles again when the way changes.
    await callsPerSecond(route, 2000);
    for (const tool of ['act', 'echo']) await callsPerSecond(route, 1000, { width: 1, tool });
  }
  const oneByOne = (tool) =>
    routes.map(
      ({ client, prefix }) =>
        () =>
          repeat(100, () => time(() => echo(client, prefix + tool))),
    );
  const reads = await interleave(7, oneByOne('echo'));
  const acts = await interleave(3, oneByOne('act'));
  const rates = await interleave(
    3,
    routes.map((route) => () => callsPerSecond(route, 500)),
  );
  return routes.map(({ name }, index) => ({
    name,
    read: reads[index],
    act: acts[index],
    rate: rates[index],
  }));
}

async function ownRoutes(bench) {
  const host = await hostFor(bench, { mcpServers: tinyHelpers(1) });
  const token = withToken(host);
  await host.restart('SIGTERM');
  const overHttp = await httpAgent(host, token);
  bench.defer(() => overHttp.close());
  await overHttp.listTools();
  const env = { CALLKEEPER_TOKEN: token };
  return [
    ['`connect`', await host.agent({ env })],
    ['`connect`, 2026-07-28 agent', await host.agent({ era: 'modern', env })],
    ['Streamable HTTP', overHttp],
  ].map(([way, client]) => ({ name: `**Callkeeper**, ${way}`, client, prefix: 'tiny0__' }));
}

/** One run, with processes of its own, since how V8 happens to compile one lasts for its life. */
async function run(bench) {
  const cleanUps = [];
  const end = async () => {
    for (const cleanUp of cleanUps.splice(0)) await cleanUp();
  };
  bench.defer(end);
  const scope = { defer: (cleanUp) => cleanUps.unshift(cleanUp) };
  const measured = await measureRoutes([
    { name: 'Direct', client: await stdioClientFor(scope, TINY), prefix: '' },
    await bareRelayRoute(scope),
    ...(await ownRoutes(scope)),
    ...(await peerRoutes(scope)),
  ]);
  await end();
  return measured;
}

function ratioIn([, relay, connect, modern, http, ...peers], figure, ours, others) {
  const httpPeers = peers.filter(({ name }) => name.endsWith('Streamable HTTP'));
  const theirs = { peers, httpPeers, relays: [relay] }[others].map((route) => route[figure]);
  return { connect, modern, http }[ours][figure] / (figure === 'rate' ? Math.max : Math.min)(...theirs);
}

export async function measure(bench) {
  // The SDK's HTTP clients hang a listener on one signal for every request, and Node warns of each.
  process.removeAllListeners('warning');
  const runs = await repeat(RUNS, () => run(bench));

  bench.table([
    ['Path', 'Read-only call', 'Side-effecting call', 'Calls a second, 50 at once'],
    ...runs[0].map(({ name }, index) => {
      const middle = (figure) => median(runs.map((routes) => routes[index][figure]));
      return [name, ms(middle('read')), ms(middle('act')), number(middle('rate'))];
    }),
  ]);
  for (const [name, figure, ours, others, bound, limit] of TARGETS) {
    const ratios = runs.map((routes) => ratioIn(routes, figure, ours, others));
    const ratio = median(ratios);
    bench.figure(name, `${times(ratio)} (${ratios.map(number).join(', ')})`, bound(limit, times, ratio));
  }
}
