// The size of what users install.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { packageExtension, SIZE_LIMIT } from '../../../scripts/vsix.mjs';
import { megabytes, under } from '../figures.mjs';
import { workspaceFor } from '../hosts.mjs';

export const seconds = 60;

export async function measure(bench) {
  const vsix = join(workspaceFor(bench).root, 'callkeeper.vsix');
  await packageExtension(vsix);
  const { size } = statSync(vsix);
  bench.figure('The `.vsix`', megabytes(size), under(SIZE_LIMIT, megabytes, size));
}
