import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { createProfile, installExtension } from '../../../scripts/profile.mjs';
import { checkout } from '../../../scripts/programs.mjs';
import { obtainVSCode } from '../../../scripts/vscode.mjs';
import { stopBackgroundHosts } from '../../fixtures/background-hosts.mjs';
import { saveConfig } from '../../fixtures/config-file.mjs';
import { removeTree } from '../../fixtures/live-folders.mjs';
import { allowPendingCalls } from '../../fixtures/pending-calls.mjs';
import { homeVariables } from '../../fixtures/home-variables.mjs';
import { listenForDrivers } from './extension-hosts.mjs';
import { launchInBrowser, launchOnDesktop } from './launch.mjs';
import { NO_TOOLTIPS, Window } from './window.mjs';

const CLI = join(checkout, 'dist', 'cli.js');

/** These would lead the editor, or setup, to the real home folder. */
const NOT_INHERITED =
  /^(XDG_(?!RUNTIME)|VSCODE_|ELECTRON_|CLAUDE_CONFIG_DIR|(CODEX|COPILOT|GEMINI_CLI)_HOME|CLINE_)/;

const SETTINGS = {
  'workbench.reduceMotion': 'on',
  'workbench.colorTheme': 'Default Dark Modern',
  // Playwright cannot see the desktop's native dialogs and menus.
  'window.dialogStyle': 'custom',
  'window.menuStyle': 'custom',
  'window.autoDetectColorScheme': false,
  'files.simpleDialog.enable': true,
  'files.autoSave': 'off',
  'git.enabled': false,
  // An editor or a panel that opens or closes late takes the focus, which would close the palette.
  'workbench.quickOpen.closeOnFocusLost': false,
  'editor.cursorBlinking': 'solid',
  ...NO_TOOLTIPS,
};

/** The config of a published server, such as `everything` or `filesystem`. */
export function publishedHelper(name, ...args) {
  const entry = join(checkout, 'node_modules', '@modelcontextprotocol', `server-${name}`, 'dist', 'index.js');
  return { command: process.execPath, args: [entry, ...args] };
}

/** Installs Callkeeper and the driver in the profile under `root`. Resolves with their folder. */
export async function installExtensions(root) {
  const extensions = join(root, 'extensions');
  cpSync(join(import.meta.dirname, 'driver'), join(extensions, 'driver'), { recursive: true });
  await installExtension(await obtainVSCode(), root);
  return extensions;
}

/**
 * Starts a real VS Code with the packaged extension installed, in a temporary profile, home and state
 * folder. `config` is the user's config, which needs no acceptance. No window is open yet.
 */
export async function startEditor({ config = {}, settings, viewport = { width: 1280, height: 800 } } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'ck-editor-')));
  const [home, userHome, folder] = ['state', 'home', 'project'].map((name) => join(root, name));
  for (const path of [home, userHome, folder]) mkdirSync(path);
  const driver = join(process.platform === 'win32' ? `\\\\.\\pipe\\${basename(root)}` : root, 'driver');
  const inherited = Object.entries(process.env).filter(([name]) => !NOT_INHERITED.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    ...homeVariables(userHome),
    CALLKEEPER_HOME: home,
    CALLKEEPER_TEST_DRIVER: driver,
  };
  const writeConfig = (next) => saveConfig(join(home, 'config.json'), next);
  writeConfig(config);

  const vscode = await obtainVSCode();
  // test/fixtures/global-setup.mjs installs once for all the tests.
  const installed = process.env.CALLKEEPER_TEST_EXTENSIONS;
  if (installed) cpSync(installed, join(root, 'extensions'), { recursive: true });
  else await installExtensions(root);
  const flags = createProfile(vscode, { root, settings: { ...SETTINGS, ...settings } });
  const drivers = listenForDrivers(driver);
  const launch = vscode.kind === 'desktop' ? launchOnDesktop : launchInBrowser;
  const launched = await launch(vscode, { root, flags, env, viewport });

  const agents = [];
  const cli = async (...args) =>
    (await promisify(execFile)(process.execPath, [CLI, ...args], { cwd: folder, env, maxBuffer: Infinity }))
      .stdout;

  return {
    root,
    home,
    userHome,
    folder,
    env,
    writeConfig,
    cli,
    /** Opens a window on a folder, on a .code-workspace file, or with `null` on nothing. */
    open: (path = folder) => Window.open(launched, drivers, path),
    status: async () => JSON.parse(await cli('status', '--json')),
    records: async () =>
      (await cli('log', '--json'))
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
    /** The SDK's client, through `callkeeper connect`. */
    async agent(name = 'test-agent', { cwd = folder, capabilities = {} } = {}) {
      const client = new Client({ name, version: '1.0.0' }, { capabilities });
      allowPendingCalls(client);
      agents.push(client);
      await client.connect(
        new StdioClientTransport({ command: process.execPath, args: [CLI, 'connect'], cwd, env }),
      );
      return client;
    },
    async close() {
      await Promise.all(agents.map((agent) => agent.close()));
      await launched.close();
      drivers.close();
      stopBackgroundHosts(home);
      removeTree(root);
    },
  };
}

/** `startEditor`, with one window on its folder and Callkeeper active in it. */
export async function openEditor(options) {
  const editor = await startEditor(options);
  const window = await editor.open();
  await window.activated();
  return { editor, window };
}
