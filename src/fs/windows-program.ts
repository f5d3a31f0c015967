import { statSync } from 'node:fs';
import { win32 } from 'node:path';
import { orNothing } from '../errors/caught';

/**
 * A program's file on a Windows PATH. Windows itself looks in the working folder first, where a cloned
 * repository may have a `git.exe` of its own.
 */
export function findOnWindowsPath(name: string, path = '', endings = ['.exe']): string | undefined {
  const names = endings.includes(win32.extname(name).toLowerCase())
    ? [name]
    : endings.map((ending) => name + ending);
  return path
    .split(';')
    .map((folder) => folder.replaceAll('"', ''))
    .filter((folder) => win32.isAbsolute(folder))
    .flatMap((folder) => names.map((file) => win32.join(folder, file)))
    .find((file) => orNothing(() => statSync(file, { throwIfNoEntry: false })?.isFile()));
}
