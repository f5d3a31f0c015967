// What a host costs between calls, with agents of both kinds, helpers and the warden all up.
import { setTimeout as sleep } from 'node:timers/promises';
import { httpAgent, withToken } from '../../fixtures/http-agent.ts';
import { census } from '../../fixtures/process-census.ts';
import { exactly, number, under } from '../figures.mjs';
import { callbacksDuring, cpuMs } from '../gauges.mjs';
import { echo, probedHostFor, succeed, tinyHelpers } from '../hosts.mjs';

export const seconds = 180;

/** Past the last checkpoint, and the collections with which V8 follows any work. */
const SETTLE_MS = 35_000;
/** Long enough to catch a timer of half a minute. */
const WATCH_MS = 31_000;

const HTTP_LINGER_MS = 10_000;

const percent = (value) => `${number(value)}%`;

export async function measure(bench) {
  const host = await probedHostFor(bench, { mcpServers: tinyHelpers(3) });
  const token = withToken(host);
  const agent = await host.agent();
  await agent.listTools();
  await succeed(agent, 'shell', { command: 'true' });
  const overHttp = await httpAgent(host, token);
  bench.defer(() => overHttp.close());
  await Promise.all([echo(agent, 'tiny0__act'), echo(overHttp, 'tiny1__echo')]);
  await sleep(SETTLE_MS);

  const [warden] = census(`warden\\.js.*${host.root}`);
  const spent = () =>
    [host.child.pid, agent.transport.pid, warden.pid].reduce((sum, pid) => sum + cpuMs(pid), 0);
  const before = spent();
  await sleep(WATCH_MS);
  const share = (100 * (spent() - before)) / WATCH_MS;
  // An open event stream is kept alive with a comment each minute, which is no poll, and is in the share above.
  await overHttp.close();
  await sleep(HTTP_LINGER_MS);
  const callbacks = await callbacksDuring(host.evaluate, WATCH_MS);
  bench.figure(
    `Callbacks that an idle host runs in ${WATCH_MS / 1000} s`,
    number(callbacks),
    exactly(0, callbacks),
  );
  bench.figure(
    'Share of a core: an idle host, its warden and `connect`',
    percent(share),
    under(0.1, percent, share),
  );
}
