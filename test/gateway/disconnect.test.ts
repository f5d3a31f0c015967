import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { AgentProfiles } from '../../src/agents/profiles';
import { undoSetup } from '../../src/agents/setup/undo';
import { scripted } from '../fixtures/helpers/scripted';
import { statusOf } from '../fixtures/host-status';
import { modernMeta } from '../fixtures/raw-agent';
import { ALLOW_ALL, connectAgent, serve, textOf } from '../fixtures/served-host';
import { scratch } from '../fixtures/workspace';

let host;

beforeAll(async () => {
  host = await serve({ ...ALLOW_ALL, mcpServers: { s: scripted() } });
});
afterAll(() => host.stop());

const tokenFor = (id) => new AgentProfiles(host.paths).ensure(id, { builtins: { shell: false } }).token;

async function expectNoAccess(agent) {
  expect((await agent.listTools()).tools).toEqual([]);
  const calls = { s__echo: { text: 'hello' }, shell: { command: 'touch made' }, job_list: {} };
  for (const [name, args] of Object.entries(calls))
    expect(textOf(await agent.call(name, args))).toContain('disconnected from Callkeeper');
  await expect(agent.listResources()).rejects.toThrow('disconnected');
  await expect(agent.listPrompts()).rejects.toThrow('disconnected');
  expect(existsSync(join(host.folder, 'made'))).toBe(false);
}

test.each(['legacy', 'modern'])(
  'a running %s agent loses everything, also if it connects again',
  async (era) => {
    const env = { CALLKEEPER_TOKEN: tokenFor(era) };
    const agent = await host.agent({ era, env });
    expect(textOf(await agent.call('s__echo', { text: 'hello' }))).toBe('hello');
    undoSetup(era, host.paths);
    await expectNoAccess(agent);
    await expectNoAccess(await host.agent({ era, env }));
  },
);

test('its call that waits for approval is withdrawn', async () => {
  let wasAsked = false;
  const workspace = scratch();
  onTestFinished(() => workspace.remove());
  const agent = await connectAgent(workspace, {
    env: { CALLKEEPER_TOKEN: new AgentProfiles(workspace.paths).ensure('waiting').token },
    capabilities: { elicitation: {} },
    prepare: (client) => (client.fallbackRequestHandler = () => new Promise(() => (wasAsked = true))),
  });
  onTestFinished(() => agent.close());
  const result = agent.call('shell', { command: 'touch made' });
  await expect.poll(() => wasAsked).toBe(true);
  undoSetup('waiting', workspace.paths);
  expect(textOf(await result)).toContain('withdrawn');
});

test('its token stops working over HTTP', async () => {
  const token = tokenFor('remote');
  await expect.poll(async () => (await statusOf(host)).http).toBeTruthy();
  const { http } = await statusOf(host);
  const body = JSON.stringify({
    jsonrpc: '2.0',
    id: 1,
    method: 'tools/list',
    params: { _meta: modernMeta() },
  });
  const headers = {
    authorization: `Bearer ${token}`,
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
    'mcp-protocol-version': '2026-07-28',
    'mcp-method': 'tools/list',
  };
  const list = () => fetch(http, { method: 'POST', headers, body });
  expect(await (await list()).text()).toContain('s__echo');
  tokenFor('another');
  undoSetup('remote', host.paths);
  expect((await list()).status).toBe(401);
});
