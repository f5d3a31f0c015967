import { afterAll, beforeAll, expect, test } from 'vitest';
import { Secrets } from '../../src/secrets/secrets';
import { DEEPEST_MESSAGE } from '../../src/json/values';
import { faultOfStatus } from '../../src/helpers/remote/http-fault';
import { scripted } from '../fixtures/helpers/scripted';
import { httpAgent, withToken } from '../fixtures/http-agent';
import { rawAgent } from '../fixtures/raw-agent';
import { ALLOW_ALL, serve, textOf } from '../fixtures/served-host';

/** Enough to overflow the stack of any function that walks it. */
const ABYSS = 20_000;
const nested = (levels) => '['.repeat(levels) + ']'.repeat(levels);
let host, agent, token;

beforeAll(async () => {
  host = await serve((workspace) => {
    token = withToken(workspace);
    // With a secret to mask, whatever a helper sends is walked.
    void new Secrets({ paths: workspace.paths, storeInFile: true }).set('door', 'open-sesame-42');
    return { ...ALLOW_ALL, mcpServers: { s: scripted() } };
  });
  agent = rawAgent(host);
  await agent.initialize();
});
afterAll(async () => {
  await agent.close();
  await host.stop();
});

const resultOf = (levels) => ({ reply: `"result":{"content":[],"more":${nested(levels - 2)}}` });

test("a helper's reply is passed on at the deepest level, and fails its call a level past it", async () => {
  const { result } = await agent.call('s__raw_reply', resultOf(DEEPEST_MESSAGE));
  expect(JSON.stringify(result.more)).toBe(nested(DEEPEST_MESSAGE - 2));
  const error = { reply: `"error":{"code":-32050,"message":"no","data":${nested(ABYSS)}}` };
  for (const args of [resultOf(DEEPEST_MESSAGE + 1), error])
    expect(textOf((await agent.call('s__raw_reply', args)).result)).toMatch(/gave no result.*500 levels/);

  const modern = await httpAgent(host, token, { era: 'modern' });
  expect(textOf(await modern.call('s__raw_reply', resultOf(ABYSS)))).toContain('500 levels');
  await expect(modern.call('s__echo', { text: JSON.parse(nested(DEEPEST_MESSAGE)) })).rejects.toThrow(
    /500 levels/,
  );
  await modern.close();
});

test("a helper's log line or question that is too deep spoils nothing else", async () => {
  const chunks = ['"method":"notifications/message"', '"id":"q","method":"roots/list"'].map(
    (members) => `{"jsonrpc":"2.0",${members},"params":{"level":"info","data":${nested(ABYSS)}}}\n`,
  );
  expect((await agent.call('s__print', { stream: 'stdout', chunks })).result.isError).toBeUndefined();
  expect(agent.all('notifications/message')).toEqual([]);
});

test("an agent's request runs at the deepest level, and is refused past it, also in a batch", async () => {
  const request = (id, levels) =>
    `{"jsonrpc":"2.0","id":"${id}","method":"tools/call","params":{"name":"s__echo","arguments":{"text":"${id}","more":${nested(levels - 3)}}}}`;
  agent.child.stdin.write(`${request('at', DEEPEST_MESSAGE)}\n${request('past', DEEPEST_MESSAGE + 1)}\n`);
  agent.child.stdin.write(
    `{"jsonrpc":"2.0","id":${nested(ABYSS)},"result":{}}\n[${request('batched', ABYSS)}]\n`,
  );
  expect(textOf((await agent.replyTo('at')).result)).toBe('at');
  const [batched] = await agent.hears(Array.isArray);
  for (const { error } of [await agent.replyTo('past'), batched])
    expect(error.message).toMatch(/500 levels.*nothing ran/);
});

test("a remote helper's error is not passed on if it is too deep", () => {
  const errorOf = (levels) =>
    faultOfStatus(422, `{"error":{"code":-32050,"data":${nested(levels - 2)}}}`, false);
  expect([DEEPEST_MESSAGE, DEEPEST_MESSAGE + 1].map((levels) => errorOf(levels).facts.rpc?.code)).toEqual([
    -32050,
    undefined,
  ]);
});
