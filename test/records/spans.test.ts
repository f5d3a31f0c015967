import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { exportSpans } from '../../src/records/spans';
import { openJournal, writeCall } from '../fixtures/journal';
import { scratch } from '../fixtures/workspace';

let workspace, journal, collector;
beforeEach(async () => {
  workspace = scratch();
  journal = openJournal(workspace.paths);
});
afterEach(async () => {
  collector.closeAllConnections();
  collector.close();
  await journal.close();
  workspace.remove();
});

async function listen(handle) {
  collector = createServer(handle).listen(0, '127.0.0.1');
  await once(collector, 'listening');
  return `http://127.0.0.1:${collector.address().port}`;
}

const attributesOf = ({ attributes }) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

test("each call arrives over OTLP as a span in its agent's trace, with health and timings and no content", async () => {
  const requests = [];
  const endpoint = await listen(async (request, response) => {
    requests.push({ url: request.url, team: request.headers['x-team'], body: await text(request) });
    response.setHeader('content-type', 'application/json').end('{}');
  });
  const spans = exportSpans({ journal, fetch, endpoint, headers: { 'x-team': 'blue' } });
  const [trace, own, parent] = ['a'.repeat(32), 'b'.repeat(16), 'c'.repeat(16)];
  const received = { traceparent: `00-${trace}-${own}-01`, parent_traceparent: `00-${trace}-${parent}-01` };
  const reply = (value) => ({ error: 'error of it', evidence: { request: { reply: value } } });
  writeCall(journal, 'good', { at: 1000, received, ending: { at: 1250 } });
  writeCall(journal, 'failed', { ending: reply({ kind: 'tool_error' }) });
  writeCall(journal, 'broken', { ending: reply({ kind: 'protocol_error', error_class: 'x', code: -32602 }) });
  writeCall(journal, 'discovery', { received: { discovery: true } });
  writeCall(journal, 'running', { open: true });
  await spans.close();

  expect(requests).toMatchObject([{ url: '/v1/traces', team: 'blue' }]);
  expect(requests[0].body).not.toMatch(/(text|target|result|error) of/);
  const [{ resource, scopeSpans }] = JSON.parse(requests[0].body).resourceSpans;
  expect(attributesOf(resource)['service.name']).toBe('callkeeper');
  const [good, failed, broken, ...more] = scopeSpans[0].spans;
  expect(more).toEqual([]);
  expect(good).toMatchObject({
    name: 'tools/call notes__write',
    traceId: trace,
    spanId: own,
    parentSpanId: parent,
    status: { code: 0 },
    startTimeUnixNano: '1000000000',
    endTimeUnixNano: '1250000000',
    events: [{ name: 'validated' }, { name: 'authorized' }, { name: 'dispatched' }],
  });
  expect(attributesOf(good)).toMatchObject({
    'mcp.method.name': 'tools/call',
    'mcp.session.id': 'session',
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': 'notes__write',
    'callkeeper.health': 'unverified',
    'callkeeper.call.id': 'good',
  });
  expect([failed, broken].map((span) => [span.status.code, attributesOf(span)['error.type']])).toEqual([
    [2, 'tool_error'],
    [2, '-32602'],
  ]);
});

test('calls are recorded while a collector hangs, and closing does not wait for it for ever', async () => {
  let asked = false;
  const spans = exportSpans({ journal, fetch, endpoint: await listen(() => (asked = true)), headers: {} });
  writeCall(journal, 'first');
  await expect.poll(() => asked).toBe(true);
  writeCall(journal, 'second');
  await expect(journal.sync()).resolves.toBeUndefined();
  await expect(spans.close()).resolves.toBeUndefined();
});
