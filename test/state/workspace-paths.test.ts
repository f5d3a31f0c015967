import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { formerSpellings } from '../../src/state/former-spellings';
import { workspacePaths } from '../../src/state/workspace-paths';
import { home } from '../config/home';

test('the home folder and the root are never a workspace, and a home need not exist', () => {
  const { folder, user, root } = home();
  expect(workspacePaths(['/', user, folder], root).folders).toEqual([folder]);
  vi.stubEnv('HOME', join(root, 'missing'));
  expect(workspacePaths([folder], root).folders).toEqual([folder]);
});

test('state may be stored under either drive letter, or under the case that was typed', () => {
  expect(formerSpellings('C:\\Proj', 'c:\\proj', 'win32')).toEqual(['c:\\Proj', 'c:\\proj', 'C:\\proj']);
  expect(formerSpellings('/Users/me/Proj', '/users/me/proj', 'darwin')).toEqual(['/users/me/proj']);
  expect(formerSpellings('/a/Proj', '/a/proj', 'linux')).toEqual([]);
});
