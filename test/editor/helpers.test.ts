import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { AgentProfiles } from '../../src/agents/profiles';
import { companyNetwork, LOGIN } from '../fixtures/company-network';
import { protect } from '../fixtures/helpers/authorization-server';
import { remoteHelper } from '../fixtures/helpers/remote';
import { scripted } from '../fixtures/helpers/scripted';
import { publishedHelper } from './harness/editor.mjs';
import { shareWindow, textOf } from './harness/shared-window';

const [modern, legacy, guarded] = await Promise.all(['modern', 'legacy', 'legacy'].map(remoteHelper));
const authorization = await protect(guarded);
const company = await companyNetwork();
vi.stubEnv('REQUESTS_CA_BUNDLE', company.authority);
afterAll(() =>
  Promise.all([modern, legacy, guarded, authorization, company].map((server) => server.close())),
);

const patient = { listWaitSeconds: 60 };
const config = {
  mcpServers: {
    everything: { ...publishedHelper('everything'), ...patient },
    files: { ...publishedHelper('filesystem', '${workspaceFolder}'), ...patient },
    modern: { url: modern.url, ...patient },
    legacy: { url: legacy.url, ...patient },
    local: scripted(),
  },
  approvals: {
    rules: [
      { tool: 'local__*', decision: 'allow' },
      { tool: 'added__*', decision: 'allow' },
      { tool: 'local__echo', decision: 'deny' },
    ],
  },
};

let editor, window, agent;
shareWindow({ config }, async (opened) => {
  ({ editor, window } = opened);
  agent = await editor.agent();
});

const call = async (name, args = {}) => textOf(await agent.callTool({ name, arguments: args }));
const statusOf = async (name) => (await editor.status()).helpers.find((helper) => helper.name === name);
const addHelper = (added) => editor.writeConfig({ ...config, mcpServers: { ...config.mcpServers, added } });

/** Calls a tool as VS Code's chat does, and gives the parts of its result. */
const chat = (name, input) =>
  window.evaluate(
    async (vscode, { name, input }) => {
      const { content } = await vscode.lm.invokeTool(`mcp_callkeeper_${name}`, { input });
      return content.map(
        (part) => part.value ?? `${part.mimeType} ${Buffer.from(part.data).toString('base64')}`,
      );
    },
    { name, input },
  );

test("VS Code's own client finds Callkeeper, and its first approval settles who asks", async () => {
  await agent.listTools();
  const offered = () =>
    window.evaluate(async (vscode) => {
      await vscode.commands.executeCommand('workbench.mcp.startServer', 'callkeeper.callkeeper/Callkeeper', {
        waitForLiveTools: true,
      });
      return vscode.lm.tools.map(({ name }) => name);
    });
  await expect
    .poll(offered, { interval: 500, timeout: 60_000 })
    .toContain('mcp_callkeeper_everything__get-sum');
  expect(await offered()).not.toContain('mcp_callkeeper_text_editor');

  const sum = chat('everything__get-sum', { a: 19, b: 23 });
  await window.answer('Allow once');
  expect(await sum).toEqual(['The sum of 19 and 23 is 42.']);
  await window.dialog.waitFor();
  await window.screenshot('who-asks');
  await window.dialog.getByRole('button', { name: 'The Chat' }).click();

  await expect.poll(() => new AgentProfiles(editor).get('vscode-chat').asksItself).toBe(true);
  expect(await chat('modern__echo', { text: 'unasked' })).toEqual(['unasked']);
  expect((await editor.records()).at(-1).decision.by).toBe('agent');
  expect(String(await chat('local__echo', { text: 'forbidden' }).catch(String))).toMatch(/rule/);
});

test("VS Code's own client gets what published servers and HTTP helpers of each era return", async () => {
  const path = join(editor.folder, 'notes.txt');
  writeFileSync(path, 'café\n');
  expect(await chat('files__read_text_file', { path })).toEqual([JSON.stringify({ content: 'café\n' })]);
  expect(await chat('modern__echo', { text: 'new era' })).toEqual(['new era']);
  expect(await chat('legacy__echo', { text: 'old era' })).toEqual(['old era']);
  expect(await chat('everything__get-tiny-image', {})).toContainEqual(
    expect.stringMatching(/^image\/png iVBOR/),
  );
  const revisions = await Promise.all(
    ['modern', 'legacy'].map(async (name) => (await statusOf(name)).revision),
  );
  expect(revisions).toEqual(['2026-07-28', '2025-11-25']);
});

test('a helper is stopped, restarted and debugged from the palette, and its channel shows its output', async () => {
  const onLocal = async (command) => {
    await window.palette(`Callkeeper: ${command}`);
    await window.quickInput.getByPlaceholder('Which helper?').waitFor();
    await window.pick('local');
  };
  await call('local__print', { chunks: ['\u001b[31ma diagnostic\n'] });
  await onLocal('Show Helper Output');
  await window.page.locator('.output-view .view-line', { hasText: /a\sdiagnostic/ }).waitFor();

  const { pid } = await statusOf('local');
  await onLocal('Stop Helper');
  await expect.poll(async () => (await statusOf('local')).state.kind).toBe('stopped');
  await window.execute('callkeeper.restartHelper', { id: 'local' });
  expect(await statusOf('local')).toMatchObject({
    state: { kind: 'running' },
    pid: expect.toSatisfy((now) => now !== pid),
  });
  await window.execute('callkeeper.debugHelper', 'local');
  await call('local__about');
  await expect.poll(() => window.document('Callkeeper: local')).toContain('tools/call');
});

