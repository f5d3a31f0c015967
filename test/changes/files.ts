import { execFileSync } from 'node:child_process';
import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const git = (cwd, ...args) =>
  execFileSync(
    'git',
    [
      '-c',
      'gc.auto=0',
      '-c',
      'maintenance.auto=false',
      '-c',
      'user.name=t',
      '-c',
      'user.email=t@example.com',
      ...args,
    ],
    {
      cwd,
      stdio: 'pipe',
    },
  ).toString();

export function put(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

export function commit(folder) {
  for (const args of [
    ['init', '-q'],
    ['add', '-A'],
    ['commit', '-qm', 'first'],
  ])
    git(folder, ...args);
}

/** Every path below a folder, with its mode and its bytes or its target. */
export function treeOf(folder, { withGit = false } = {}, prefix = '') {
  const tree = {};
  for (const name of readdirSync(join(folder, prefix)).filter((each) => withGit || each !== '.git')) {
    const path = join(prefix, name);
    const stats = lstatSync(join(folder, path));
    const mode = (stats.mode & 0o777).toString(8);
    if (stats.isSymbolicLink()) tree[path] = `-> ${readlinkSync(join(folder, path))}`;
    else if (stats.isDirectory())
      Object.assign(tree, { [path]: `folder ${mode}` }, treeOf(folder, { withGit }, path));
    else tree[path] = `${mode} ${readFileSync(join(folder, path), 'latin1')}`;
  }
  return tree;
}
