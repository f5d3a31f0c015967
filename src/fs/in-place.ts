// A file with several hard links in the workspace is written in place, since a rename would leave the others behind.
import { open, readFile, stat } from 'node:fs/promises';
import { orMissing } from './missing';

async function overwrite(path: string, content: Buffer): Promise<void> {
  const file = await open(path, 'r+');
  try {
    await file.writeFile(content);
    await file.truncate(content.length);
    await file.sync();
  } finally {
    await file.close();
  }
}

/**
 * It is not atomic. So the caller stores both contents first, and keeps its temporary file beside this one until
 * the write has ended, for `mendInPlace`. If the write fails, as on a full disk, the old content is put back.
 */
export async function writeInPlace(path: string, content: Buffer): Promise<void> {
  const old = await readFile(path);
  try {
    await overwrite(path, content);
  } catch (error) {
    await overwrite(path, old).catch(() => undefined);
    throw error;
  }
}

/** After a crash: puts `old` back if the file holds the start of `content`, and then the rest of `old`. */
export async function mendInPlace(
  path: string,
  temporary: string,
  old: Buffer,
  content: Buffer,
): Promise<void> {
  const [stats, unfinished] = await Promise.all([orMissing(stat(path)), orMissing(stat(temporary))]);
  if (!unfinished || !stats?.isFile() || stats.nlink < 2) return;
  if (stats.size < old.length || stats.size > Math.max(old.length, content.length)) return;
  const now = await readFile(path);
  if (now.equals(old) || now.equals(content)) return;
  let written = 0;
  while (written < now.length && now[written] === content[written]) written++;
  if (now.subarray(written).equals(old.subarray(written))) await overwrite(path, old);
}
