// esbuild.mjs injects this into program.js in place of undici and the MCP SDK, which it shares with the extension.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { compileFunction } from 'node:vm';

/** Reads the bundle now, since an update may delete it while a background host runs, and compiles it on first use. */
function loaderOf(name: string): () => unknown {
  const filename = join(__dirname, name);
  let source: Buffer | undefined = readFileSync(filename);
  const loaded = { exports: {} };
  return () => {
    if (source) {
      const run = compileFunction(source.toString(), ['module', 'exports', 'require'], { filename });
      run.call(loaded.exports, loaded, loaded.exports, createRequire(filename));
      source = undefined;
    }
    return loaded.exports;
  };
}

export const loadSdk = loaderOf('sdk.js');
export const loadUndici = loaderOf('undici.js');
