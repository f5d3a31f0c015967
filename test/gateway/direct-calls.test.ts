import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { scripted } from '../fixtures/helpers/scripted';
import { httpAgent, withToken } from '../fixtures/http-agent';
import { storedEvents } from '../fixtures/journal';
import { modernMeta, rawAgent } from '../fixtures/raw-agent';
import { ALLOW_ALL, serve, textOf } from '../fixtures/served-host';

/** A key that is reserved to the protocol sends a call through the SDK. */
const THROUGH_SDK = { _meta: { 'io.modelcontextprotocol/logLevel': 'error' } };
let host, agent, modern, token;

beforeAll(async () => {
  host = await serve((workspace) => {
    token = withToken(workspace);
    return { ...ALLOW_ALL, mcpServers: { s: scripted([], { listWaitSeconds: 60 }) } };
  });
  agent = rawAgent(host);
  await agent.initialize();
  await agent.request('tools/list');
  modern = rawAgent(host);
  await modern.call('s__echo', {}, { _meta: modernMeta() });
});
afterAll(async () => {
  await Promise.all([agent.close(), modern.close()]);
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
  ['an unknown tool', 'nothing', {}, 'error'],
  ['an error with data', 's__rpc_error', { code: -32050, message: 'no', data: [1] }, 'error'],
  ['an error code that the SDK changes', 's__rpc_error', { code: -32002, message: 'no' }, 'error'],
  ['arguments that are no object', 's__echo', [], 'error'],
  ['a name that is no text', 5, {}, 'error'],
])('%s is answered alike, past the SDK and through it', async (_, name, args, kind) => {
  const [direct, through] = [await agent.call(name, args), await agent.call(name, args, THROUGH_SDK)];
  expect(direct).toHaveProperty(kind);
  expect(direct).toEqual({ ...through, id: direct.id });

  // So do answers to questions, even if there are none.
  const call = (more?) => modern.call(name, args, { _meta: modernMeta(), ...more });
  const [modernDirect, modernThrough] = [await call(), await call({ inputResponses: {} })];
  expect(modernDirect).toHaveProperty(kind);
  expect(modernDirect).toEqual({ ...modernThrough, id: modernDirect.id });
});

test.each([undefined, modernMeta('none'), modernMeta({}, { 'io.modelcontextprotocol/logLevel': 'loud' })])(
  'a later call with the envelope %j is refused',
  async (_meta) => {
    expect((await modern.call('s__echo', {}, { _meta })).error.message).toMatch(/envelope/);
  },
);

test('an argument named __proto__ is on record', async () => {
  const args = '{"text":"odd","__proto__":{"hidden":true}}';
  await agent.call('s__echo', JSON.parse(args));
  const { arguments: recorded } = (await storedEvents(host.paths)).findLast(
    ({ kind }) => kind === 'received',
  );
  expect(JSON.stringify(recorded)).toBe(args);
});

test('retries do not overtake the cancellations of calls that went through the SDK', async () => {
  const files = [1, 2, 3].map((index) => join(host.root, `effect-${index}`));
  const call = (id, file, more) => {
    const args = { file, text: 'done', until: join(host.root, 'never') };
    return { id, method: 'tools/call', params: { name: 's__append', arguments: args, ...more } };
  };
  for (const file of files) agent.send(call(`first ${file}`, file, THROUGH_SDK));
  await expect.poll(() => files.every(existsSync)).toBe(true);
  agent.child.stdin.cork();
  for (const file of files)
    agent.send({ method: 'notifications/cancelled', params: { requestId: `first ${file}` } });
  for (const file of files) agent.send(call(`retry ${file}`, file));
  agent.child.stdin.uncork();
  for (const file of files) {
    expect(textOf((await agent.replyTo(`retry ${file}`)).result)).toMatch(/^Not run.*may have happened/);
    expect(readFileSync(file, 'utf8')).toBe('done\n');
  }
});

test('of two clients with one token, each call is on record under its own name', async () => {
  const [older, newer] = [await httpAgent(host, token), await httpAgent(host, token, { era: 'modern' })];
  for (const client of [newer, older]) await client.call('s__echo');
  await Promise.all([older.close(), newer.close()]);
  const received = (await storedEvents(host.paths)).filter(({ kind }) => kind === 'received');
  expect(received.slice(-2).map(({ agent }) => agent)).toEqual(['modern-http-agent', 'legacy-http-agent']);
});
