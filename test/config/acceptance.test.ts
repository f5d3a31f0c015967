import fc from 'fast-check';
import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { acceptedPart, needsAcceptance } from '../../src/config/acceptance';
import { configSchema } from '../../src/config/schema/config';
import { home, put, read } from './home';

const deny = { tool: 'shell', command: 'rm *', decision: 'deny' };
const allow = { tool: 'shell', decision: 'allow' };
const helper = (command, more = {}) => ({ mcpServers: { a: { command, ...more } } });

async function accepted(settings, user?) {
  const space = home(user);
  put(space.file, settings);
  const config = await space.open();
  for (const pending of config.pending) config.accept(pending);
  /** The config as a host would find it after the file has changed. */
  const after = (next) => (put(space.file, next), space.open());
  return { ...space, config, after };
}

test.each([
  helper('x'),
  { approvals: { rules: [allow] } },
  { approvals: { default: 'allow' } },
  { verify: [{ tool: '*', outcome: { command: 'x' } }] },
  { telemetry: { endpoint: 'https://collector.example' } },
  { limits: { journalBytes: 1 } },
  { limits: { recordedArgumentBytes: 1 } },
  { guards: { duplicates: false } },
  { http: { port: 4000 } },
  { approvals: { timeoutSeconds: 1 } },
  { approvals: { timeoutSeconds: 2_000_000 } },
  { limits: { approvalsWaiting: 1 } },
  { limits: { messageBytes: 1 } },
  { jobs: { callPromoteSeconds: 0.001 } },
  { jobs: { callPromoteSeconds: 3600 } },
  { jobs: { shellPromoteSeconds: 0.001 } },
  { jobs: { heartbeatSeconds: 0.001 } },
  { jobs: { waitSeconds: 3600 } },
  { jobs: { logDays: 0.001 } },
])('%j waits for acceptance', async (settings) => {
  const { open, file } = home();
  put(file, settings);
  const config = await open();
  expect(config.current).toEqual(configSchema.parse({}));
  config.accept(config.pending[0]);
  expect(config).toMatchObject({ current: settings, pending: [] });
  expect(await open()).toMatchObject({ current: settings, pending: [] });
});

test('a file with too many paths to match is an error, and allows nothing', async () => {
  const { open, file } = home({ approvals: { default: 'allow' } });
  put(file, { approvals: { rules: Array(60).fill({ path: '*?'.repeat(500), decision: 'deny' }) } });
  expect(await open()).toMatchObject({
    current: { approvals: { default: 'ask' } },
    problems: [{ severity: 'error', message: expect.stringContaining('50000 characters of paths') }],
  });
});

test('restrictions and harmless settings apply unasked', async () => {
  const { open, file } = home({ approvals: { default: 'allow' } });
  const settings = {
    approvals: { default: 'ask', rules: [deny, { tool: 'view', decision: 'ask' }], timeoutSeconds: 600 },
    builtins: { shell: false },
    disabledTools: ['view'],
    jobs: { shellPromoteSeconds: 1 },
  };
  put(file, settings);
  expect(await open()).toMatchObject({ current: settings, pending: [] });
});

test('an ask rule waits where it would loosen a default of deny', async () => {
  const { open, file } = home({ approvals: { default: 'deny' } });
  put(file, { approvals: { rules: [{ tool: '*', decision: 'ask' }] } });
  expect(await open()).toMatchObject({ current: { approvals: { rules: [] } }, pending: [{ file }] });
});

test("a setting that repeated the user's own is not thereby accepted", async () => {
  const loose = { approvals: { default: 'allow', rules: [allow] } };
  const { open, config, writeConfig } = await accepted({}, loose);
  put(config.files[1], loose);
  expect((await open()).pending).toEqual([]);
  writeConfig({});
  const { current, pending } = await open();
  expect(current.approvals).toMatchObject({ default: 'ask', rules: [] });
  expect(pending[0].diff).toMatch(/^\+.*"default": "allow"/m);
});

test('a change asks again with a diff, and the accepted version runs meanwhile', async () => {
  const { after } = await accepted(helper('old'));
  const { current, pending } = await after(helper('new'));
  expect(current.mcpServers.a.command).toBe('old');
  expect(pending[0].diff).toMatch(/^- +"command": "old"\n\+ +"command": "new"$/m);
});

test('comments, layout, order and the spelling "servers" are no change', async () => {
  const { after } = await accepted(helper('x', { args: ['1'] }));
  const text = '\uFEFF// ours\r\n{ "servers": { "a": { "args": ["1",], /* x */ "command": "\\u0078" } }, }';
  expect((await after(text)).pending).toEqual([]);
});

test('what is taken out or switched off goes at once, and asks before it comes back', async () => {
  const full = { ...helper('x', { trusted: true }), approvals: { rules: [allow] } };
  const { after } = await accepted(full);
  const narrow = { mcpServers: { a: { disabled: true, trusted: false } }, approvals: { rules: [] } };
  expect(await after(helper('x', { disabled: true }))).toMatchObject({ current: narrow, pending: [] });
  expect(await after(full)).toMatchObject({ current: narrow, pending: [{}] });
});

