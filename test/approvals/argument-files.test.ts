import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { pathsIn, spellsAny } from '../../src/approvals/argument-files';
import { scratch } from '../fixtures/workspace';

const rows = Array.from({ length: 5000 }, (_, row) => `row ${row}`);

test('bulk data is not looked up, and hides no file that comes after it', () => {
  const { folder, remove } = scratch();
  onTestFinished(remove);
  writeFileSync(join(folder, 'Present'), '');
  const names = ['a/b', '.envrc', 'mise.toml', 'id_rsa', 'Present'];
  const args = { rows: [...rows, 'someone@example.com', 'absent', ...names] };
  expect(pathsIn(args, [folder])).toEqual([...rows.slice(0, 1000), ...names]);

  const isNamed = (name) => spellsAny(args, [folder], ({ path }) => path === join(folder, name));
  expect([isNamed('absent'), isNamed('other')]).toEqual([true, false]);
});
