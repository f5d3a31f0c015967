import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { gate } from '../fixtures/gate';
import { received, scripted } from '../fixtures/helpers/scripted';
import { ownHost } from '../fixtures/own-host';
import { ALLOW_ALL, textOf } from '../fixtures/served-host';

const site = createServer({ keepAliveTimeout: 0 }, (request, response) => {
  if (request.url === '/hang') return;
  if (request.url.startsWith('/padded/')) return response.end('end'.padStart(request.url.split('/')[2]));
  if (request.url === '/moved') return response.writeHead(302, { location: '/pages/a%20b' }).end();
  response.writeHead(request.url === '/pages/a%20b' ? 200 : 404).end('version 7');
});
await once(site.listen(0, '127.0.0.1'), 'listening');
const origin = `http://127.0.0.1:${site.address().port}`;
const sha256 = createHash('sha256').update('the report').digest('hex');

// Each row is a tool of its own, which replies with its name. Its arguments are ARGUMENTS. It only reads, so
// what was there before it counts.
const ARGUMENTS = { path: 'report.txt', page: 'a b', awkward: "'; touch made; '$(touch made)", empty: '' };
const SUMMARY = { content: [{ type: 'text', text: 'Found one.' }], structuredContent: { pages: ['a b'] } };
const CASES = [
  ['file_exists', { file: '${args.path}' }, 'healthy'],
  ['file_missing', { file: 'absent.txt' }, 'false_success', 'the file is missing'],
  ['file_hash', { file: 'report.txt', sha256: sha256.toUpperCase(), contains: 'e rep' }, 'healthy'],
  ['file_other_hash', { file: 'report.txt', sha256: 'f'.repeat(64) }, 'false_success', 'another hash'],
  [
    'file_lacks',
    { file: 'report.txt', contains: '${result.text}' },
    'false_success',
    'lacks the expected text',
  ],
  ['file_empty_name', { file: '${args.empty}' }, 'unverified', 'is empty'],
  ['no_value', { file: '${args.nothing}' }, 'unverified', '${args.nothing} has no value'],
  ['url_ok', { url: `${origin}/pages/\${args.page}`, contains: 'version 7' }, 'healthy'],
  ['url_gone', { url: `${origin}/pages/other` }, 'false_success', 'answered 404'],
  ['url_status', { url: `${origin}/pages/other`, status: 404 }, 'healthy'],
  ['url_redirect', { url: `${origin}/moved` }, 'false_success', 'answered 302'],
  ['url_slow', { url: `${origin}/hang`, timeoutSeconds: 0.1 }, 'unverified', 'longer than 0.1 s'],
  ['command_text', { command: "printf %s '${args.awkward}'", equals: '${args.awkward}' }, 'healthy'],
  ['command_fails', { command: ['false'] }, 'false_success', 'exited with 1'],
  ['command_bash', { command: '[[ -n $BASH_VERSION ]]' }, 'healthy'],
  ['command_unparsed', { command: 'test (' }, 'unverified', 'not valid Bash'],
  ['program_missing', { command: ['no-such-program'] }, 'unverified', 'could not be started'],
  ['command_missing', { command: 'no-such-program' }, 'unverified', 'not found'],
  ['command_endless', { command: 'yes', timeoutSeconds: 0.2 }, 'unverified', 'longer than'],
  ['command_at_budget', { command: 'head -c 997 /dev/zero; printf end', contains: 'end' }, 'healthy'],
  [
    'command_past_budget',
    { command: 'head -c 998 /dev/zero; printf end', contains: 'end' },
    'unverified',
    'verifierBytes',
  ],
  ['tool_text', { tool: 'h__echo', arguments: { text: '${args.page}' }, equals: 'a b' }, 'healthy'],
  [
    'tool_at_budget',
    { tool: 'h__echo', arguments: { text: `${'é'.repeat(499)}ab` }, contains: 'ab' },
    'healthy',
  ],
  [
    'tool_past_budget',
    { tool: 'h__echo', arguments: { text: `${'é'.repeat(499)}.ab` }, contains: 'ab' },
    'unverified',
    'verifierBytes',
  ],
  ['url_at_budget', { url: `${origin}/padded/1000`, contains: 'end' }, 'healthy'],
  ['url_past_budget', { url: `${origin}/padded/1001`, contains: 'end' }, 'unverified', 'verifierBytes'],
  ['tool_structured', { tool: 'h__structured', equals: { count: 1 } }, 'healthy'],
  [
    'tool_differs',
    { tool: 'h__structured', equals: { count: 2 } },
    'false_success',
    'not the expected value',
  ],
  [
    'tool_json_text',
    {
      tool: 'h__echo',
      arguments: { text: '{ "b": 2, "a": "caf\\u00e9" }' },
      equals: { a: 'café', b: 2 },
      contains: 'é',
    },
    'healthy',
  ],
  [
    'tool_summary',
    { tool: 'h__result', arguments: { result: SUMMARY }, contains: '${args.page}' },
    'healthy',
  ],
  ['tool_acts', { tool: 'h__append', arguments: { file: 'made' } }, 'unverified', 'not read-only'],
  ['tool_denied', { tool: 'h__about' }, 'unverified', 'not allowed'],
  ['judge_yes', { judge: 'Is it polite?' }, 'healthy', 'weaker evidence'],
  ['judge_no', { judge: 'Is it rude?' }, 'false_success', 'weaker evidence'],
];

