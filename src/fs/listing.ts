import { readdir } from 'node:fs/promises';
import { join } from 'node:path';

/** The paths of a folder's entries. One that cannot be read has none. */
export async function pathsIn(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch(() => []);
  return names.map((name) => join(folder, name));
}
