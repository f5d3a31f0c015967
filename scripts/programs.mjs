// Runs and finds programs with nothing but Node, since these scripts also set up a fresh clone.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const checkout = fileURLToPath(new URL('..', import.meta.url));

export function findProgram(...names) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const endings = process.platform === 'win32' ? ['.exe', '.cmd'] : [''];
  return names
    .flatMap((name) => folders.flatMap((folder) => endings.map((ending) => join(folder, name + ending))))
    .find((path) => existsSync(path));
}

export function succeeds(command, args, options) {
  // On Windows, npm is a batch file, which only a shell can start.
  const shell = process.platform === 'win32' && command === 'npm';
  return spawnSync(command, args, { cwd: checkout, stdio: 'inherit', shell, ...options }).status === 0;
}

export function run(command, args, options) {
  if (!succeeds(command, args, options)) throw new Error(`Failed: ${[command, ...args].join(' ')}`);
}

export function installDependencies() {
  if (!succeeds('npm', ['ls'], { stdio: 'ignore' }))
    run('npm', ['ci', '--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund']);
}

/** Installs a Debian package if this user may, as in a container or CI. Never asks for a password. */
export function installSystemPackage(name) {
  if (!findProgram('apt-get')) return false;
  const [command, ...prefix] = process.getuid() === 0 ? ['env'] : ['sudo', '-n', 'env'];
  const apt = (...args) =>
    succeeds(command, [...prefix, 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq', ...args]);
  return apt('update') && apt('install', '-y', '--no-install-recommends', name);
}
