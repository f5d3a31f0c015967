import fc from 'fast-check';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json, text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { byCall } from '../../src/records/journal/reader';
import { recordOf } from '../../src/records/record';
import { journalOf, verifyJournal } from '../../src/records/verification';
import { bundleFixture } from '../fixtures/bundle';
import { storedEvents } from '../fixtures/journal';
import { DIST, scratch } from '../fixtures/workspace';

const KILLS_IN_A_WORKSPACE = 20;
const LAST_POINT = 220;
const BEFORE_DELIVERY = -1;

// A host lives for a fraction of a second, so compiling is most of its cost.
const QUICK_NODE = ['--no-opt', '--liftoff-only', '--wasm-lazy-compilation', '--min-semi-space-size=16'];

/** What the journal may hold of an allowed call, or of a discovery, whenever its host died. */
const LIFECYCLES = [
  'received validated authorized dispatched finished',
  'received validated authorized cancelled',
  'received validated cancelled',
  'received cancelled',
  'received failed_before_dispatch',
  'received validated awaiting_approval cancelled',
  'received dispatched finished',
];

// The helper lives here, over HTTP, so that it outlives each host and costs no process.
let effects;
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'world', version: '1' },
  }),
  'tools/list': () => ({ tools: [{ name: 'act', inputSchema: { type: 'object' } }] }),
  'tools/call': (params) => (
    effects.push(params.arguments.effect),
    { content: [{ type: 'text', text: 'done' }] }
  ),
};
const helper = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
  const { id, method, params } = await json(request).catch(() => ({}));
  if (id === undefined) return response.writeHead(method ? 202 : 405).end();
  const answer = methods[method]
    ? { result: methods[method](params) }
    : { error: { code: -32601, message: 'Method not found' } };
  response
    .setHeader('content-type', 'application/json')
    .end(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
});

/** Runs one host after another in a workspace, each killed at its point, and returns what is stored. */
async function crashThrough(program, name, points) {
  const world = { url: `http://127.0.0.1:${helper.address().port}/mcp` };
  const { folder, env, paths, remove } = scratch({ approvals: { default: 'allow' }, mcpServers: { world } });
  const options = {
    env: { ...env, DIST, NODE_EXTRA_CA_CERTS: undefined },
    stdio: ['ignore', 'ignore', 'pipe'],
    timeout: 60_000,
  };
  for (const [run, point] of [...points, 0].entries()) {
    const host = spawn(process.execPath, [...QUICK_NODE, program, folder, `${name}-${run}`, point], options);
    const [stderr, end] = await Promise.all([text(host.stderr), once(host, 'exit')]);
    expect(end, stderr).toEqual(point === 0 ? [0, null] : [null, 'SIGKILL']);
    expect((await verifyJournal(journalOf(paths))).fault, `run ${run} at point ${point}`).toBeUndefined();
  }
  const events = await storedEvents(paths);
  remove();
  return events;
}

/** The journal verifies, every effect has its attempt, no retry repeats one, and no call stays open. */
export async function expectToSurvive(kills) {
  const tools = scratch();
  onTestFinished(tools.remove);
  const program = bundleFixture('doomed-host.ts', tools.root);
  effects = [];
  await once(helper.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void helper.close());

  // About the first 40 points lie in start-up and recovery, and the rest among the calls.
  const points = fc.sample(fc.noBias(fc.integer({ min: 1, max: LAST_POINT })), kills);
  const workspaces = Math.ceil(kills / KILLS_IN_A_WORKSPACE);
  const shares = Array.from({ length: workspaces }, (_, share) =>
    points.filter((_, n) => n % workspaces === share),
  ).entries();
  // The first host lives longest, since it fills the code cache for the others.
  const events = await crashThrough(program, 'first', [LAST_POINT, BEFORE_DELIVERY, LAST_POINT]);
  const work = async () => {
    for (const [name, share] of shares) events.push(...(await crashThrough(program, name, share)));
  };
  // One more than two cores, since a host also waits for the disk.
  await Promise.all([work(), work(), work()]);

  const calls = [...byCall(events).values()];
  expect(calls.flat()).toHaveLength(events.length);
  const lifecycles = new Set(calls.map((own) => own.map(({ kind }) => kind).join(' ')));
  expect([...lifecycles].filter((lifecycle) => !LIFECYCLES.includes(lifecycle))).toEqual([]);

  const attempts = calls
    .map((own) => recordOf(own))
    .filter(({ discovery, times }) => !discovery && times.dispatched);
  const attempted = new Set(attempts.map((record) => record.arguments.effect));
  const performed = new Set(effects);
  expect(effects.filter((effect) => !attempted.has(effect))).toEqual([]);
  expect(performed.size).toBe(effects.length);

  const succeeded = attempts.filter(({ outcome }) => outcome === 'success');
  const cutOff = attempts.filter(({ outcome }) => outcome !== 'success');
  expect(succeeded.filter((record) => !performed.has(record.arguments.effect))).toEqual([]);
  expect(new Set(cutOff.map(({ outcome, health }) => `${outcome} ${health}`))).toEqual(
    new Set(['unknown effect_unknown']),
  );
  // The run must have met the hard case: an effect whose reply was never recorded.
  expect(cutOff.filter((record) => performed.has(record.arguments.effect)).length).toBeGreaterThan(
    Math.floor(kills / 20),
  );
  // And the other: a call whose end was recorded, and whose agent never got it.
  expect(events.filter(({ error }) => error?.startsWith('Not run again')).length).toBeGreaterThan(
    Math.floor(kills / 20),
  );
  expect(succeeded.length).toBeGreaterThan(kills);
}
