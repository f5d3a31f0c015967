import { InMemoryTransport } from '@modelcontextprotocol/client';
import { App } from '@modelcontextprotocol/ext-apps';
import {
  AppBridge,
  getToolUiResourceUri,
  isToolVisibilityAppOnly,
  isToolVisibilityModelOnly,
  RESOURCE_MIME_TYPE,
} from '@modelcontextprotocol/ext-apps/app-bridge';
import { resolve } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { statusOf } from '../fixtures/host-status';
import { withToken } from '../fixtures/http-agent';
import { modernMeta } from '../fixtures/raw-agent';
import { serve, textOf } from '../fixtures/served-host';

const SERVER = resolve(import.meta.dirname, '../fixtures/helpers/app-server.mjs');
const capabilities = { extensions: { 'io.modelcontextprotocol/ui': { mimeTypes: [RESOURCE_MIME_TYPE] } } };
const helper = (name) => ({ command: process.execPath, args: [SERVER, name], listWaitSeconds: 60 });

let host, token, address;
beforeAll(async () => {
  host = await serve((workspace) => {
    token = withToken(workspace);
    return {
      mcpServers: { a: helper('a'), b: helper('b') },
      approvals: { default: 'allow', rules: [{ tool: 'b__route', decision: 'deny' }] },
    };
  });
});
afterAll(() => host.stop());

test("an app of the SDK is found, read and calls its own helper's tools through the pipeline", async () => {
  const agent = await host.agent({ era: 'modern', capabilities });
  const { tools } = await agent.listTools();
  const uriOf = (name) => getToolUiResourceUri(tools.find((tool) => tool.name === name));
  const namesOf = (wanted) => tools.filter(wanted).map(({ name }) => name);
  expect(namesOf(isToolVisibilityAppOnly)).toEqual(['a__refresh', 'b__refresh', 'refresh', 'route', 'show']);
  expect(namesOf(isToolVisibilityModelOnly)).toEqual(expect.arrayContaining(['shell', 'a__purge']));

  const { contents } = await agent.readResource({ uri: uriOf('b__show') });
  expect(contents).toEqual([{ uri: uriOf('b__show'), mimeType: RESOURCE_MIME_TYPE, text: '<p>b</p>' }]);

  const bridge = new AppBridge(agent, { name: 'agent', version: '1' }, { serverTools: {} });
  const app = new App({ name: 'app', version: '1' }, {}, { autoResize: false });
  const [inner, outer] = InMemoryTransport.createLinkedPair();
  await bridge.connect(outer);
  await app.connect(inner);
  onTestFinished(() => app.close());
  const call = (name) => app.callServerTool({ name, arguments: {} });
  expect(textOf(await call('refresh'))).toBe('refresh of b');
  expect((await call('route')).isError).toBe(true);
  await expect(call('purge')).rejects.toThrow('There is no tool named "purge"');
  expect((await host.records()).slice(-3)).toMatchObject([
    { name: 'b__refresh', outcome: 'success' },
    { name: 'b__route', decision: { verdict: 'denied' } },
    { name: 'purge', state: 'failed_before_dispatch' },
  ]);

  expect(uriOf('a__show')).toBe('ui://app/main.html');
  expect((await agent.readResource({ uri: uriOf('a__show') })).contents[0].text).toBe('<p>a</p>');
  await expect(call('refresh')).rejects.toThrow('could mean a__refresh or b__refresh');
});

test("an agent with no apps is not shown an app's own tools", async () => {
  const { tools } = await (await host.agent()).listTools();
  expect(tools.map(({ name }) => name).filter((name) => /refresh|show/.test(name))).toEqual([
    'a__show',
    'b__show',
  ]);
});

test.each([
  [{ region: 'west', count: 42 }, { Region: 'west', Count: '42.0' }, 200],
  [{ region: 'süd' }, { Region: `=?base64?${Buffer.from('süd').toString('base64')}?=` }, 200],
  [{}, {}, 200],
  [{ region: 'west' }, { Region: 'east' }, 400],
  [{ region: 'west' }, {}, 400],
  [{ region: '4' }, { Region: '4.0' }, 400],
  [{ region: 'west' }, { Region: '=?base64?d2Vz!dA==?=' }, 400],
])('the arguments %j with the Mcp-Param headers %j get %i', async (args, params, status) => {
  const response = await fetch((address ??= (await statusOf(host)).http), {
    method: 'POST',
    headers: {
      authorization: `Bearer ${token}`,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': '2026-07-28',
      'mcp-method': 'tools/call',
      'mcp-name': 'a__route',
      ...Object.fromEntries(Object.entries(params).map(([name, value]) => [`Mcp-Param-${name}`, value])),
    },
    body: JSON.stringify({
      jsonrpc: '2.0',
      id: 7,
      method: 'tools/call',
      params: { name: 'a__route', arguments: args, _meta: modernMeta() },
    }),
  });
  expect([response.status, await response.text()]).toEqual([
    status,
    expect.stringContaining(status === 200 ? 'route of a' : '"id":7,"error":{"code":-32020'),
  ]);
});
