// Agents and helpers here handle JSON as text, since JSON.parse would round what is being checked.
import fc from 'fast-check';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { text as textIn } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { mirror } from '../fixtures/helpers/mirror.mjs';
import { loopback } from '../fixtures/helpers/remote';
import { statusOf } from '../fixtures/host-status';
import { withToken } from '../fixtures/http-agent';
import { jsonText } from '../fixtures/json-text';
import { modernMeta, rawAgent } from '../fixtures/raw-agent';
import { jobOf, serve, textOf } from '../fixtures/served-host';
import { CLI } from '../fixtures/workspace';

const [LEGACY, MODERN, BIG] = ['2025-11-25', '2026-07-28', '1234567890123456789'];
const HELPERS = ['old', 'new', 'json', 'events', 'sse'];
const AGENTS = ['old stdio', 'new stdio', 'old HTTP', 'new HTTP'];
const EVENTS = { 'content-type': 'text/event-stream' };
let host, remote, sseStream;
let lastId = 100;
const senders = {};
const running = [];

async function answerRemotely(request, response) {
  if (request.method === 'GET' && request.url === '/sse')
    return (sseStream = response.writeHead(200, EVENTS)).write(`event: endpoint\ndata: /post?s=${BIG}\n\n`);
  if (request.method !== 'POST') return response.writeHead(405).end();
  const reply = await mirror(await textIn(request), request.url === '/events' ? MODERN : LEGACY);
  if (reply && request.url === '/json')
    return response.writeHead(200, { 'content-type': 'application/json' }).end(reply);
  if (reply && request.url === '/events')
    return response.writeHead(200, EVENTS).end(`: hello\r\ndata: ${reply}\r\n\r\n`);
  if (reply && request.url === `/post?s=${BIG}`) sseStream.write(`data: ${reply}\n\n`);
  response.writeHead(202).end();
}

async function overStdio(isModern) {
  const agent = rawAgent(host);
  running.push(agent);
  if (!isModern) await agent.initialize();
  return async (line, { id }) => {
    agent.child.stdin.write(`${line}\n`);
    return agent.lineOf(await agent.replyTo(id));
  };
}

async function overHttp(isModern, token) {
  const { http } = await statusOf(host);
  const headers = {
    authorization: `Bearer ${token}`,
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
  };
  const post = (body, more) => fetch(http, { method: 'POST', headers: { ...headers, ...more }, body });
  if (!isModern) {
    const params = { protocolVersion: LEGACY, capabilities: {}, clientInfo: { name: 'raw', version: '1' } };
    const opened = await post(JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'initialize', params }));
    headers['mcp-session-id'] = opened.headers.get('mcp-session-id');
    await opened.text();
  }
  return async (line, { method, name }) => {
    const more = { 'mcp-protocol-version': MODERN, 'mcp-method': method, ...(name && { 'mcp-name': name }) };
    const body = await (await post(line, isModern ? more : {})).text();
    return /^data: ([^\n]*)/m.exec(body)?.[1] ?? body;
  };
}

function request(agent, method, name?, args?) {
  const members = [
    name && `"name":"${name}","arguments":${args}`,
    agent.startsWith('new') && `"_meta":${JSON.stringify(modernMeta())}`,
  ];
  const id = ++lastId;
  const line = `{"jsonrpc":"2.0","id":${id},"method":"${method}","params":{${members.filter(Boolean)}}}`;
  return senders[agent](line, { id, method, name });
}

const call = (agent, name, value) => request(agent, 'tools/call', name, `{"v":${value},"end":"."}`);

beforeAll(async () => {
  remote = await loopback(answerRemotely);
  const program = join(import.meta.dirname, '../fixtures/helpers/mirror.mjs');
  const local = (revision) => ({ command: process.execPath, args: [program, revision] });
  let token;
  host = await serve((workspace) => {
    token = withToken(workspace);
    return {
      approvals: { default: 'allow' },
      mcpServers: {
        old: local(LEGACY),
        new: local(MODERN),
        hasty: { ...local(LEGACY), callPromoteSeconds: 0.01 },
        json: { url: `${remote.origin}/json` },
        events: { url: `${remote.origin}/events` },
        sse: { type: 'sse', url: `${remote.origin}/sse` },
      },
    };
  });
  for (const agent of AGENTS)
    senders[agent] = await (agent.endsWith('HTTP') ? overHttp : overStdio)(agent.startsWith('new'), token);
});
afterAll(async () => {
  await Promise.all(running.map((agent) => agent.close()));
  await host.stop();
  await remote.close();
});

test.each(AGENTS)('any JSON reaches every kind of helper, and comes back, unchanged: %s', async (agent) => {
  const holds = async (helper, values) => {
    const value = `[${values}]`;
    const line = await call(agent, `${helper}__mirror`, value);
    expect(textOf(JSON.parse(line).result)).toBe(value);
    expect(line).toContain(`"structuredContent":{"v":${value}}`);
  };
  const examples = HELPERS.map((helper) => [helper, [BIG, '1.0']]);
  const property = fc.asyncProperty(fc.constantFrom(...HELPERS), fc.array(jsonText, { minLength: 5 }), holds);
  await fc.assert(property, { seed: 18 + AGENTS.indexOf(agent), numRuns: 25, examples });
});

test.each(AGENTS)("numbers stay exact in a schema, an error's data and a bare result: %s", async (agent) => {
  expect(await request(agent, 'tools/list')).toContain(`"enum":[${BIG}],"minimum":0.0`);
  expect(await call(agent, 'events__refuse', BIG)).toContain(`"data":${BIG}`);
  const bare = await call(agent, 'new__bare', BIG);
  expect(bare).toContain(`"structuredContent":${agent.startsWith('new') ? BIG : `{"result":${BIG}}`}`);
  expect(textOf(JSON.parse(bare).result)).toBe(BIG);
});

test('jobs for neighbouring rows are no duplicates, and their results and records are exact', async () => {
  const rows = ['9007199254740992', '9007199254740993'];
  const lines = await Promise.all(rows.map((row) => call('old stdio', 'hasty__slow', row)));
  const jobs = lines.map((line) => jobOf(JSON.parse(line).result));
  expect(new Set(jobs).size).toBe(2);
  for (const [index, job] of jobs.entries()) {
    const wait = () => request('old stdio', 'tools/call', 'job_wait', `{"job":"${job}"}`);
    await expect.poll(wait).toContain(`"v":${rows[index]}}`);
  }
  const page = await request('old stdio', 'tools/call', 'read_output', `{"job":"${jobs[1]}","offset":0.0}`);
  expect(page).toContain(`\\"v\\": ${rows[1]}`);

  const options = { cwd: host.folder, env: host.env };
  const cli = async (...args) =>
    (await promisify(execFile)(process.execPath, [CLI, ...args], options)).stdout;
  const record = (await cli('log', '--json'))
    .split('\n')
    .find((line) => line.includes(`"call_id":"${jobs[1]}"`));
  expect(record).toContain(`"arguments":{"v":${rows[1]},`);
  expect(record).toContain(`"structuredContent":{"v":${rows[1]}}`);
  expect(JSON.parse(record).target).toContain(rows[1]);
});
