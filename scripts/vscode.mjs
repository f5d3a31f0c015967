// Gets a real VS Code: code-server where it can be had, and desktop VS Code otherwise.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { findProgram, installSystemPackage, succeeds } from './programs.mjs';

const CODE_SERVER_VERSION = '4.114.0';
const DESKTOP_VERSION = '1.114.0';
export const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'callkeeper');

function obtainCodeServer() {
  const folder = join(cache, `code-server-${CODE_SERVER_VERSION}`);
  const installed = join(folder, '.installed');
  if (!existsSync(installed)) {
    if (process.platform === 'win32' || !findProgram('micromamba')) return undefined;
    rmSync(folder, { recursive: true, force: true });
    const create = ['create', '-qy', '-p', folder, '-c', 'conda-forge', `code-server=${CODE_SERVER_VERSION}`];
    if (!succeeds('micromamba', create)) return undefined;
    writeFileSync(installed, '');
  }
  // The bin/code-server wrapper would take whichever Node is on PATH.
  const node = join(folder, 'bin', 'node');
  const app = join(folder, 'share', 'code-server');
  return {
    kind: 'code-server',
    executable: node,
    cli: [node, join(app, 'out/node/entry.js')],
    builtIns: join(app, 'lib/vscode/extensions'),
  };
}

async function obtainDesktop() {
  const { downloadAndUnzipVSCode, resolveCliPathFromVSCodeExecutablePath } =
    await import('@vscode/test-electron');
  try {
    const executable = await downloadAndUnzipVSCode({ version: DESKTOP_VERSION, cachePath: cache });
    return { kind: 'desktop', executable, cli: [resolveCliPathFromVSCodeExecutablePath(executable)] };
  } catch (cause) {
    const advice =
      'Install micromamba, which provides code-server, or allow the download of desktop VS Code.';
    throw new Error(`No VS Code could be had. ${advice}`, { cause });
  }
}

/** Installs it on first need, in a cache outside the checkout. `cli` is its command line. */
export async function obtainVSCode() {
  return obtainCodeServer() ?? obtainDesktop();
}

/** The editor's own Node 22, and the variables to run it with. */
export async function editorNode() {
  const { kind, executable } = await obtainVSCode();
  return { node: executable, env: kind === 'desktop' ? { ELECTRON_RUN_AS_NODE: '1' } : {} };
}

/** The headless shell is first, since it spends nothing on a browser's own tabs and toolbars. */
const BROWSERS = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome'];

/** The browser that shows code-server to the tests. */
export function obtainChromium() {
  const find = () => process.env.CHROMIUM || findProgram(...BROWSERS);
  const browser = find() || (BROWSERS.slice(0, 2).some(installSystemPackage) && find());
  if (!browser)
    throw new Error('The editor tests need Chromium or Chrome. Install it, or set CHROMIUM to its path.');
  return browser;
}
