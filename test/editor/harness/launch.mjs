// The two ways to a window. Each gives `open(path)`, which resolves with its page, and `close()`.
import spawn from 'cross-spawn';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { _electron, chromium } from 'playwright-core';
import { serveCodeServer } from '../../../scripts/profile.mjs';
import { obtainChromium } from '../../../scripts/vscode.mjs';

const isWorkspaceFile = (path) => path.endsWith('.code-workspace');

/** Tests spare the CPU what they do not look at. The bench gets the editor as a user has it. */
const LEAN = Boolean(process.env.VITEST);

/** Of VS Code's own ninety extensions, those that colour, complete or draw something of ours. */
const NEEDED_BUILT_INS = [
  'diff',
  'json',
  'json-language-features',
  'log',
  'markdown-language-features',
  'theme-defaults',
  'theme-seti',
];

/** A window lives too briefly to repay V8's last compiler, or the collections that keep its heap small. */
const SHORT_LIVED =
  '--js-flags=--no-turbofan --min-semi-space-size=64 --initial-old-space-size=512 --no-memory-reducer';

function fewerBuiltIns(vscode, root) {
  const folder = join(root, 'built-ins');
  mkdirSync(folder);
  for (const name of NEEDED_BUILT_INS) symlinkSync(join(vscode.builtIns, name), join(folder, name));
  return ['--builtin-extensions-dir', folder];
}

/** With no GPU, the CPU draws every frame of a spinner. */
function stopSpinners() {
  const builder = new CSSStyleSheet();
  builder.replaceSync(
    '.codicon, .codicon::before, .monaco-progress-container .progress-bit { animation: none !important }',
  );
  document.adoptedStyleSheets.push(builder);
}

export async function launchInBrowser(vscode, { root, flags, env, viewport }) {
  const serverFlags = [...flags, '--auth', 'none', ...(LEAN ? fewerBuiltIns(vscode, root) : [])];
  const [server, browser] = await Promise.all([
    serveCodeServer(vscode, { root, flags: serverFlags, env }),
    chromium.launch({
      executablePath: obtainChromium(),
      args: [
        '--disable-gpu',
        '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
        ...(LEAN ? [SHORT_LIVED] : []),
      ],
    }),
  ]);
  const context = await browser.newContext({
    viewport,
    permissions: ['clipboard-read', 'clipboard-write'],
    // Or code-server compresses the whole workbench for each window.
    extraHTTPHeaders: LEAN ? { 'accept-encoding': 'identity' } : undefined,
  });
  if (LEAN) await context.addInitScript(stopSpinners);
  return {
    async open(path) {
      const query = path ? { [isWorkspaceFile(path) ? 'workspace' : 'folder']: path } : { ew: 'true' };
      const page = await context.newPage();
      await page.goto(`${server.url}?${new URLSearchParams(query)}`, { waitUntil: 'commit', timeout: 0 });
      return page;
    },
    async close() {
      await browser.close();
      await server.stop();
    },
  };
}

/** A scratch home has no keychain, and the system would ask for one in a dialog. */
const NO_KEYCHAIN = ['--use-mock-keychain', '--password-store=basic'];

export function launchOnDesktop(vscode, { flags, env, viewport }) {
  let app;
  return {
    async open(path) {
      const args = [
        ...flags,
        ...NO_KEYCHAIN,
        '--new-window',
        '--skip-release-notes',
        ...(path ? [path] : []),
      ];
      const opened = app?.waitForEvent('window');
      // A second start hands its window to the running instance and exits.
      if (app) spawn(vscode.executable, args, { env, stdio: 'ignore' });
      else app = await _electron.launch({ executablePath: vscode.executable, args, env });
      const page = await (opened ?? app.firstWindow());
      await page.setViewportSize(viewport);
      return page;
    },
    close: () => app?.close(),
  };
}
