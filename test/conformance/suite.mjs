// The official conformance suite. It needs Node 22, so it runs on the editor's.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { obtainPackage, packageFolder } from '../../scripts/npm-packages.mjs';
import { cache, editorNode } from '../../scripts/vscode.mjs';

const PACKAGE = '@modelcontextprotocol/conformance';
const VERSIONS = ['0.1.16', '0.2.0-alpha.12'];

/** The global set-up calls this, so that no download counts against a test's time limit. */
export async function downloadSuites() {
  for (const version of VERSIONS) obtainPackage(PACKAGE, version);
  await editorNode();
}

/** Returns a function that runs the suite's command line, and resolves whatever its exit status. */
export async function conformance(version) {
  const entry = join(packageFolder(PACKAGE, version), 'dist/index.js');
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
