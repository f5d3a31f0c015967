// Verification shows that nothing stored was changed. This shows that everything was stored.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { byCall } from '../../src/records/journal/reader';
import { recordOf } from '../../src/records/record';
import { gate } from '../fixtures/gate';
import { scripted } from '../fixtures/helpers/scripted';
import { tools } from '../fixtures/helpers/scripted-tools.mjs';
import { lifecycleOf, storedEvents } from '../fixtures/journal';
import { ownHost } from '../fixtures/own-host';
import { ALLOW_ALL } from '../fixtures/served-host';

const SENT = 'received validated authorized dispatched';

let own, agent;
beforeAll(async () => {
  own = await ownHost({
    ...ALLOW_ALL,
    mcpServers: { h: scripted() },
    verify: [{ tool: 'h__append', outcome: { file: '${args.file}' } }],
    jobs: { shellPromoteSeconds: 600, callPromoteSeconds: 600 },
  });
  agent = own.agent();
});
afterAll(() => own.stop());

/** Read from the disk as soon as the reply has come, which is when the end must be there. */
async function stored({ callId }) {
  const events = await storedEvents(own.paths, callId);
  return `${events.map(({ kind }) => kind).join(' ')}: ${recordOf(events).outcome}`;
}

const finished = (outcome) => `${SENT} finished: ${outcome}`;
const SCRIPTED = {
  echo: [{}, finished('success')],
  wait: [{ ms: 1 }, finished('success')],
  slow_read: [{ ms: 1 }, finished('success')],
  append: [{ file: 'appended' }, `${SENT} verifying finished: success`],
  fail: [{ stderr: 'why' }, finished('remote_failure')],
  rpc_error: [{}, finished('remote_failure')],
  flood: [{ bytes: 1_000_000 }, finished('success')],
  print: [{ chunks: ['stray\n'], stream: 'stdout' }, finished('success')],
  progress: [{ ms: 1 }, finished('success')],
  ask: [{ method: 'ping' }, finished('success')],
  log: [{}, finished('success')],
  result: [{ result: { content: 'malformed' } }, finished('success')],
  structured: [{ value: { count: 'none' } }, finished('success')],
  raw_reply: [{ reply: '"result":5' }, finished('success')],
  big: [{ bytes: 1_000_000 }, finished('success')],
  about: [{}, finished('success')],
  spawn: [{}, finished('success')],
  task: [{}, `${SENT} promoted finished: success`],
  announce: [{ method: 'notifications/prompts/list_changed' }, finished('success')],
  crash: [{}, finished('unknown')],
};

test.each(Object.keys(tools).toSorted((a, b) => Number(a === 'crash') - Number(b === 'crash')))(
  "the scripted helper's %s",
  async (name) => {
    const [args, lifecycle] = SCRIPTED[name];
    const reply = await agent.call(`h__${name}`, args);
    if (reply.job) await own.host.calls.jobs.result(reply.callId, new AbortController().signal);
    expect(await stored(reply)).toBe(lifecycle);
  },
);

test.each([
  ['shell', { command: 'echo text > note' }, finished('success')],
  ['shell', { command: 'exit 3' }, finished('local_failure')],
  ['shell', { command: 'touch made', expect: 'made' }, `${SENT} verifying finished: success`],
  ['shell', { command: 'sleep 240' }, 'received failed_before_dispatch: null'],
  ['view', { path: 'note' }, finished('success')],
  ['job_list', {}, finished('success')],
  ['nothing', {}, 'received failed_before_dispatch: null'],
])('%s with %j', async (name, args, lifecycle) => {
  expect(await stored(await agent.call(name, args))).toBe(lifecycle);
});

test('a reply that comes after a cancel is added, and the end stays', async () => {
  const [work, cancel] = [gate(own), new AbortController()];
  const reply = agent.call('h__append', { ...work.append, ignoreCancel: true }, { signal: cancel.signal });
  await expect.poll(work.runs).toBe(1);
  cancel.abort();
  const { callId } = await reply;
  work.open();
  await expect
    .poll(async () => (await lifecycleOf(own.paths, callId)).join(' '))
    .toBe(`${SENT} verifying cancelled_after_dispatch evidence`);
});

test("each of the helper's two starts is a discovery, with no decision", async () => {
  const calls = [...byCall(await storedEvents(own.paths)).values()];
  const discoveries = calls.filter(([first]) => first.discovery);
  expect(discoveries.map((events) => events.map(({ kind }) => kind).join(' '))).toEqual(
    Array(2).fill('received dispatched finished'),
  );
});
