import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { patient } from '../fixtures/config-file.mjs';
import { CLI } from '../fixtures/workspace';
import { startEditor } from './harness/editor.mjs';
import { textOf } from './harness/shared-window';

let editor;
beforeAll(async () => {
  const settings = {
    'security.workspace.trust.enabled': true,
    'security.workspace.trust.startupPrompt': 'always',
  };
  editor = await startEditor({ config: patient(), settings });
});
afterAll(() => editor?.close());

test(
  'a multi-root window starts once it is trusted, takes over from another host, and follows its folders',
  { timeout: 180_000 },
  async () => {
    const [second, file] = [join(editor.folder, '..', 'second'), join(editor.root, 'both.code-workspace')];
    mkdirSync(second);
    writeFileSync(file, JSON.stringify({ folders: [{ path: editor.folder }, { path: second }] }));
    const served = spawn(process.execPath, [CLI, 'serve'], { cwd: editor.folder, env: editor.env });
    onTestFinished(() => void served.kill());
    await once(served.stderr, 'data');

    const window = await editor.open(file);
    await window.dialog.waitFor();
    expect(await window.evaluate((vscode) => !vscode.extensions.getExtension('callkeeper.callkeeper'))).toBe(
      true,
    );
    await window.dialog.getByRole('button', { name: /Yes, I trust/ }).click();
    await window.statusItem('host').getByText('standby').waitFor();
    expect((await editor.status()).pid).toBe(served.pid);

    served.kill();
    await window.statusItem('host').waitFor({ state: 'hidden' });
    const agent = await editor.agent('in-second', { cwd: second });
    const result = agent.callTool({ name: 'shell', arguments: { command: 'touch here && pwd' } });
    await window.answer('Allow once');
    expect(textOf(await result)).toContain(second);

    await window.evaluate((vscode) => vscode.workspace.updateWorkspaceFolders(1, 1));
    await expect.poll(async () => (await editor.status()).folders).toEqual([editor.folder]);
    await window.page.close();
  },
);

test('a window with no folder serves agents in the home folder, and asks even before a read', async () => {
  const window = await editor.open(null);
  await window.activated();
  writeFileSync(join(editor.userHome, 'diary.txt'), 'private\n');
  const agent = await editor.agent('at-home', { cwd: editor.userHome });
  const result = agent.callTool({ name: 'view', arguments: { path: 'diary.txt' } });
  await window.answer('Allow once');
  expect(textOf(await result)).toContain('private');
});
