// esbuild.mjs injects this into program.js in place of undici, so that the package holds one copy of that.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { compileFunction } from 'node:vm';

const filename = join(__dirname, 'undici.js');
// Read at the start, since an update may delete the file while a background host runs. Few hosts ever compile it.
const source = readFileSync(filename);

export function loadUndici(): unknown {
  const loaded = { exports: {} };
  const run = compileFunction(source.toString(), ['module', 'exports', 'require'], { filename });
  run.call(loaded.exports, loaded, loaded.exports, createRequire(filename));
  return loaded.exports;
}
