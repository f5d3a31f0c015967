import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { workspacePaths } from '../../src/state/workspace-paths';
import { home } from '../config/home';

test('the home folder and the root are never a workspace, and a home need not exist', () => {
  const { folder, user, root } = home();
  expect(workspacePaths(['/', user, folder], root).folders).toEqual([folder]);
  vi.stubEnv('HOME', join(root, 'missing'));
  expect(workspacePaths([folder], root).folders).toEqual([folder]);
});
