import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { AgentProfiles } from '../../src/agents/profiles';
import { Secrets } from '../../src/secrets/secrets';
import { rememberedPort } from '../../src/gateway/http/port';
import { home, put, read } from '../config/home';

const EVERYTHING = resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js');

test('after import and setup, what the agent launches serves its old server with its token', async () => {
  const { cli, user, folder, paths } = home({
    approvals: { rules: [{ tool: 'demo__get-env', decision: 'allow' }] },
  });
  const demo = { command: process.execPath, args: [EVERYTHING], env: { DEMO_TOKEN: 'a-literal-value' } };
  const file = put(join(user, '.claude.json'), { mcpServers: { demo } });
  const original = read(file);
  expect((await cli(['import', file])).stdout).toContain('Imported demo.');
  expect(read(paths.userConfig)).not.toContain('a-literal-value');

  expect((await cli(['setup', 'claude-code', '--dry-run'])).stdout).toMatch(/^\+.*"callkeeper": \{/m);
  expect(read(file)).toBe(original);
  expect(await cli(['setup', 'claude-code', '--builtins', 'jobs'])).toMatchObject({ status: 0 });

  const { command, args, env } = JSON.parse(read(file)).mcpServers.callkeeper;
  const agent = new Client({ name: 'agent', version: '1' });
  onTestFinished(() => agent.close());
  await agent.connect(new StdioClientTransport({ command, args, env, cwd: folder, stderr: 'ignore' }));
  const names = async () => (await agent.listTools()).tools.map(({ name }) => name);
  await expect.poll(names).toEqual(expect.arrayContaining(['demo__get-env', 'job_wait']));
  expect(await names()).not.toContain('shell');
  const seen = JSON.stringify(await agent.callTool({ name: 'demo__get-env', arguments: {} }));
  expect(seen).toContain('DEMO_TOKEN');
  expect(seen).not.toMatch(/a-literal-value|secret:demo|ck_claude/);

  await cli(['setup', 'claude-code', '--undo']);
  expect(read(file)).toBe(original);
});

test('any other agent gets a snippet, and HTTP has an address before any host has run', async () => {
  const { cli, paths } = home();
  expect(await cli(['setup', 'my-agent'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('my-agent --snippet'),
  });
  const { stdout } = await cli(['setup', 'my-agent', '--snippet', '--http', '--asks', 'agent']);
  const { url, headers } = JSON.parse(stdout).mcpServers.callkeeper;
  expect(url).toBe(`http://127.0.0.1:${rememberedPort(paths)}/mcp`);
  const token = headers.Authorization.replace('Bearer ', '');
  expect(new AgentProfiles(paths).byToken(token)).toMatchObject({ id: 'my-agent', asksItself: true });
});

test('accept shows the diff as text, and without a terminal needs --yes', async () => {
  const { cli, file, open } = home();
  put(file, { mcpServers: { a: { command: 'x\u202e', env: { K: '${secret:github}' } } } });
  const refused = await cli(['accept'], { input: 'y\n' });
  expect(refused).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/x⟨U\+202E⟩.*gets your secret "github"/s),
  });
  expect((await open()).pending).toHaveLength(1);
  await cli(['accept', '--yes']);
  expect((await open()).pending).toEqual([]);
});

test('secret stores from standard input, and never prints a value', async () => {
  const { cli, paths } = home();
  await cli(['secret', 'set', 'a'], { input: 'the value\r\n' });
  expect(await new Secrets({ paths }).get('a')).toBe('the value');
  expect((await cli(['secret', 'list'])).stdout).toBe('a\towner-only file\n');
  await cli(['secret', 'delete', 'a']);
  expect(existsSync(join(paths.home, 'secrets', 'a.json'))).toBe(false);
});

test('config prints what is in force, or fails with the line', async () => {
  const { cli, file } = home({ mcpServers: { a: { command: 'x', env: { TOKEN: 'literal' } } } });
  expect(JSON.parse((await cli(['config'])).stdout).mcpServers.a.env).toEqual({ TOKEN: '***' });
  put(file, '{\n"jobs": 1}');
  expect(await cli(['config'])).toMatchObject({ status: 1, stderr: expect.stringContaining(`${file}:2:1`) });
});
