// Programs that only the tests or the bench run. They are large, so they live in a cache, not in package.json.
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { run } from './programs.mjs';
import { cache } from './vscode.mjs';

const prefixOf = (name, version) => join(cache, `${basename(name)}-${version}`);

/** Where `obtainPackage` puts it. */
export const packageFolder = (name, version) => join(prefixOf(name, version), 'node_modules', name);

/** Installs it on first need, whole or not at all. Returns its folder. */
export function obtainPackage(name, version, moreFlags = []) {
  const folder = packageFolder(name, version);
  if (existsSync(folder)) return folder;
  mkdirSync(cache, { recursive: true });
  const staging = mkdtempSync(`${prefixOf(name, version)}-`);
  try {
    const flags = ['--prefix', staging, '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
    // The bench's stdout is for its tables.
    run('npm', ['install', ...flags, ...moreFlags, `${name}@${version}`], { stdio: ['ignore', 2, 2] });
    renameSync(staging, prefixOf(name, version));
  } catch (error) {
    // Another checkout may have installed it meanwhile.
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  return folder;
}
