import { readdirSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { orNothing } from '../../errors/caught';
import { pathKey } from '../../fs/paths';

/**
 * `mv app.ts App.ts` deletes one path and creates another, but Windows, macOS and FAT still open the file by its
 * old name. Of the paths that differ only in case or in how an accent is written, these are the ones that the
 * disk spells otherwise.
 */
export function respeltPaths(paths: readonly string[]): Set<string> {
  const looseKey = (path: string) => pathKey(path, 'darwin');
  const counts = new Map<string, number>();
  for (const key of paths.map(looseKey)) counts.set(key, (counts.get(key) ?? 0) + 1);
  const listings = new Map<string, Set<string> | undefined>();

  function isRespelt(path: string): boolean {
    if ((counts.get(looseKey(path)) ?? 0) < 2) return false;
    const folder = dirname(path);
    if (!listings.has(folder))
      listings.set(
        folder,
        orNothing(() => new Set(readdirSync(folder))),
      );
    return listings.get(folder)?.has(basename(path)) === false || isRespelt(folder);
  }
  return new Set(paths.filter(isRespelt));
}
