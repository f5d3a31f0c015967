// Release 0.1.0 named what it stored after a folder's path as that was spelt, so one folder could have several.
import { existsSync, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { orNothing } from '../errors/caught';
import { ignoresCase, type Platform } from '../fs/paths';
import { WORKSPACE_STORES } from './stores';

/** The other spellings that state may be stored under. VS Code writes `c:\`, and its terminal `C:\`. */
export function formerSpellings(real: string, given = real, platform: Platform = process.platform): string[] {
  if (!ignoresCase(platform)) return [];
  const spellings = [real, given].flatMap((path) =>
    /^[a-z]:/i.test(path)
      ? [path.charAt(0).toLowerCase() + path.slice(1), path.charAt(0).toUpperCase() + path.slice(1)]
      : path,
  );
  return [...new Set(spellings)].filter((path) => path !== real);
}

/**
 * Moves one workspace's state into another's folder. Journal segments, logs and jobs have names of their own,
 * so they lie side by side. Each step is one rename: what cannot be moved now is moved by a later call.
 */
export function mergeState(former: string, state: string): void {
  if (!existsSync(former)) return;
  orNothing(() => rmSync(join(former, WORKSPACE_STORES.index), { recursive: true, force: true }));
  const journal = join(former, WORKSPACE_STORES.journal);
  const bringsHistory = existsSync(journal);
  orNothing(() => moveInto(former, state));
  if (bringsHistory && !existsSync(journal))
    orNothing(() => rmSync(join(state, WORKSPACE_STORES.index), { recursive: true, force: true }));
}

function moveInto(from: string, to: string): void {
  mkdirSync(to, { recursive: true, mode: 0o700 });
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    orNothing(() => {
      if (entry.isDirectory()) moveInto(source, target);
      // Both may have a file such as the HTTP port, and the later one counts.
      else if (existsSync(target) && statSync(target).mtimeMs >= statSync(source).mtimeMs) rmSync(source);
      else renameSync(source, target);
    });
  }
  rmdirSync(from);
}
