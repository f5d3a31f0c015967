import { dirname } from 'node:path';
import { unescape } from 'node:querystring';
import { Disk } from '../bash/disk';
import type { Command } from '../bash/parse';
import type { Word } from '../bash/words';
import { isRemote } from '../fs/paths';
import { absolutePath } from '../patterns/path-glob';

const LONGEST_PATH = 4096;
/** A call with more arguments than this has the rest judged by their spelling alone. */
const MOST_RESOLVED = 1000;

export interface NamedFile {
  /** Absolute, with symlinks resolved, or an `ssh://` address. */
  readonly path: string;
  /** The same, with its symlinks as the call spelled them. */
  readonly named: string;
}

export const spellings = ({ path, named }: NamedFile) => (path === named ? [path] : [named, path]);

export const mayBePath = (text: string) =>
  text !== '' && text.length <= LONGEST_PATH && !/[\n\0]|^https?:\/\//.test(text);

/** The files that these texts would name, were they paths from one of the folders. */
export function namedFiles(texts: readonly string[], folders: readonly string[]): NamedFile[] {
  const paths = texts
    .filter(mayBePath)
    .map((text) => (text.startsWith('file://') ? unescape(text.replace(/^file:\/\/[^/]*/, '')) : text))
    .flatMap((text) => folders.map((folder) => absolutePath(folder, text)));
  // Most arguments are plain words, which one look at the disk settles.
  const isPlainWord = (path: string) => folders.includes(dirname(path)) && !statsOf(path);
  return [...new Set(paths)].map((named, index) => {
    const asSpelled = index >= MOST_RESOLVED || isRemote(named) || isPlainWord(named);
    return { named, path: asSpelled ? named : followLinks(named) };
  });
}

/** A command's words, less the prose of a commit message or a pull request. */
export function withoutMessages({ words }: Command): Word[] {
  return words.filter((_, at) => !/^(-a?m|--message|--title|--body)$/.test(words[at - 1]?.text ?? ''));
}

/** Like `realpath`, but the file need not exist yet, and a link may dangle. */
export const followLinks = (path: string) => new Disk().realPath(path);

/** Undefined if nothing is there, or if the text cannot be a path. */
export const statsOf = (path: string) => new Disk().lstat(path);
