import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { MAX_REMEMBERED } from '../../src/secrets/known-secrets';
import { Secrets } from '../../src/secrets/secrets';
import { home, read } from '../config/home';

function vault() {
  const values = new Map();
  return {
    get: async (name) => values.get(name),
    set: async (name, value) => void values.set(name, value),
    delete: async (name) => void values.delete(name),
  };
}

test('a secret is asked for once, and the store is chosen once', async () => {
  const { paths } = home();
  const ports = {
    editorVault: vault(),
    ask: vi.fn(async (name) => `${name}-value`),
    chooseStore: vi.fn(async () => 'file'),
  };
  const secrets = new Secrets({ paths, ...ports });
  const values = await Promise.all([
    secrets.require('a', 'x'),
    secrets.require('a', 'y'),
    secrets.require('b', 'y'),
  ]);
  expect(values).toEqual(['a-value', 'a-value', 'b-value']);
  await new Secrets({ paths, ...ports }).require('c', 'x');
  expect([ports.ask.mock.calls.length, ports.chooseStore.mock.calls.length]).toEqual([3, 1]);

  expect(await new Secrets({ paths }).require('a', 'x')).toBe('a-value');
  const modes = ['', 'a.json'].map((name) => statSync(join(paths.home, 'secrets', name)).mode & 0o777);
  expect(modes).toEqual([0o700, 0o600]);
});

test("a secret in the editor's store is not on disk, and a terminal says where it is", async () => {
  const { paths } = home();
  const editorVault = vault();
  const secrets = new Secrets({ paths, editorVault, chooseStore: async () => 'editor' });
  await secrets.set('a', 'hidden-value');
  const folder = join(paths.home, 'secrets');
  expect(
    readdirSync(folder)
      .map((name) => read(join(folder, name)))
      .join(),
  ).not.toContain('hidden-value');
  await expect(new Secrets({ paths }).require('a', 'x')).rejects.toThrow(
    /SecretStorage.*callkeeper secret set a/,
  );

  const restarted = new Secrets({ paths, editorVault });
  await restarted.load();
  expect(restarted.known()).toEqual(['hidden-value']);
  await restarted.delete('a');
  expect([await editorVault.get('a'), restarted.names()]).toEqual([undefined, []]);
});

test('once SecretStorage is chosen, no secret goes to the file unless the user asks', async () => {
  const { paths } = home();
  await new Secrets({ paths, editorVault: vault(), chooseStore: async () => 'editor' }).set('a', 'first');
  const terminal = new Secrets({ paths });
  for (const name of ['a', 'b']) await expect(terminal.set(name, 'x')).rejects.toThrow('--store-in-file');
  await expect(terminal.require('b', 'x')).rejects.toThrow('secret set b --store-in-file');
  await terminal.set('oauth:x', 'token');
  expect(await terminal.get('oauth:x')).toBe('token');
  expect(['a', 'b', 'oauth:x'].map((name) => terminal.storeOf(name))).toEqual([
    'editor',
    undefined,
    undefined,
  ]);

  await new Secrets({ paths, storeInFile: true }).set('b', 'asked for');
  await terminal.set('b', 'replaced');
  expect(await new Secrets({ paths }).get('b')).toBe('replaced');
});

test('a dismissed question fails with the fix, and is asked again next time', async () => {
  const ask = vi.fn().mockResolvedValueOnce(undefined).mockResolvedValueOnce('value');
  const secrets = new Secrets({ ...home(), ask });
  await expect(secrets.require('a', 'reports')).rejects.toThrow(/reports needs the secret "a".*secret set a/);
  expect(await secrets.require('a', 'reports')).toBe('value');
});

test('old values stay masked, within a bound that never drops a stored one', async () => {
  const secrets = new Secrets(home());
  await secrets.set('a', 'old');
  await secrets.set('a', 'new');
  const known = secrets.known();
  await secrets.get('a');
  expect(secrets.known()).toBe(known);
  for (let count = 1; count < MAX_REMEMBERED; count++) secrets.remember(`token-${count}`);
  expect(secrets.known()).toContain('old');
  secrets.remember('one more');
  expect(secrets.known()).not.toContain('old');
  expect(secrets.known()).toContain('new');
});
