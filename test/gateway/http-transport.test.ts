import { Server, WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/server';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { LegacyHttpTransport, legacyRefusal } from '../../src/gateway/http/legacy-transport';
import { respond } from '../../src/gateway/http/response';
import { LEGACY_REVISIONS } from '../../src/mcp/protocol';
import { loopback } from '../fixtures/helpers/remote';

const HEADERS = {
  accept: 'application/json, text/event-stream',
  'content-type': 'application/json',
  'mcp-session-id': 'one',
};
const request = (id, method, params?) => ({ jsonrpc: '2.0', id, method, params });
const call = (id, name) => request(id, 'tools/call', { name });
const initialize = request(0, 'initialize', {
  protocolVersion: '2025-03-26',
  capabilities: {},
  clientInfo: { name: 'agent', version: '1' },
});

/** Puts the same server behind a transport. Returns a function that posts, and gives what came back. */
async function serveOver(transport, handle) {
  const options = { capabilities: { tools: {} }, supportedProtocolVersions: [...LEGACY_REVISIONS] };
  const server = new Server({ name: 'server', version: '1' }, options);
  server.setRequestHandler('tools/call', async ({ params: { name } }, { mcpReq }) => {
    const progress = { method: 'notifications/progress', params: { progressToken: 1, progress: 1 } };
    if (name === 'report') await mcpReq.notify(progress);
    if (name === 'throw') throw new Error('no');
    return { content: [{ type: 'text', text: `é\n${name}` }] };
  });
  await server.connect(transport);
  const listener = await loopback(async (incoming, response) => {
    const reply = await handle(incoming, await json(incoming), response);
    if (reply) await respond(response, reply);
  });
  onTestFinished(() => Promise.all([server.close(), listener.close()]));

  return async (body, headers?) => {
    const init = { method: 'POST', body: JSON.stringify(body), headers: { ...HEADERS, ...headers } };
    const response = await fetch(listener.origin, init);
    const text = await response.text();
    const isStream = response.headers.get('content-type') === 'text/event-stream';
    const texts = isStream ? text.match(/(?<=^data: ).+/gm) : [text].filter(Boolean);
    // Each words its refusals in its own way.
    return { status: response.status, messages: response.ok ? texts.map((each) => JSON.parse(each)) : [] };
  };
}

test.for([
  ['a result', 200, call(1, 'echo')],
  ['progress before a result', 200, call('1', 'report')],
  ['an error', 200, call(1, 'throw')],
  ['an unknown method', 200, request(1, 'nothing')],
  ['a batch', 200, [call(1, 'echo'), call(2, 'echo')]],
  ['a notification', 202, { jsonrpc: '2.0', method: 'notifications/initialized' }],
  ['a batch with initialize', 400, [initialize, call(1, 'echo')]],
  ['an unknown revision', 400, call(1, 'echo'), { 'mcp-protocol-version': '1999-01-01' }],
  ['an Accept without streams', 406, call(1, 'echo'), { accept: 'application/json' }],
  ['another content type', 415, call(1, 'echo'), { 'content-type': 'text/plain' }],
])("our transport answers as the SDK's does: %s", async ([, status, body, headers]) => {
  const ours = new LegacyHttpTransport();
  const sdk = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: () => 'one' });
  const postToOurs = await serveOver(
    ours,
    (incoming, body, response) =>
      legacyRefusal(incoming, body) ?? ours.post(body, response, { take: () => false }),
  );
  const postToSdk = await serveOver(sdk, ({ method, headers }, parsedBody) =>
    sdk.handleRequest(new Request('http://127.0.0.1/', { method, headers }), { parsedBody }),
  );

  expect(await postToOurs(initialize)).toEqual(await postToSdk(initialize));
  const answer = await postToOurs(body, headers);
  expect(answer).toEqual(await postToSdk(body, headers));
  expect(answer.status).toBe(status);
});
