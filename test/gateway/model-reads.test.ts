// The agents here are SDK clients, which refuse a result that breaks the protocol or the listed output schema.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { scripted } from '../fixtures/helpers/scripted';
import { hostTransport } from '../fixtures/host-transport';
import { ALLOW_ALL, jobOf, serve, textOf } from '../fixtures/served-host';

const LONG = `${'Mind the order. '.repeat(200)}The end.`;
let host;

beforeAll(async () => {
  host = await serve({
    ...ALLOW_ALL,
    mcpServers: {
      h: scripted(),
      wordy: scripted(['--instructions', LONG]),
      checked: scripted(),
      hasty: scripted([], { callPromoteSeconds: 0.01 }),
    },
    verify: [{ tool: 'checked__structured', outcome: { file: 'never-written' } }],
  });
});
afterAll(() => host.stop());

/** The start of a result, as a model gets it from each kind of agent. */
const starts = (result) =>
  [textOf(result), JSON.stringify(result.structuredContent)].map((text) => text.slice(0, 600));
const both = (pattern) => [expect.stringMatching(pattern), expect.stringMatching(pattern)];

describe.each(['legacy', 'modern'])('for a %s agent', (era) => {
  let agent;
  beforeAll(async () => {
    agent = await host.agent({ era });
    expect((await agent.listTools()).tools.filter((tool) => tool.outputSchema)).toHaveLength(4);
  });

  test.each([1, 'many'])(
    'a failed check comes first, and a count of %j stays where it was',
    async (count) => {
      const result = await agent.call('checked__structured', { value: { count, filler: 'x'.repeat(2000) } });
      expect(starts(result)).toEqual(both(/check failed/));
      expect(result.structuredContent.count).toBe(count);
    },
  );

  test('a large result has its start, after an offset at which the rest goes on', async () => {
    const value = { count: 1, rows: Array.from({ length: 20_000 }, (_, row) => `row ${row}`) };
    const result = await agent.call('h__structured', { value });
    expect(starts(result)).toEqual(both(/call read_output with job[^]*row 0/));
    const { callkeeper_note, callkeeper_job: job, start } = result.structuredContent;
    const offset = Number(/offset (\d+)/.exec(callkeeper_note)[1]);
    const next = textOf(await agent.call('read_output', { job, offset })).split('\n')[1];
    expect(JSON.stringify(value).startsWith(start + next)).toBe(true);
  });

  test("a job's instructions, and then its end, reach the model once", async () => {
    const until = join(host.root, era);
    const promoted = await agent.call('hasty__structured', { until });
    expect(starts(promoted)).toEqual(both(/Do not send it again.*job_wait/));
    writeFileSync(until, '');
    const next = async () => starts(await agent.call('h__structured'));
    await expect.poll(next).toEqual(both(new RegExp(`your job \\S+${jobOf(promoted)}`)));
    expect(await next()).toEqual(['{"count":1}', '{"count":1}']);
  });

  const block = { type: 'text', text: 'number 41' };
  test.each([
    { content: [{ ...block, annotations: { priority: null }, _meta: null }], isError: null, _meta: null },
    { content: [block], structuredContent: null },
    { content: [{ type: 'resource', resource: { uri: 'a://b', text: 'number 41', mimeType: null } }] },
    { content: [{ ...block, annotations: { priority: 7 } }, null] },
    { content: [{ type: 'json', json: 'number 41' }] },
    { content: block },
  ])('%j keeps its answer, with a note', async (given) => {
    const { content, isError, structuredContent } = await agent.call('h__result', { result: given });
    expect([isError, structuredContent]).toEqual([undefined, undefined]);
    expect(content.map((each) => JSON.stringify(each))).toEqual([
      expect.stringContaining('the call ran'),
      expect.stringContaining('number 41'),
    ]);
  });

  test('a result that strays from its schema keeps its answer, and the record its fault', async () => {
    const result = await agent.call('h__structured', { value: ['number 41'] });
    expect(starts(result)).toEqual(both(/does not match the tool's output schema[^]*number 41/));
    expect((await host.records()).at(-1)).toMatchObject({ outcome: 'success', health: 'protocol_error' });
  });
});

describe("helpers' instructions", () => {
  const greeted = async (options?) => host.agent({ ...options, transport: await hostTransport(host) });
  const texts = async (agent, helper) =>
    [await agent.call(`${helper}__structured`), await agent.call(`${helper}__structured`)].map(
      (result) => result.structuredContent.callkeeper_note,
    );
  beforeAll(async () => void (await (await host.agent()).listTools()));

  test.each(['legacy', 'modern'])('are never cut off for a %s Claude Code', async (era) => {
    const agent = await greeted({ era, name: 'claude-code' });
    expect(agent.getInstructions()).toMatch(/^[^]{0,2048}$/);
    expect(agent.getInstructions()).toMatch(/"h" says[^]*come with the first result/);
    expect(await texts(agent, 'wordy')).toEqual([expect.stringContaining(LONG), undefined]);
  });

  test('come once to Codex, and not in the handshake that it repeats', async () => {
    const agent = await greeted({ name: 'codex-mcp-client' });
    expect(agent.getInstructions()).not.toContain('says of its tools');
    expect(await texts(agent, 'h')).toEqual([expect.stringContaining('A scripted helper'), undefined]);
  });

  test("are in any other client's handshake, and its results are left alone", async () => {
    const agent = await greeted();
    expect(agent.getInstructions()).toContain(LONG);
    expect(await texts(agent, 'wordy')).toEqual([undefined, undefined]);
  });
});

test('the list waits for a slow helper, for an agent that reads it once', async () => {
  const slow = scripted(['--delay', '300'], { listWaitSeconds: 0.01 });
  const own = await serve({ mcpServers: { slow } });
  onTestFinished(own.stop);
  const { tools } = await (await own.agent({ name: 'copilot-cli' })).listTools();
  expect(tools.map(({ name }) => name)).toContain('slow__echo');
});
