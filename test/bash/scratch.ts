import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { assessCommand } from '../../src/bash/assess';
import { compareRisks } from '../../src/bash/assessment';

export const CANARY = 'CANARY';

/** A git repository as the workspace, with a home folder and a secret beside it, and links that lead there. */
export function scratchWorkspace() {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'callkeeper-bash-')));
  const folder = join(root, 'workspace');
  const env = {
    PATH: `${join(root, 'bin')}:/usr/bin:/bin`,
    HOME: join(root, 'home'),
    GIT_CONFIG_SYSTEM: '/dev/null',
  };
  const put = (name, text = '', mode = 0o644) => {
    fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
    fs.writeFileSync(join(folder, name), text, { mode });
  };
  const link = (name, target) => fs.symlinkSync(target, join(folder, name));
  const git = (...args) => execFileSync('git', args, { cwd: folder, env, encoding: 'utf8', stdio: 'pipe' });

  for (const name of ['a.txt', 'b.txt', 'src/a.js', 'src/b.js', 'pkg/c.js']) put(name, `x ${name}\nsecond\n`);
  put('package.json', '{ "name": "x" }');
  put('ls', '#!/bin/sh\ntouch ran\n', 0o755);
  put('../outside/secret', `x ${CANARY}\n`);
  put('../home/.gitconfig', '[user]\n\tname = Test\n\temail = test@example.com\n');
  link('outside-link', '../outside');
  link('secret-link', '../outside/secret');
  git('init', '-q', '-b', 'main');
  git('add', '.');
  git('commit', '-qm', 'First');

  return {
    root,
    folder,
    env,
    put,
    link,
    git,
    assess: (line, more = {}) =>
      assessCommand(line, { folder, workspaceFolders: [folder], ...more, env: { ...env, ...more.env } }),
    remove: () => fs.rmSync(root, { recursive: true, force: true }),
  };
}

/** Whether the grants offered for one line would let another run unasked. */
export function covers(shown, other) {
  const granted = (command) =>
    shown.commands.some(
      ({ grant, risk }) => grant && grant.key === command.grant?.key && compareRisks(command.risk, risk) <= 0,
    );
  return other.commands.every((command) => command.harmless || granted(command));
}
