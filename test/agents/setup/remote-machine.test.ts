import { expect, onTestFinished, test, vi } from 'vitest';
import { commandFromDesktop, remoteKindOf } from '../../../src/agents/setup/remote-machine';
import { imported } from './imported';

test.each([
  [{}, undefined, undefined],
  [{}, 'ssh-remote', 'ssh'],
  [{ SSH_CONNECTION: 'a 1 b 22' }, undefined, 'ssh'],
  [{ WSL_DISTRO_NAME: 'Ubuntu' }, 'wsl', 'wsl'],
  [{ WSL_DISTRO_NAME: 'Ubuntu' }, 'dev-container', 'container'],
])('with %j in a window of kind %s, the machine is %s', (env, remoteName, kind) => {
  expect(remoteKindOf(env, remoteName)).toBe(kind);
});

test('a path with a space stays one word on the remote machine', () => {
  const argsFor = (kind) => commandFromDesktop({ kind, name: 'box', user: 'me' }, ['ck', '/my work']).args;
  expect(argsFor('ssh')).toEqual(['-T', 'me@box', 'ck', "'/my work'"]);
  expect(argsFor('wsl')).toEqual(['-d', 'box', '-u', 'me', '--exec', 'ck', '/my work']);
  expect(argsFor('container')).toEqual(['exec', '-i', '-u', 'me', 'box', 'ck', '/my work']);
});

test('setup on a remote machine says that a desktop app does not look there', async () => {
  const { setUp } = await imported({});
  vi.stubEnv('SSH_CONNECTION', 'a 1 b 22').stubEnv('REMOTE_CONTAINERS', undefined);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(setUp('claude-desktop').notes[0]).toMatch(/runs on your own computer[^]*"command": "ssh"/);
  expect(setUp('codex').notes.join()).not.toContain('your own computer');
});
