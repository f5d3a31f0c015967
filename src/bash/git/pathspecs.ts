import { join } from 'node:path';
import { plainCount } from '../../text/counted';
import { named, type Invocation, type NamedPath } from '../table/entry';
import { countModified } from './index-file';
import { findRepository } from './repository';

/** Git expands wildcards and `:(magic)` itself, and either can reach any file. */
export const isPattern = (pathspec: string) => /^:|[*?[\\]/.test(pathspec);

export const topFolder = ({ folder, disk }: Invocation) => findRepository(folder, disk)?.root ?? folder;

/** The operands that are paths, and not revisions: those after `--` and, before it, those that exist. */
export function pathspecsOf(run: Invocation, from = 0): string[] {
  const { operands, dashesAt = operands.length, disk, folder } = run;
  return operands.filter(
    (word, at) => at >= from && (at >= dashesAt || /^:[/(!^]|[*?[\\]/.test(word) || disk.stat(word, folder)),
  );
}

/** The tracked files that these pathspecs reach. With none, that is the whole repository. */
export function trackedPaths(
  run: Invocation,
  use: NamedPath['use'],
  pathspecs: readonly string[],
  recursive: NamedPath['recursive'] = 'tracked',
): NamedPath[] {
  // Git drops `link/..` as text, and before a final `--` a file's name is taken for a revision.
  const whole =
    pathspecs.length === 0 ||
    pathspecs.some((pathspec) => isPattern(pathspec) || pathspec.includes('/..')) ||
    run.dashesAt === run.operands.length;
  const names = pathspecs.filter(
    (pathspec) => !pathspec.startsWith(':') || run.disk.stat(pathspec, run.folder),
  );
  return named(use, [...names, ...(whole ? [topFolder(run)] : [])], { recursive });
}

/** The file that `HEAD:src/a.js`, `:0:a.js` or `main:./a.js` names. */
export function pathInRevision(run: Invocation, word: string): string | undefined {
  // A colon between braces is part of a date, as in `main@{10:00}`.
  const colon = word.replace(/\{[^{}]*\}/g, (braces) => '_'.repeat(braces.length)).indexOf(':');
  if (colon < 0 || /^:[/(!^]/.test(word)) return undefined;
  const path = word.slice(/^:[0-3]:/.test(word) ? 3 : colon + 1);
  return /^\.\.?(\/|$)/.test(path) ? path : join(topFolder(run), path);
}

/** "6 files", or `otherwise` if they cannot be counted. */
export function modifiedFiles(run: Invocation, pathspecs: readonly string[], otherwise: string): string {
  const { disk, folder } = run;
  const repository = pathspecs.some(isPattern) ? undefined : findRepository(folder, disk);
  const paths = pathspecs.map((pathspec) => disk.realPath(pathspec, folder));
  const count = repository && countModified(repository, paths, disk);
  return count ? plainCount(count, 'file') : otherwise;
}
