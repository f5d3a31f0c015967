// Ways to a file's lines that do not name the file in a call.
import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { scripted } from '../fixtures/helpers/scripted.ts';
import { serve, textOf } from '../fixtures/served-host';

let host, agent;
beforeAll(async () => {
  const approvals = { default: 'allow', rules: [{ path: 'keys/**', decision: 'deny' }] };
  host = await serve({ approvals, mcpServers: { h: scripted() } });
  agent = await host.agent();
  mkdirSync(join(host.folder, 'keys'));
  for (const name of ['keys/a b.txt', 'open.txt']) writeFileSync(join(host.folder, name), 'needle\n');
});
afterAll(() => host.stop());

test("a helper's file: resource is refused under a path rule", async () => {
  symlinkSync('keys/a b.txt', join(host.folder, 'link'));
  const alone = await host.agent({ args: ['--helper', 'h'] });
  const read = async (name) => {
    const uri = pathToFileURL(join(host.folder, name)).href;
    return alone.readResource({ uri }).catch(({ message }) => message);
  };
  expect(await read('keys/a b.txt')).toContain('Not read: an approval rule');
  expect(await read('link')).toContain('Not read: an approval rule');
  // The helper itself has no such resource.
  expect(await read('open.txt')).toContain('Resource not found');
});

test('a search of a worktree leaves out what is denied in the workspace', async () => {
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@a.invalid', ...args], {
      cwd: host.folder,
      stdio: 'ignore',
    });
  git('init');
  git('add', 'keys', 'open.txt');
  git('commit', '-m', 'First');
  git('worktree', 'add', 'side');
  const found = textOf(await agent.call('view', { path: 'side', content: 'needle' }));
  expect(found).toContain('open.txt');
  expect(found).not.toContain('a b.txt');
});
