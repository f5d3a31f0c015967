// What a Claude Code hook would cost with no process of its own. This takes its events as an `http` hook
// and as an `mcp_tool` hook, and hands each to the real host. `node hook-relay.mjs PORT`
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { register } from 'node:module';
import { text } from 'node:stream/consumers';
import * as z from 'zod';

register('../typescript-hooks.mjs', import.meta.url);
const { claudeCodeHooks } = await import('../../../src/agents/known/claude-code/hooks.ts');
const { askHost } = await import('../../../src/cli/hook/ask-host.ts');
const { findHookWorkspace } = await import('../../../src/cli/hook/find-host.ts');

const found = await findHookWorkspace(undefined, process.cwd());

async function answer(payload) {
  const input = { payload: JSON.parse(payload), env: process.env, cwd: process.cwd() };
  const event = claudeCodeHooks.read(input);
  const times = { startedAt: Date.now(), answerBy: Date.now() + 60_000 };
  const from = { agent: 'claude-code', environment: process.env, parent: process.ppid };
  const answered = await askHost({ kind: 'hook', event, ...from, ...times }, async () => found);
  return JSON.stringify(claudeCodeHooks.write(answered, event, input).json ?? {});
}

const http = createServer(async (request, response) => response.end(await answer(await text(request))));
await once(http.listen(Number(process.argv[2]), '127.0.0.1'), 'listening');

const mcp = new McpServer({ name: 'hook-relay', version: '1.0.0' });
mcp.registerTool('hook', { inputSchema: { payload: z.string() } }, async ({ payload }) => ({
  content: [{ type: 'text', text: await answer(payload) }],
}));
await mcp.connect(new StdioServerTransport());
process.stdin.on('end', () => process.exit());
