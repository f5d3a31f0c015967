// The official conformance suite. It needs Node 22 and is large, so it lives in a cache, not in package.json.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { run } from '../../scripts/programs.mjs';
import { cache, editorNode } from '../../scripts/vscode.mjs';

const PACKAGE = '@modelcontextprotocol/conformance';

function install(version) {
  const folder = join(cache, `conformance-${version}`);
  if (existsSync(folder)) return folder;
  mkdirSync(cache, { recursive: true });
  const staging = mkdtempSync(`${folder}-`);
  try {
    const quiet = ['--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
    run('npm', ['install', '--prefix', staging, ...quiet, `${PACKAGE}@${version}`]);
    renameSync(staging, folder);
  } catch (error) {
    // Another test file may have installed it meanwhile.
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  return folder;
}

/** Returns a function that runs the suite's command line, and resolves whatever its exit status. */
export async function conformance(version) {
  const entry = join(install(version), 'node_modules', PACKAGE, 'dist/index.js');
  const { node, env: nodeEnv } = await editorNode();
  const env = { ...nodeEnv, NODE_COMPILE_CACHE: join(cache, 'compiled') };
  return (args, options = {}) =>
    new Promise((done) => {
      const settings = { maxBuffer: Infinity, ...options, env: { ...process.env, ...env, ...options.env } };
      const child = execFile(node, [entry, ...args], settings, (_, stdout, stderr) =>
        done({ status: child.exitCode, output: stdout + stderr }),
      );
    });
}
