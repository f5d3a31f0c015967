import { writeFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { received, scripted } from '../fixtures/helpers/scripted';
import { hosted } from '../fixtures/own-host';

const LIMIT = 200_000;
const NEEDY = {
  name: 'needy',
  inputSchema: { type: 'object', properties: { b: { default: 1 } }, required: ['a', 'b'] },
};
let own;

beforeAll(async () => {
  own = await hosted(
    (file) => {
      writeFileSync(file('tools'), JSON.stringify([NEEDY]));
      return {
        old: scripted(['--log', file('old'), '--tools', file('tools')]),
        new: scripted(['--log', file('new'), '--revision', '2026-07-28']),
        hasty: scripted([], { idleSeconds: 0.2 }),
      };
    },
    { config: { limits: { messageBytes: LIMIT }, output: { resultTextBytes: LIMIT } } },
  );
});
afterAll(() => own.stop());

const sent = (era, text) =>
  received(own.file(era), 'tools/call').find(({ params }) => params.arguments.text === text);

describe.each([
  ['old', '2025-11-25'],
  ['new', '2026-07-28'],
])('a helper of the %s era', (era, revision) => {
  test('returns every content type, annotation and unknown field intact', async () => {
    const result = {
      content: [
        { type: 'text', text: 'é', annotations: { audience: ['user'], priority: 0.5 }, _meta: { a: 1 } },
        { type: 'image', data: 'AAAA', mimeType: 'image/png', future: true },
        { type: 'audio', data: 'AAAA', mimeType: 'audio/wav' },
        { type: 'resource_link', uri: 'a://b', name: 'b' },
        { type: 'resource', resource: { uri: 'a://c', blob: 'AAAA' } },
      ],
      structuredContent: { n: 1 },
      _meta: { 'example.com/mark': 2 },
    };
    expect((await own.call(`${era}__result`, { result })).result).toEqual(result);
  });

  test('has its session, catalog and request on record', async () => {
    const { record } = await own.call(`${era}__echo`, { text: 'evidence' });
    expect(record()).toMatchObject({
      helper: era,
      tool: 'echo',
      outcome: 'success',
      health: 'unverified',
      exit_status: null,
    });
    expect(record().evidence).toMatchObject({
      session: { authorization: 'none_needed', requested_revision: revision, agreed_revision: revision },
      catalog: {
        complete: true,
        pages: 1,
        tools: own.toolsOf(era).length,
        hash: expect.stringMatching(/^[0-9a-f]{64}$/),
      },
      request: { method: 'tools/call', id: sent(era, 'evidence').id, reply: { kind: 'result' } },
    });
    expect(record().evidence.session.capabilities).toContain('tools');
  });

  test("gets the agent's _meta, but not the agent's envelope", async () => {
    const meta = { 'example.com/mark': 1, 'io.modelcontextprotocol/clientInfo': { name: 'agent' } };
    const { meta: got } = (await own.call(`${era}__about`, {}, { meta })).json();
    expect(got['example.com/mark']).toBe(1);
    expect(got['io.modelcontextprotocol/clientInfo']?.name).toBe(era === 'new' ? 'callkeeper' : undefined);
  });

  test('reports progress, and progress that does not rise is recorded as inconsistent', async () => {
    const seen = [];
    const onProgress = ({ progress }) => seen.push(progress);
    const { record } = await own.call(`${era}__progress`, { values: [1, 2, 2, 3] }, { onProgress });
    expect(seen).toEqual([1, 2, 3]);
    expect(record().evidence.request.progress).toMatchObject({ valid: 3, inconsistent: 1 });
  });

  test('progress under a wrong token is inconsistent', async () => {
    const { record } = await own.call(`${era}__progress`, { steps: 2, token: 'wrong' });
    expect(record().evidence.request.progress).toMatchObject({ valid: 0, inconsistent: 2 });
  });

  test('cancelling one call tells the helper, and leaves its other calls alone', async () => {
    const [cancel, gate] = [new AbortController(), own.file(`gate-${era}`)];
    const cancelled = own.call(`${era}__wait`, { until: gate, text: 'first' }, { signal: cancel.signal });
    const other = own.call(`${era}__wait`, { until: gate, text: 'second' });
    await expect.poll(() => sent(era, 'first') && sent(era, 'second')).toBeTruthy();
    cancel.abort();
    const { record } = await cancelled;
    await expect
      .poll(record)
      .toMatchObject({ state: 'cancelled_after_dispatch', outcome: 'cancelled', health: 'effect_unknown' });
    const cancellations = () =>
      received(own.file(era), 'notifications/cancelled').map(({ params }) => params.requestId);
    await expect.poll(cancellations).toEqual([sent(era, 'first').id]);
    writeFileSync(gate, '');
    expect((await other).text).toBe('second');
  });

  test('a task is followed as a job', async () => {
    const gate = own.file(`task-${era}`);
    const { job, record } = await own.call(`${era}__task`, { until: gate });
    expect(record().health).toBe('working');
    writeFileSync(gate, '');
    const { result } = await own.host.calls.jobs.result(job.id, new AbortController().signal);
    expect(result).toEqual({ content: [{ type: 'text', text: 'task done' }] });
    expect(
      received(own.file(era), 'tools/call').filter(({ params }) => params.arguments.until === gate),
    ).toHaveLength(1);
  });

  test('cancelling that job cancels the task', async () => {
    const { job } = await own.call(`${era}__task`, { until: own.file('never') });
    await own.host.calls.jobs.cancel(job.id);
    await expect.poll(() => received(own.file(era), 'tasks/cancel')).toHaveLength(1);
  });

  test('a task that fails is a protocol error', async () => {
    const { record } = await own.call(`${era}__task`, { error: { code: -32603, message: 'no' } });
    await expect.poll(record).toMatchObject({ outcome: 'remote_failure', health: 'protocol_error' });
  });

  test('serves prompts, resources and completions, and its errors unchanged', async () => {
    const { request } = own.agent();
    const prompt = await request(era, 'prompts/get', { name: 'greet', arguments: { who: 'you' } });
    expect(prompt).toEqual({ messages: [{ role: 'user', content: { type: 'text', text: 'Hello, you' } }] });
    expect((await request(era, 'resources/read', { uri: 'scripted://note' })).contents).toHaveLength(1);
    const completed = await request(era, 'completion/complete', { argument: { value: 'a' } });
    expect(completed.completion.values).toEqual(['a-completed']);
    const error = { code: -32002, message: 'Resource not found', data: { uri: 'x://y' } };
    await expect(request(era, 'resources/read', { uri: 'x://y' })).rejects.toMatchObject(error);
    await expect.poll(() => own.helpers.prompts().map(({ name }) => name)).toContain(`${era}__greet`);
    await expect.poll(() => own.helpers.templates().map(({ helper }) => helper)).toContain(era);
    expect(own.helpers.instructions(era)).toBe('A scripted helper for tests.');
  });

  test('a subscription outlives a restart, and ends with its last holder', async () => {
    const [uri, updates] = ['scripted://note', []];
    own.helpers.on('notification', (helper, _, params) => helper === era && updates.push(params));
    const subscribe = () => own.helpers.subscribe(era, uri, own.agent().session);
    const announce = () =>
      own.call(`${era}__announce`, { method: 'notifications/resources/updated', params: { uri } });
    const [first, second] = await Promise.all([subscribe(), subscribe()]);
    await announce();
    first();
    await own.helpers.restart(era);
    await announce();
    second();
    await announce();
    expect(updates).toEqual([{ uri }, { uri }]);
  });
});

test('a JSON-RPC error is passed on, and classified', async () => {
  const error = { code: -32602, message: 'Bad', data: { why: 1 } };
  const { rpcError, record } = await own.call('old__rpc_error', error);
  expect(rpcError).toEqual(error);
  expect(record().health).toBe('protocol_error');
  expect(record().evidence.request.reply).toEqual({
    kind: 'protocol_error',
    error_class: 'invalid_params',
    code: -32602,
  });
});

test.each([
  ['result', { result: 'text' }, 'invalid_result', undefined],
  ['result', { result: { content: 'text' } }, 'invalid_result', undefined],
  ['structured', { value: { count: 'many' } }, 'output_schema', undefined],
])('%s with %j breaks the protocol as %s', async (tool, args, error_class, isError) => {
  const { result, record } = await own.call(`old__${tool}`, args);
  expect(result.isError).toBe(isError);
  expect(record()).toMatchObject({
    health: 'protocol_error',
    evidence: { request: { reply: { error_class } } },
  });
});

test('a result that keeps to its output schema passes', async () => {
  expect((await own.call('old__structured')).result.structuredContent).toEqual({ count: 1 });
});

test('a capability that the helper misses makes the session incompatible', async () => {
  const { record } = await own.call('new__rpc_error', {
    code: -32021,
    data: { requiredCapabilities: { sampling: {} } },
  });
  expect(record()).toMatchObject({
    health: 'incompatible_session',
    evidence: { session: { missing_capabilities: ['sampling'] } },
  });
});

test('a missing argument is refused before dispatch, unless it has a default', async () => {
  const { text, record } = await own.call('old__needy');
  expect(text).toContain('It requires a.');
  expect(record().state).toBe('failed_before_dispatch');
  expect((await own.call('old__needy', { a: 1 })).text).toBe('needy');
});

test('a reply past the message limit fails its call alone', async () => {
  const { pid } = own.status('old');
  const [under, over] = await Promise.all(
    [LIMIT - 100, LIMIT].map((bytes) => own.call('old__big', { bytes })),
  );
  expect(under.text).toHaveLength(LIMIT - 100);
  expect(over.text).toContain('limits.messageBytes');
  expect(over.record().evidence.request.reply).toEqual({ kind: 'lost', cause: 'too_large' });
  expect((await own.call('old__about')).json().pid).toBe(pid);
});

test('a burst of large calls, together far past that limit, all arrive', async () => {
  const text = 'x'.repeat(LIMIT / 2);
  const replies = await Promise.all(Array.from({ length: 30 }, () => own.call('old__echo', { text })));
  expect(replies.filter((reply) => reply.text !== text)).toEqual([]);
});

test('a late reply is appended, and settles the unknown effect', async () => {
  const gate = own.file('late');
  const { record } = await own.call('hasty__wait', { until: gate, ignoreCancel: true });
  expect(record()).toMatchObject({ outcome: 'unknown', health: 'effect_unknown' });
  expect(record().evidence.request.reply).toEqual({ kind: 'lost', cause: 'idle_timeout' });
  writeFileSync(gate, '');
  await expect.poll(record).toMatchObject({ outcome: 'unknown', health: 'unverified' });
});
