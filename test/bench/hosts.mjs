// Hosts and agents that end with their group.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { join } from 'node:path';
import { configSchema } from '../../src/config/schema/config.ts';
import { listenForDrivers } from '../editor/harness/extension-hosts.mjs';
import { ALLOW_ALL, serve, textOf } from '../fixtures/served-host.ts';
import { scratch } from '../fixtures/workspace.ts';
import { atOnce } from './figures.mjs';

export const TINY = { command: process.execPath, args: [join(import.meta.dirname, 'tiny-helper.mjs')] };

/** For a call whose length is the thing measured, so that neither a job nor a timeout cuts it short. */
export const UNHURRIED = { jobs: { shellPromoteSeconds: 600, callPromoteSeconds: 600 } };
export const PATIENT = { timeout: 600_000 };

/** Named tiny0, tiny1 and so on. `tags` end their command lines, for a census. */
export function tinyHelpers(count, ...tags) {
  const helper = { ...TINY, args: [...TINY.args, ...tags], listWaitSeconds: 60 };
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [`tiny${index}`, helper]));
}

export function workspaceFor(bench, config) {
  const workspace = scratch(config);
  bench.defer(workspace.remove);
  return workspace;
}

/** `callkeeper serve`, as it is shipped, with every call allowed. */
export async function hostFor(bench, config = {}, options = {}) {
  // The tests' hosts wait out the tracking of changes, however long it takes.
  const limits = { trackingSeconds: configSchema.parse({}).limits.trackingSeconds, ...config.limits };
  const host = await serve({ ...ALLOW_ALL, ...config, limits }, options);
  bench.defer(host.stop);
  return host;
}

/** The same, with `evaluate` for the gauges. */
export async function probedHostFor(bench, config) {
  const address = join(workspaceFor(bench).root, 'probe');
  const probes = listenForDrivers(address);
  bench.defer(probes.close);
  const env = { BENCH_PROBE: address, NODE_OPTIONS: `--require "${join(import.meta.dirname, 'probe.cjs')}"` };
  const [evaluate, host] = await Promise.all([probes.next(), hostFor(bench, config, { env })]);
  return Object.assign(host, { evaluate });
}

export async function clientFor(bench, transport) {
  const client = new Client({ name: 'bench', version: '1.0.0' });
  bench.defer(() => client.close());
  await client.connect(transport);
  return client;
}

export const stdioClientFor = (bench, launch) => clientFor(bench, new StdioClientTransport(launch));

/** The text of a call's result. A failure is never timed as if it were an answer. */
export async function succeed(client, name, args, options) {
  const result = await client.callTool({ name, arguments: args }, undefined, options);
  if (result.isError) throw new Error(`${name} failed: ${textOf(result)}`);
  return textOf(result);
}

let echoes = 0;

/** Calls a tool of the tiny helper, never twice with the same text, and checks the answer. */
export async function echo(client, name, text = `call number ${echoes++}`) {
  const answer = await succeed(client, name, { text });
  if (answer !== text) throw new Error(`${name} answered "${answer}" to "${text}".`);
}

/** Puts this many real calls on record. */
export const recordCalls = (client, count) =>
  atOnce(
    50,
    (made) => made < count,
    () => echo(client, 'tiny0__echo'),
  );
