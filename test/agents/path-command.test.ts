import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { installLauncher } from '../../src/agents/launcher';
import { appendProfileLine, installPathCommand, removePathCommand } from '../../src/agents/path-command';
import { home, put, read } from '../config/home';

test("the command goes into a folder of the user's that is on the PATH, and comes out again", async () => {
  const space = home();
  const [state, folder] = [join(space.root, "Zoë's $state"), join(space.user, 'bin')];
  const dist = dirname(put(join(space.root, 'dist/cli.js'), 'console.log(process.argv[2])'));
  await installLauncher({ home: state, node: process.execPath, dist });
  vi.stubEnv('PATH', `/nowhere:${folder}/`);
  installPathCommand(state);
  expect(installPathCommand(state)).toEqual({ folder, isOnPath: true });
  expect(execFileSync('callkeeper', ['a b'], { env: { PATH: folder }, encoding: 'utf8' })).toBe('a b\n');
  removePathCommand(state);
  expect(existsSync(join(folder, 'callkeeper'))).toBe(false);
});

test("someone else's callkeeper is neither replaced nor removed", () => {
  const space = home();
  const theirs = put(join(space.user, '.local/bin/callkeeper'), '#!/usr/bin/env node');
  expect(() => installPathCommand(space.home)).toThrow(`${theirs} is there already`);
  removePathCommand(space.home);
  expect(read(theirs)).toBe('#!/usr/bin/env node');
});

test.each([
  ['/bin/zsh', '.zshrc'],
  ['/usr/bin/fish', '.config/fish/config.fish'],
  ['/bin/dash', '.profile'],
])('%s is offered a line in %s, once', (shell, name) => {
  const space = home();
  const env = { SHELL: shell, PATH: '/nowhere', ZDOTDIR: '', XDG_CONFIG_HOME: '' };
  for (const [variable, value] of Object.entries(env)) vi.stubEnv(variable, value);
  const file = put(join(space.user, name), '# no final newline');
  const { profile } = installPathCommand(space.home);
  expect(read(file)).toBe('# no final newline');
  appendProfileLine(profile);
  expect(read(file)).toMatch(/^# no final newline\n.*\n.*\$HOME\/\.local\/bin"?\n$/);
  expect(installPathCommand(space.home).profile).toBeUndefined();
});
