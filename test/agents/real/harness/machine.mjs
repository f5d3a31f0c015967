// A made-up user's machine: a fresh home, a project, and an environment that inherits nothing.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { checkout } from '../../../../scripts/programs.mjs';
import { editorNode } from '../../../../scripts/vscode.mjs';
import { stopBackgroundHosts } from '../../../fixtures/background-hosts.mjs';
import { patient, saveConfig } from '../../../fixtures/config-file.mjs';
import { removeTree } from '../../../fixtures/live-folders.mjs';

const CLI = join(checkout, 'dist', 'cli.js');

/** Callkeeper keeps its state where it does for a user, unless `state` names another folder. */
export async function createMachine({
  root = realpathSync(mkdtempSync(join(tmpdir(), 'ck-agent-'))),
  state,
} = {}) {
  const [home, project] = ['home', 'project'].map((name) => join(root, name));
  for (const folder of [home, project]) mkdirSync(folder, { recursive: true });
  const { node, env: nodeEnv } = await editorNode();
  const env = {
    ...nodeEnv,
    ...(state && { CALLKEEPER_HOME: state }),
    HOME: home,
    PATH: `${dirname(node)}:/usr/bin:/bin`,
    SHELL: '/bin/bash',
    LANG: 'C.UTF-8',
  };
  const stateFolder = state ?? join(home, '.local', 'share', 'callkeeper');
  const configFile = join(stateFolder, 'config.json');

  /** A path is in the project, or with `~/` in the home. */
  const path = (name) => (name.startsWith('~/') ? join(home, name.slice(2)) : resolve(project, name));
  const run = async (program, args, options) =>
    (await promisify(execFile)(program, args, { cwd: project, env, maxBuffer: Infinity, ...options })).stdout;
  const callkeeper = (...args) => run(process.execPath, [CLI, ...args]);

  return {
    root,
    home,
    project,
    node,
    env,
    path,
    run,
    callkeeper,
    exists: (name) => existsSync(path(name)),
    read: (name) => readFileSync(path(name), 'utf8'),
    write(name, content, options) {
      mkdirSync(dirname(path(name)), { recursive: true });
      const text = typeof content === 'string' ? content : `${JSON.stringify(content, null, 2)}\n`;
      writeFileSync(path(name), text, options);
    },
    /** The user's Callkeeper config. */
    configure(config) {
      mkdirSync(dirname(configFile), { recursive: true });
      saveConfig(configFile, patient(config));
    },
    records: async () => (await callkeeper('log', '--json')).split('\n').filter(Boolean).map(JSON.parse),
    remove() {
      stopBackgroundHosts(stateFolder);
      removeTree(root);
    },
  };
}