test('a helper that cannot start says why', async () => {
  addHelper({ command: 'no-such-program' });
  await expect.poll(() => statusOf('added')).toBeDefined();
  await window.execute('callkeeper.startHelper', 'added');
  expect(await window.notification('added did not start').innerText()).toContain('no-such-program');
});

test('a secret is asked for once, kept in secret storage, and masked', async () => {
  const file = join(editor.root, 'got-secret');
  addHelper({
    ...scripted(),
    command: 'sh',
    args: [
      '-c',
      `[ "$KEY" = open-sesame-42 ] && touch ${file}; exec "$0" "$@"`,
      scripted().command,
      ...scripted().args,
    ],
    env: { KEY: '${secret:door}' },
  });
  await window.respond('asked for the secret “door”', 'Enter Secret');
  await window.type('door', 'open-sesame-42');
  await window.pick("VS Code's secret storage");
  await expect.poll(() => existsSync(file)).toBe(true);

  await window.execute('callkeeper.restartHelper', 'added');
  expect(await call('added__about', { name: 'KEY' })).toMatch(/"value":"(?!open)/);
  expect(await editor.cli('secret', 'list')).toMatch(/door.*(editor|SecretStorage|VS Code)/i);
});

test("a helper's question is put to the user when the agent cannot answer it", async () => {
  const properties = {
    name: { type: 'string' },
    age: { type: 'integer', minimum: 1 },
    size: { type: 'string', enum: ['small', 'large'] },
  };
  const params = {
    message: 'Who are [you](command:x)?',
    requestedSchema: { type: 'object', properties, required: ['name', 'age'] },
  };
  const answer = call('local__ask', { params });
  await window.notification('“local” asks').waitFor();
  const links = window.notification('“local” asks').locator('.notification-list-item-message a');
  expect(await links.allInnerTexts()).toEqual(['Decline', 'Hide']);
  await window.respond('“local” asks', 'Answer');
  await window.type('name (1/3)', 'tester');
  await window.type('age (2/3)', '7');
  await window.pick('large');
  expect(JSON.parse(await answer)).toEqual({
    action: 'accept',
    content: { name: 'tester', age: 7, size: 'large' },
  });

  const declined = call('local__ask');
  await window.respond('Your name?', 'Decline');
  expect(JSON.parse(await declined)).toEqual({ action: 'decline' });

  // The helper goes while its form is being filled in.
  const abandoned = call('local__ask', { params });
  await window.respond('“local” asks', 'Answer');
  await window.quickInput.getByText('name (1/3)').waitFor();
  await window.execute('callkeeper.stopHelper', 'local');
  await abandoned;
  await window.type('name (1/3)', 'too late');
  await window.notification('no longer waits, so your answer was not sent').waitFor();
});

test('a helper that needs a sign-in names its resource and scope, and the browser completes it', async () => {
  addHelper({ url: guarded.url });
  const notice = await window.notification('needs a sign-in').innerText();
  expect(notice).toContain(`${guarded.url} with the scope read`);
  await window.respond('needs a sign-in', 'Sign In');
  await window.notification('Signed in to added').waitFor();
  expect(await call('added__echo', { text: 'inside' })).toBe('inside');
});

test("a verifier can ask one of the editor's language models", async () => {
  await window.evaluate((vscode) => {
    globalThis.model = vscode.lm.registerLanguageModelChatProvider('driver', {
      provideLanguageModelChatInformation: () => [
        {
          id: 'no',
          name: 'No',
          tree: 'no',
          version: '1',
          maxInputTokens: 9000,
          maxOutputTokens: 9,
          capabilities: {},
        },
      ],
      provideLanguageModelChatResponse: async (_model, _messages, _options, progress) =>
        progress.report(new vscode.LanguageModelTextPart('NO')),
      provideTokenCount: async () => 1,
    });
  });
  onTestFinished(() => window.evaluate(() => void globalThis.model.dispose()));
  editor.writeConfig({ ...config, verify: [{ tool: 'local__wait', outcome: { judge: 'Is it polite?' } }] });
  await expect.poll(() => statusOf('added')).toBeUndefined();
  await call('local__wait');
  expect((await editor.records()).at(-1)).toMatchObject({
    health: 'false_success',
    health_reason: expect.stringContaining('weaker'),
  });
});

test("a window reaches a helper through the editor's proxy, and trusts a private authority", async () => {
  onTestFinished(() => window.setting('http.proxy', undefined));
  await window.setting('http.proxyAuthorization', LOGIN);
  await window.setting('http.proxy', `http://${company.proxyHost}`);
  addHelper({ url: 'https://secure.test/mcp', ...patient });
  const outcome = async () => [await call('added__echo', { text: 'from afar' }), company.proxied[0]];
  await expect.poll(outcome).toEqual([expect.stringContaining('from afar'), 'secure.test:443']);
});
