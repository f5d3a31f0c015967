import { basename, dirname, join } from 'node:path';
import type { Invocation } from './table/entry';

/** A longer word is a script or a message. */
export const MAX_PATH_WORD = 1024;
const NAME = /^callkeeper(\.cmd|\.exe|@.*)?$/i;
const DECISION =
  /^(accept|reconcile|setup|import|secret|key|sign-in|grants|serve|suggest-rules|undo|connect)$/;

/** Whether a word names Callkeeper's command line: its launcher, its package or its `cli.js`. */
export function isCallkeeper(
  word: string,
  next: string | undefined,
  { folder, disk }: Pick<Invocation, 'folder' | 'disk'>,
): boolean {
  if (NAME.test(basename(word))) return true;
  if (word.length > MAX_PATH_WORD) return false;
  const real = disk.realPath(word, folder);
  if (NAME.test(basename(real)) && disk.lstat(real)?.isFile()) return true;
  if (!/^cli(\.js)?$/.test(basename(real))) return false;
  const manifest = disk.read(join(dirname(dirname(real)), 'package.json'))?.toString();
  if (manifest !== undefined) return /"name":\s*"callkeeper"/.test(manifest);
  return /callkeeper/i.test(real) || DECISION.test(next ?? '');
}

/** For a line that hides what it runs, such as `python -c "…"` or `$x accept`: whether it may give a decision. */
export function mentionsDecision(line: string): boolean {
  const words = line.replace(/['"\\]/g, '').split(/[^\w./@-]+/);
  return words.some(
    (word, at) =>
      (NAME.test(basename(word)) || basename(word) === 'cli.js') &&
      words[at - 1] !== 'cd' &&
      words.slice(at + 1, at + 8).some((next) => DECISION.test(next)),
  );
}
