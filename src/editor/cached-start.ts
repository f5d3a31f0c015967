// The manifest's `main`. Compiling editor.js would be half of our activation, so V8's work is kept.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { createRequire, Module } from 'node:module';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';
import type * as vscode from 'vscode';

interface Extension {
  activate(context: vscode.ExtensionContext): Promise<void>;
  deactivate(): Promise<void> | undefined;
}

const SEAL_BYTES = 32;
/** By then, the cache holds every function that a start needs. */
const SAVE_AFTER_MS = 1000;

let extension: Extension | undefined;

/** V8 checks a cache against its own version and the source's length, and trusts the rest. */
const sealOf = (source: Buffer, code: Buffer) => createHash('sha256').update(source).update(code).digest();

function cachedCode(file: string, source: Buffer): Buffer | undefined {
  try {
    const stored = readFileSync(file);
    const code = stored.subarray(SEAL_BYTES);
    return sealOf(source, code).equals(stored.subarray(0, SEAL_BYTES)) ? code : undefined;
  } catch {
    return undefined;
  }
}

async function saveCode(file: string, source: Buffer, script: Script): Promise<void> {
  const code = script.createCachedData();
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, [sealOf(source, code), code], { mode: 0o600 });
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const filename = join(__dirname, 'editor.js');
  const cache = join(context.globalStorageUri.fsPath, 'code-cache');
  const source = readFileSync(filename);
  const cachedData = cachedCode(cache, source);
  const load = createRequire(filename);
  const start = new Module(filename);
  const scope = { module: start, require: load, __filename: filename, __dirname };
  const wrapped = `(function (${Object.keys(scope).join()}) {${source.toString()}\n})`;
  const script = new Script(wrapped, { filename, cachedData });
  (script.runInThisContext() as (...values: unknown[]) => void)(...Object.values(scope));
  // The bundles that are loaded later require it, and must get this instance.
  load.cache[filename] = Object.assign(start, { loaded: true });
  extension = load('./editor-extension.js') as Extension;
  await extension.activate(context);
  if (cachedData && !script.cachedDataRejected) return;
  // The cache only saves time, so failing to store it is no error.
  setTimeout(() => void saveCode(cache, source, script).catch(() => undefined), SAVE_AFTER_MS).unref();
}

export function deactivate(): Promise<void> | undefined {
  return extension?.deactivate();
}
