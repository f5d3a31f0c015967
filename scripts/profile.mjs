// A VS Code profile of our own, so that the user's is left alone.
import spawn from 'cross-spawn';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const CLEAR_WINDOW = {
  'security.workspace.trust.enabled': false,
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'workbench.tips.enabled': false,
  'chat.disableAIFeatures': true,
  'telemetry.telemetryLevel': 'off',
  'update.mode': 'none',
  'remote.autoForwardPorts': false,
};

const NO_GALLERY = { EXTENSIONS_GALLERY: '{}' };

function flagsOf(vscode, root) {
  const flags = ['--user-data-dir', join(root, 'user-data'), '--extensions-dir', join(root, 'extensions')];
  return vscode.kind === 'code-server' ? [...flags, '--config', join(root, 'code-server.yaml')] : flags;
}

/** Makes a profile under `root`. Returns the flags that select it. */
export function createProfile(vscode, { root, settings }) {
  const user = join(root, 'user-data', 'User');
  mkdirSync(user, { recursive: true });
  writeFileSync(join(user, 'settings.json'), JSON.stringify({ ...CLEAR_WINDOW, ...settings }, null, 2));
  return flagsOf(vscode, root);
}

/** Packages what is built, and has VS Code install it in the profile under `root`. */
export async function installExtension(vscode, root) {
  const vsix = join(root, 'callkeeper.vsix');
  // The packager takes seconds to load, and most users of this file never need it.
  const { packageExtension } = await import('./vsix.mjs');
  await packageExtension(vsix);
  const [command, ...args] = vscode.cli;
  // On Windows, the editor's command is a batch file.
  const { status } = spawn.sync(command, [...args, ...flagsOf(vscode, root), '--install-extension', vsix], {
    env: { ...process.env, ...NO_GALLERY },
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  if (status !== 0) throw new Error(`${command} could not install ${vsix}.`);
}

/** Serves code-server on loopback. Resolves with its address and a way to stop it. */
export async function serveCodeServer(vscode, { root, flags, env }) {
  const [command, ...args] = vscode.cli;
  const quiet = ['telemetry', 'update-check', 'getting-started-override', 'proxy'].map(
    (it) => `--disable-${it}`,
  );
  const server = spawn(command, [...args, ...flags, ...quiet, '--bind-addr', '127.0.0.1:0'], {
    env: {
      ...env,
      ...NO_GALLERY,
      // With no proxy, a link to loopback must be opened as it is.
      VSCODE_PROXY_URI: '',
      // Its sockets outlive a kill, so they belong in the profile.
      XDG_RUNTIME_DIR: root,
    },
    stdio: ['ignore', 'pipe', 'ignore'],
    // Its own process group, so that its extension hosts and terminals end with it.
    detached: true,
  });
  const exited = once(server, 'exit');
  const url = await new Promise((resolve, reject) => {
    createInterface(server.stdout).on('line', (line) => {
      const address = /HTTP server listening on (\S+)/.exec(line);
      if (address) resolve(address[1]);
    });
    exited.then(([status]) => reject(new Error(`code-server exited with ${status} before it listened.`)));
  });
  const kill = () => server.exitCode === null && !server.signalCode && process.kill(-server.pid, 'SIGKILL');
  // First, so that it has ended before anything removes its folders.
  process.prependOnceListener('exit', kill);
  return {
    url,
    async stop() {
      process.off('exit', kill);
      kill();
      await exited;
    },
  };
}
