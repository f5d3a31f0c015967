import spawn from 'cross-spawn';
import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createProfile, installExtension, serveCodeServer } from '../profile.mjs';
import { checkout, findProgram, succeeds } from '../programs.mjs';
import { obtainVSCode } from '../vscode.mjs';
import { playStory } from './story.mjs';
import { createDemoWorkspace } from './workspace.mjs';

const CLI = join(checkout, 'dist', 'cli.js');

/** The user's own `code`, unless it is the stand-in of a remote window, which cannot take a profile. */
async function chooseVSCode() {
  const code = findProgram('code');
  return code && !code.includes('remote-cli') ? { kind: 'desktop', cli: [code] } : obtainVSCode();
}

async function openWindow(vscode, { root, flags, env, folder }) {
  if (vscode.kind === 'desktop') {
    const readme = join(folder, 'README.md');
    spawn(vscode.cli[0], [...flags, '--new-window', '--wait', folder, readme], { env, stdio: 'inherit' });
    return;
  }
  const password = randomBytes(9).toString('base64url');
  const { url } = await serveCodeServer(vscode, { root, flags, env: { ...env, PASSWORD: password } });
  console.log(`\nOpen ${url}?folder=${encodeURI(folder)}\nPassword: ${password}\n`);
}

/** Everything lives in a temporary folder that goes when the demo is stopped. */
export async function runDemo() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'callkeeper-demo-')));
  const [folder, home] = ['shop', 'state'].map((name) => join(root, name));
  const env = { ...process.env, CALLKEEPER_HOME: home };
  process.once('exit', () => rmSync(root, { recursive: true, force: true, maxRetries: 10 }));
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit());

  mkdirSync(home, { mode: 0o700 });
  writeFileSync(join(home, 'config.json'), JSON.stringify(createDemoWorkspace(folder), null, 2));
  const vscode = await chooseVSCode();
  await installExtension(vscode, root);
  const flags = createProfile(vscode, { root, settings: { 'workbench.startupEditor': 'readme' } });
  await openWindow(vscode, { root, flags, env, folder });

  console.log('The agents start when the window is up. Press Ctrl+C to end the demo.');
  while (!succeeds(process.execPath, [CLI, 'status'], { cwd: folder, env, stdio: 'ignore' }))
    await sleep(1000);
  await playStory({ root, folder, state: home, say: console.log });
  console.log(
    '\nThe agents are done. Their records are in the Callkeeper sidebar. Press Ctrl+C to end the demo.',
  );
}
