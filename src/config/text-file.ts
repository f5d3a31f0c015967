import { mkdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { whenNotInUseSync } from '../fs/in-use';
import { BrokenFile, FILE_START } from './problem';
import { MiB } from './schema/units';

export const MAX_CONFIG_BYTES = MiB;
/** Claude Code keeps its history in the file that lists its servers. */
export const MAX_AGENT_FILE_BYTES = 64 * MiB;

// The BOM stays in the text, so that an edit writes it back.
const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** A file's text, or undefined if there is no such file. Throws `BrokenFile`. */
export function readText(file: string, maxBytes = MAX_CONFIG_BYTES): string | undefined {
  try {
    const stats = statSync(file);
    if (!stats.isFile()) throw new Error('This is not a regular file.');
    if (stats.size > maxBytes) throw new Error(`The file has ${stats.size} bytes; the limit is ${maxBytes}.`);
    return utf8.decode(readFileSync(file));
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR') return undefined;
    const badEncoding = code === 'ERR_ENCODING_INVALID_ENCODED_DATA';
    const cause = badEncoding ? 'The file is not UTF-8 text. Save it with the encoding UTF-8.' : message;
    throw new BrokenFile(file, FILE_START, cause);
  }
}

/** Writes atomically, through a symlink, keeping the file's mode. No text means no file. */
export function writeText(file: string, text: string | undefined, { ownerOnly = false } = {}): void {
  if (text === undefined) return rmSync(file, { force: true });
  mkdirSync(dirname(file), { recursive: true, mode: ownerOnly ? 0o700 : undefined });
  whenNotInUseSync(() => writeFileAtomic.sync(file, text, ownerOnly ? { mode: 0o600 } : {}));
}

export function lineEndOf(text: string): string {
  return text.includes('\r\n') ? '\r\n' : '\n';
}
