import { afterAll, beforeAll, expect, test } from 'vitest';
import { storedEvents } from '../fixtures/journal';
import { scripted } from '../fixtures/helpers/scripted';
import { rawAgent } from '../fixtures/raw-agent';
import { ALLOW_ALL, serve } from '../fixtures/served-host';

/** A key that is reserved to the protocol sends a call through the SDK. */
const THROUGH_SDK = { _meta: { 'io.modelcontextprotocol/logLevel': 'error' } };
let host, agent;

beforeAll(async () => {
  host = await serve({ ...ALLOW_ALL, mcpServers: { s: scripted([], { listWaitSeconds: 60 }) } });
  agent = rawAgent(host);
  await agent.initialize();
  await agent.request('tools/list');
});
afterAll(async () => {
  await agent.close();
  await host.stop();
});

test.each([
  ['a result', 's__echo', { text: 'é' }, 'result'],
  ['no arguments', 's__echo', null, 'result'],
  ["a tool's failure", 's__fail', { text: 'no' }, 'result'],
  [
    'structured content that is no object',
    's__result',
    { result: { content: [], structuredContent: 5 } },
    'result',
  ],
  ['an unknown tool', 'nothing', {}, 'result'],
  ['an error with data', 's__rpc_error', { code: -32050, message: 'no', data: [1] }, 'error'],
  ['an error code that the SDK changes', 's__rpc_error', { code: -32002, message: 'no' }, 'error'],
  ['arguments that are no object', 's__echo', [], 'error'],
  ['a name that is no text', 5, {}, 'error'],
])('%s is answered alike, past the SDK and through it', async (_, name, args, kind) => {
  const [direct, through] = [await agent.call(name, args), await agent.call(name, args, THROUGH_SDK)];
  expect(direct).toHaveProperty(kind);
  expect(direct).toEqual({ ...through, id: direct.id });
});

test('an argument named __proto__ is on record', async () => {
  const args = '{"text":"odd","__proto__":{"hidden":true}}';
  await agent.call('s__echo', JSON.parse(args));
  const { arguments: recorded } = (await storedEvents(host.places)).findLast(
    ({ kind }) => kind === 'received',
  );
  expect(JSON.stringify(recorded)).toBe(args);
});
