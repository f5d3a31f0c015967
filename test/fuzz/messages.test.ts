// Well-framed messages whose members have the wrong types, from both sides of a real host.
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { META } from '../../src/mcp/protocol';
import { scripted } from '../fixtures/helpers/scripted';
import { modernMeta, rawAgent } from '../fixtures/raw-agent';
import { ALLOW_ALL, serve, textOf } from '../fixtures/served-host';

const MESSAGES = 300 * Number(process.env.FUZZ_SCALE ?? 1);
const words = (text) => text.trim().split(/\s+/);

const NOTIFICATIONS = words(`cancelled progress message initialized resources/updated tools/list_changed
  roots/list_changed subscriptions/acknowledged elicitation/complete tasks/status`);
const REQUESTS = words(`ping initialize server/discover tools/list tools/call prompts/get resources/read
  resources/subscribe resources/unsubscribe completion/complete logging/setLevel subscriptions/listen
  tasks/get tasks/cancel roots/list sampling/createMessage elicitation/create`);
const MEMBERS = words(`name uri arguments requestId progressToken progress total message level data reason ref
  notifications resourceSubscriptions taskId mode url requestedSchema requestState inputResponses code content
  protocolVersion capabilities clientInfo traceparent __proto__`);

/** An object with these members cannot be turned into text or a number. */
const unprintable = fc.constant({ toString: 1, valueOf: 1 });
const scalar = fc.constantFrom(null, true, -1, 0.5, 1e308, '', 'x', 'info', 's__echo', 'callkeeper://jobs/x');
const value = fc.letrec((self) => ({
  any: fc.oneof(
    { maxDepth: 2 },
    scalar,
    unprintable,
    fc.array(self('any'), { maxLength: 2 }),
    self('object'),
  ),
  object: fc.dictionary(fc.constantFrom(...MEMBERS, ...Object.values(META)), self('any'), {
    minKeys: 4,
    maxKeys: 12,
    size: 'max',
  }),
}));

/** Its ids are none that a test's own request, or the host's, will get. */
function lines(meta) {
  const params = fc
    .tuple(value.object, fc.option(value.object, { freq: 2 }))
    .map(([members, odd]) => ({ ...members, _meta: odd || meta ? { ...odd, ...meta } : undefined }));
  const id = fc.oneof(fc.uuid(), fc.uuid(), value.any);
  const message = fc.oneof(
    fc.record({ method: fc.constantFrom(...NOTIFICATIONS).map((name) => `notifications/${name}`), params }),
    fc.record({ id, method: fc.constantFrom(...REQUESTS), params }),
    fc.record(
      { id: id.filter((odd) => odd !== true), result: value.any, error: value.any },
      { requiredKeys: ['id'] },
    ),
  );
  return fc
    .sample(fc.noBias(message), MESSAGES)
    .map((members) => `${JSON.stringify({ jsonrpc: '2.0', ...members })}\n`)
    .join('');
}

let host;
beforeAll(async () => {
  host = await serve({ ...ALLOW_ALL, mcpServers: { s: scripted() } });
});
afterAll(() => host.stop());

test.each([
  ['an older', undefined],
  ['a 2026-07-28', modernMeta()],
])('%s agent is still served after odd messages from it and from its helper', async (_, _meta) => {
  const agent = rawAgent(host);
  if (!_meta) await agent.initialize();
  const call = async (name, args) => (await agent.call(name, args, { _meta })).result;
  expect(
    (await call('s__print', { stream: 'stdout', chunks: [lines()] })).isError,
    host.stderr,
  ).toBeUndefined();
  agent.child.stdin.write(lines(_meta));
  expect(textOf(await call('s__echo', { text: 'alive' })), host.stderr).toBe('alive');
  expect(await agent.close(), agent.stderr).toEqual([0, null]);
  expect(host.child.exitCode, host.stderr).toBeNull();
});