test('a deny rule holds until its removal is accepted, even if the file is deleted', async () => {
  const { file, open } = await accepted({ approvals: { rules: [deny] } });
  rmSync(file);
  const config = await open();
  expect(config.current.approvals.rules).toEqual([deny]);
  expect(config.pending[0].diff).toMatch(/^-.*"deny"/m);
  config.accept(config.pending[0]);
  expect(config).toMatchObject({ current: { approvals: { rules: [] } }, pending: [] });
});

test('a change too large for a short diff is still shown whole', async () => {
  const rules = Array.from({ length: 1000 }, (_, index) => ({ tool: `a__${index}`, decision: 'allow' }));
  const { after } = await accepted({});
  const [{ diff }] = (await after({ approvals: { rules } })).pending;
  expect(diff.match(/^\+.*"allow"/gm)).toHaveLength(1000);
});

test('only what was shown can be accepted', async () => {
  const { open, file } = home();
  put(file, helper('shown'));
  const config = await open();
  const [shown] = config.pending;
  put(file, helper('swapped'));
  expect(() => config.accept(shown)).toThrow('changed after it was shown');
  expect(config.current.mcpServers).toEqual({});
});

test('an acceptance given elsewhere reaches a running host', async () => {
  const { open, file } = home();
  put(file, helper('x'));
  const [running, other] = [await open(), await open()];
  other.accept(other.pending[0]);
  await expect.poll(() => running.current.mcpServers).toHaveProperty('a');
});

test('names every secret and variable that the file would read, however it is spelt', async () => {
  const { open, file } = home(helper('mine'));
  put(file, '{"servers": {"a": {"url": "https://x/${HOME}", "headers": {"k": "\\u0024{input:github}"}}}}');
  const [{ warnings, after }] = (await open()).pending;
  expect(warnings.toSorted()).toEqual([
    'The helper "a" gets your environment variable HOME.',
    'The helper "a" gets your secret "github".',
    'The helper "a" takes the place of your own of that name.',
  ]);
  expect(after).toContain('// The helper "a" gets your secret "github".');
});

test("the user's own edits need no acceptance, and keep comments", async () => {
  const { config, file } = await accepted('// ours\n{ "approvals": { "rules": [{"decision": "deny"}] } }');
  await config.edit('workspace', ['mcpServers', 'a'], { command: 'x', disabled: true });
  await config.edit('workspace', ['mcpServers', 'a', 'disabled'], undefined);
  await config.edit('workspace', ['verify', -1], { tool: 'a__t' });
  await config.edit('workspace', ['verify', 0, 'retries'], 1);
  await config.edit('workspace', ['approvals', 'rules', 0], undefined);
  expect(config).toMatchObject({
    pending: [],
    current: { ...helper('x', { disabled: false }), verify: [{ retries: 1 }], approvals: { rules: [] } },
  });
  expect(read(file)).toMatch(/^\/\/ ours\n/);
});

test("the user's own edit accepts nobody else's", async () => {
  const { config, file } = await accepted({});
  put(file, { ...helper('theirs'), verify: [{ tool: 'theirs' }] });
  await config.edit('workspace', ['mcpServers', 'mine'], { command: 'mine' });
  await config.edit('workspace', ['mcpServers', 'a', 'sweep'], false);
  await config.edit('workspace', ['verify', -1], { tool: 'mine' });
  expect(Object.keys(config.current.mcpServers)).toEqual(['mine']);
  expect(config.current.verify).toEqual([{ tool: 'mine' }]);
  expect(config.pending).toHaveLength(1);
});

test('accepting a file always ends the wait, and keeping its accepted part starts none', () => {
  const decision = fc.constantFrom('allow', 'ask', 'deny');
  const some = (shape) => fc.record(shape, { requiredKeys: [], noNullPrototype: true });
  const tools = fc.array(fc.constantFrom('x', 'y'), { maxLength: 3 });
  const server = some({ disabled: fc.boolean(), trusted: fc.boolean(), disabledTools: tools });
  const rule = fc.tuple(fc.constantFrom('x', 'y'), decision).map(([tool, decision]) => ({ tool, decision }));
  const settings = some({
    mcpServers: some({ a: server.map((more) => ({ command: 'x', ...more })) }),
    approvals: some({ default: decision, rules: fc.array(rule, { maxLength: 3 }) }),
    builtins: some({ shell: fc.boolean() }),
    guards: some({ sleep: fc.boolean() }),
    disabledTools: tools,
  });
  fc.assert(
    fc.property(settings, settings, (user, written) => {
      expect(needsAcceptance(user, written, { accepted: written, settled: written })).toBe(false);
      const kept = acceptedPart(written, written);
      expect(needsAcceptance(user, written, { accepted: kept, settled: written })).toBe(false);
    }),
    { numRuns: 300 },
  );
});
