import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createProfile, installExtension } from '../../scripts/profile.mjs';
import { obtainVSCode } from '../../scripts/vscode.mjs';
import { put, read } from '../config/home';
import { scratch } from '../fixtures/workspace';
import { launchInBrowser, launchOnDesktop } from './harness/launch.mjs';

test("the editor's uninstall gives an agent its servers back", { timeout: 300_000 }, async () => {
  const { root, folder, env, remove } = scratch();
  onTestFinished(remove);
  const run = ([command, ...args]) => execFileSync(command, args, { cwd: folder, env, stdio: 'pipe' });
  const vscode = await obtainVSCode();
  const flags = createProfile(vscode, { root });
  await installExtension(vscode, root);
  const name = readdirSync(join(root, 'extensions')).find((name) => name.startsWith('callkeeper.'));
  const callkeeper = [process.execPath, join(root, 'extensions', name, 'dist', 'cli.js')];

  const servers = put(join(env.HOME, '.cursor', 'mcp.json'), {
    mcpServers: { reports: { command: 'reports-mcp' } },
  });
  const hooks = join(env.HOME, '.cursor', 'hooks.json');
  const before = read(servers);
  run([...callkeeper, 'import', servers]);
  run([...callkeeper, 'setup', 'cursor']);
  expect([read(servers).includes('reports-mcp'), existsSync(hooks)]).toEqual([false, true]);

  run([...vscode.cli, ...flags, '--uninstall-extension', 'callkeeper.callkeeper']);
  const launch = vscode.kind === 'desktop' ? launchOnDesktop : launchInBrowser;
  const isDeleted = () => !existsSync(join(root, 'extensions', name));
  async function runEditorUntil(isDone) {
    // The harness makes this folder at each launch.
    rmSync(join(root, 'built-ins'), { recursive: true, force: true });
    const editor = await launch(vscode, { root, flags, env, viewport: { width: 800, height: 600 } });
    try {
      await editor.open(folder);
      await expect.poll(isDone, { timeout: 60_000 }).toBe(true);
    } finally {
      await editor.close();
    }
  }
  // After an uninstall from the command line, one start marks the folder, and the next deletes it.
  await runEditorUntil(() => isDeleted() || read(join(root, 'extensions', '.obsolete')).includes(name));
  await runEditorUntil(isDeleted);
  expect([read(servers), existsSync(hooks)]).toEqual([before, false]);
});