let own, agent;
beforeAll(async () => {
  own = await ownHost(
    ({ root, folder }) => {
      const tools = join(root, 'tools.json');
      writeFileSync(
        tools,
        JSON.stringify(
          CASES.map(([name]) => ({
            name,
            inputSchema: { type: 'object' },
            annotations: { readOnlyHint: true },
          })),
        ),
      );
      writeFileSync(join(folder, 'report.txt'), 'the report');
      return {
        approvals: { ...ALLOW_ALL.approvals, rules: [{ tool: 'h__about', decision: 'deny' }] },
        mcpServers: { h: scripted(['--tools', tools, '--log', join(root, 'helper.log')]) },
        fetch,
        limits: { verifierBytes: 1000 },
        verify: [
          ...CASES.map(([name, outcome]) => ({ tool: `h__${name}`, outcome })),
          { tool: 'h__result', retries: 2 },
          { tool: 'h__fail', retries: 2 },
        ],
      };
    },
    { judge: async (prompt) => (prompt.includes('polite') ? 'Yes.' : 'NO') },
  );
  agent = own.agent();
});
afterAll(async () => {
  site.closeAllConnections();
  site.close();
  await own.stop();
});

test.each(CASES)('%s', async (name, _, health, reason = '') => {
  const { callId, result } = await agent.call(`h__${name}`, ARGUMENTS);
  const record = own.record(callId);
  expect([record.health, record.health_reason]).toEqual([health, expect.stringContaining(reason)]);
  expect(textOf(result).includes("Callkeeper's check failed")).toBe(health === 'false_success');
  expect(JSON.stringify(record.evidence)).not.toMatch(/report|a b|touch|version 7/);
  expect(existsSync(join(own.folder, 'made'))).toBe(false);
});

test('the verifier is on record before the call, and its own tool call has a record too', async () => {
  const { callId } = await agent.call('h__tool_text', ARGUMENTS);
  const { evidence } = own.events.find((event) => event.call_id === callId && event.kind === 'dispatched');
  expect(evidence.outcome).toEqual({ verifier: { kind: 'tool', hash: expect.stringMatching(/^\w{64}$/) } });
  expect((await own.records()).at(-1)).toMatchObject({ tool: 'echo', state: 'finished' });
});

describe("shell's expect", () => {
  const health = async (command, file) =>
    own.record((await agent.call('shell', { command, expect: file })).callId).health;

  test('is met only by a file that this run produced', async () => {
    expect(await health('echo one > out.txt', 'out.txt')).toBe('healthy');
    expect(await health('true', 'out.txt')).toBe('false_success');
    expect(await health('echo two > out.txt', 'out.txt')).toBe('healthy');
    expect(await health('true', '${args.command}')).toBe('false_success');
    expect(await health('echo three > out.txt; false', 'out.txt')).toBe('tool_failed');
  });
});

test('a retry policy repeats a failed read, and never a call that may act', async () => {
  const sent = (name) =>
    received(join(own.root, 'helper.log'), 'tools/call').filter(({ params }) => params.name === name);
  const before = sent('result').length;
  await agent.call('h__result', { result: { content: [], isError: true } });
  await agent.call('h__fail');
  expect([sent('result').length - before, sent('fail').length]).toEqual([3, 1]);
});

test('a real helper gives the states of the request layer, and `health` can fail a run on them', async () => {
  const since = new Date().toISOString();
  const work = gate(own);
  const working = agent.call('h__append', work.append);
  await expect.poll(work.runs).toBe(1);
  await agent.call('h__echo');
  const states = async () => {
    const { stdout } = await own.cli(['health', '--json', '--since', since]);
    return stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).health);
  };
  expect((await states()).slice(-2)).toEqual(['working', 'unverified']);
  await agent.call('h__rpc_error');
  await agent.call('h__structured', { value: { count: 'many' } });
  await agent.call('h__fail');
  await agent.call('h__crash');
  await working;
  expect((await states()).slice(-6)).toEqual([
    'effect_unknown',
    'unverified',
    'protocol_error',
    'protocol_error',
    'tool_failed',
    'effect_unknown',
  ]);
  const status = async (...flags) => (await own.cli(['health', '--since', since, ...flags])).status;
  expect([await status(), await status('--fail-on'), await status('--fail-on', 'needs_auth')]).toEqual([
    0, 1, 0,
  ]);
});

test('`health` classifies a file of evidence offline, and agrees with itself on what `log` prints', async () => {
  const rows = async (...args) =>
    (await own.cli(['health', '--json', ...args])).stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .map(({ id, health }) => [id, health]);
  const nine = await rows(join(process.cwd(), 'test/fixtures/samples/evidence/nine-states.json'));
  expect(nine).toHaveLength(9);
  for (const [id, health] of nine) expect(health).toBe(id);

  writeFileSync(join(own.folder, 'log.jsonl'), (await own.cli(['log', '--json'])).stdout);
  const dispatched = (await own.records()).filter(({ health }) => health);
  expect(await rows('log.jsonl')).toEqual(dispatched.map(({ call_id, health }) => [call_id, health]));
});
