import { isCredentialFile } from '../tools/files/credential-files';
import { Disk } from '../bash/disk';
import { absolutePath } from '../patterns/path-glob';
import { protectedKindOf } from '../tools/files/protected-files';
import { mayBePath, namedFiles, type NamedFile } from './named-files';

/** Past this many different strings, arguments are bulk data, and most of them are not looked up. */
const MOST_LOOKED_UP = 1000;

/**
 * Tries every string in a call's arguments, and keys like paths, for a map of files. The shallow ones come
 * first, and those in long lists last.
 */
function someString(args: object, holds: (text: string) => boolean): boolean {
  const tries = (value: unknown) => typeof value === 'string' && mayBePath(value) && holds(value);
  const membersOf = (value: unknown): unknown[] => {
    if (typeof value !== 'object' || value === null) return [];
    if (Array.isArray(value)) return value;
    return [...(Object.values(value) as unknown[]), ...Object.keys(value).filter((key) => /[./]/.test(key))];
  };
  const triesAll = (value: unknown): boolean =>
    typeof value === 'object' ? membersOf(value).some(triesAll) : tries(value);

  const values: unknown[] = Object.values(args);
  const longLists: unknown[][] = [];
  for (const value of values) {
    if (tries(value)) return true;
    const members = membersOf(value);
    if (members.length > MOST_LOOKED_UP) longLists.push(members);
    else values.push(...members);
  }
  return longLists.some(triesAll);
}

/**
 * The strings in a helper's arguments that may name a file. Of bulk data, a bare name counts only if it is
 * in one of the folders, or is that of a protected or credential file.
 */
export function pathsIn(args: object, folders: readonly string[]): string[] {
  const texts = new Set<string>();
  let present: Set<string> | undefined;
  const namesIn = (folder: string) => new Disk().entries(folder).map(({ name }) => name.toLowerCase());
  const standsOut = (text: string) =>
    /[/\\~]|^\./.test(text) ||
    (present ??= new Set(folders.flatMap(namesIn))).has(text.toLowerCase()) ||
    (/[._]/.test(text) && (protectedKindOf(text) !== undefined || isCredentialFile(`/${text}`)));
  someString(args, (text) => {
    if (texts.size < MOST_LOOKED_UP || standsOut(text)) texts.add(text);
    return false;
  });
  return [...texts];
}

export const filesIn = (args: object, folders: readonly string[]) =>
  namedFiles(pathsIn(args, folders), folders);

/** Judges every string by its spelling, bulk data too, and keeps none: a rule may name any file. */
export function spellsAny(args: object, folders: readonly string[], isCaught: (file: NamedFile) => boolean) {
  const isCaughtAt = (path: string) => isCaught({ path, named: path });
  return someString(
    args,
    (text) => !text.includes('/') && folders.some((folder) => isCaughtAt(absolutePath(folder, text))),
  );
}
