import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { patient } from '../fixtures/config-file.mjs';
import { connectAgent, textOf } from '../fixtures/served-host';
import { CLI, scratch } from '../fixtures/workspace';

const PROMPT = 'Your answer: ';
const workspace = scratch(patient());
let terminal;
let agent;
let screen = '';

// `script` gives the host a real terminal.
beforeAll(async () => {
  const serve = 'exec "$NODE" "$CLI" serve';
  const args =
    process.platform === 'darwin' ? ['-q', '/dev/null', 'sh', '-c', serve] : ['-qec', serve, '/dev/null'];
  const env = { ...workspace.env, SHELL: '/bin/sh', NODE: process.execPath, CLI };
  terminal = spawn('script', args, { cwd: workspace.folder, env });
  await new Promise<void>((ready, fail) => {
    terminal.on('error', fail).on('close', () => fail(new Error(screen)));
    terminal.stdout.setEncoding('utf8').on('data', (text) => {
      screen += text;
      if (/\bready\b/.test(screen)) ready();
    });
  });
  agent = await connectAgent(workspace);
});

afterAll(async () => {
  await agent?.close();
  terminal.kill();
  workspace.remove();
});

const shell = (command, options?) => agent.call('shell', { command }, options);
const made = (name) => existsSync(join(workspace.folder, name));
const afterCard = (command) => screen.split(`Run: ${command}`)[1] ?? '';

async function answer(command, keys) {
  await expect.poll(() => afterCard(command)).toContain(PROMPT);
  terminal.stdin.write(keys);
}

test('what was typed ahead never approves, entered or not, and nor does a bare Enter', async () => {
  terminal.stdin.write('y\ry\ry');
  await expect.poll(() => screen).toMatch(/y\s+y\s+y$/);
  const result = shell('touch ahead');
  await answer('touch ahead', '\rn not now\r');
  expect(textOf(await result)).toContain('Their reason: not now');
  expect(made('ahead')).toBe(false);
});

test('questions come one at a time, and a second answer does not reach the next', async () => {
  const first = shell('touch first');
  await expect.poll(() => afterCard('touch first')).not.toBe('');
  const second = shell('touch second');
  await expect.poll(async () => (await workspace.records()).at(-1).arguments.command).toBe('touch second');
  expect(afterCard('touch second')).toBe('');
  await answer('touch first', 'y\ry\r');
  await answer('touch second', 'n\r');
  await Promise.all([first, second]);
  expect([made('first'), made('second')]).toEqual([true, false]);
});

test('a half-typed answer goes with its withdrawn question, and Ctrl+D dismisses', async () => {
  const cancel = new AbortController();
  const withdrawn = shell('touch withdrawn', { signal: cancel.signal }).catch(() => undefined);
  await answer('touch withdrawn', 'y');
  cancel.abort();
  await withdrawn;
  const next = shell('touch next');
  await answer('touch next', '\r\u0004');
  expect(textOf(await next)).toContain('dismissed');
  expect([made('withdrawn'), made('next')]).toEqual([false, false]);
});

test('e grants the exact line and no other', async () => {
  const granted = shell('mkdir -p exact');
  await answer('mkdir -p exact', 'e\r');
  await granted;
  expect((await shell('mkdir -p exact')).isError).toBeUndefined();
  const other = shell('mkdir -p other');
  await answer('mkdir -p other', 'n\r');
  expect((await other).isError).toBe(true);
  await workspace.cli(['grants', 'revoke', '--all']);
});

test('a grant is listed and revoked from the command line, while the host runs', async () => {
  const granted = shell('touch granted');
  await answer('touch granted', 'a\r');
  await granted;
  await shell('touch covered');
  expect(made('covered')).toBe(true);

  const { id, scope } = JSON.parse((await workspace.cli(['grants', '--json'])).stdout);
  expect(scope).toBe('workspace');
  const unknown = await workspace.cli(['grants', 'revoke', id, 'nonsense']);
  expect(unknown).toMatchObject({ status: 1, stderr: expect.stringContaining('no grant nonsense') });
  expect((await workspace.cli(['grants'])).stdout).toBe(`${id}  workspace  shell: touch …\n`);
  const elsewhere = { cwd: workspace.root };
  const revoked = await workspace.cli(['grants', 'revoke', id, '--workspace', workspace.folder], elsewhere);
  expect(revoked.stdout).toBe('Revoked shell: touch …\n');

  const again = shell('touch again');
  await answer('touch again', 'n\r');
  expect((await again).isError).toBe(true);
});

test('Ctrl+C at a question stops the host, and approves nothing', async () => {
  const cut = shell('touch cut').catch(() => undefined);
  const closed = once(terminal, 'close');
  await answer('touch cut', 'y\u0003');
  await Promise.all([closed, cut]);
  expect(made('cut')).toBe(false);
});
