// An undo must not remove a file that was made from one which it cannot bring back.
import { basename, dirname, extname, join, resolve } from 'node:path';
import type { CommandAssessment } from '../bash/assessment';
import type { Step } from './change-set';
import { statsOf } from './read-path';
import { hasSameContent } from './version';

/** The paths that one simple command names, as `mv a b` and `tar czf b a` do. */
export interface Operands {
  /** Those that were there before the line ran. */
  readonly present: readonly string[];
  readonly all: readonly string[];
}

const MOST_OPERANDS = 200;

/** Call it before the line runs. */
export function operandsOf({ words, folder, risk, reads, writes }: CommandAssessment): Operands | undefined {
  const onlyRemoves = words.slice(0, 2).some((word) => /^(rm|unlink|rmdir|rimraf)$/.test(word));
  if (onlyRemoves || (risk === 'reads' && writes.length === 0)) return undefined;
  const named = words.slice(1, MOST_OPERANDS).filter((word) => /^[^-\n\0][^\n\0]*$/.test(word));
  const all = new Set([
    ...[...reads, ...writes].slice(-MOST_OPERANDS).map(({ realPath }) => realPath),
    ...(folder === undefined ? [] : named.map((word) => resolve(folder, word))),
  ]);
  return all.size > 1 ? { present: [...all].filter((path) => statsOf(path)), all: [...all] } : undefined;
}

const withoutExtension = (path: string) => path.slice(0, path.length - extname(path).length);

/**
 * Marks what a command made from a file that is gone, and that was ignored, outside the workspace or too large
 * to copy: `mv .env.local .env.example && sed -i …`, or `gzip dump.sql`.
 */
export function markOnlyCopies(
  operands: readonly Operands[],
  steps: readonly Step[],
  ignored: ReadonlySet<string>,
): void {
  const removed = steps.filter(({ before, after }) => before && !after);
  const wasTracked = new Set(removed.map(({ path }) => path));
  const lost = new Set([
    ...removed.flatMap(({ path, before }) => (before?.kind === 'file' && !before.copy ? path : [])),
    ...[...ignored, ...operands.flatMap(({ present }) => present)].filter(
      (path) => !wasTracked.has(path) && statsOf(path) === null,
    ),
  ]);
  if (lost.size === 0) return;

  const made = steps.filter(({ before, after }) => after?.kind === 'file' && !hasSameContent(before, after));
  const newFolders = new Set(
    steps.flatMap(({ path, before, after }) => (!before && after?.kind === 'folder' ? path : [])),
  );
  const aboveLost = new Set([...lost].map((path) => dirname(path)));
  for (const folder of aboveLost) aboveLost.add(dirname(folder));
  const files = new Set<string>();
  const trees = new Set<string>();
  for (const { present, all } of operands) {
    const sources = present.filter((path) => lost.has(path));
    // A folder that was packed may have held an ignored file. One that was moved has taken it along.
    if (present.some((path) => wasTracked.has(path) && aboveLost.has(path)))
      for (const target of all) if (!present.includes(target)) files.add(target);
    for (const source of sources)
      for (const target of all) {
        files.add(target);
        trees.add(newFolders.has(target) ? target : join(target, basename(source)));
      }
  }
  const isInTree = (path: string): boolean =>
    trees.has(path) || (trees.size > 0 && dirname(path) !== path && isInTree(dirname(path)));
  // Compressors add an extension, or take one away.
  const unpacked = new Set([...lost].map(withoutExtension));
  const isSibling = (path: string) => lost.has(withoutExtension(path)) || unpacked.has(path);
  // A tracked file that was only moved keeps its size and mtime, and is moved back.
  const moved = new Set(removed.map(({ before }) => `${before?.size} ${before?.modifiedAt}`));
  for (const step of made) {
    const { path, before, after } = step;
    const isMoved = moved.has(`${after?.size} ${after?.modifiedAt}`);
    if (!isMoved && (files.has(path) || isInTree(path) || (!before && isSibling(path))))
      step.isMovedIn = true;
  }
}
