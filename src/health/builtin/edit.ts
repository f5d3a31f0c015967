import { readFile, stat } from 'node:fs/promises';
import { orMissing } from '../../fs/missing';
import { sha256 } from '../../text/sha256';
import type { Finding } from '../finding';

export interface ExpectedEdit {
  readonly path: string;
  readonly before: string;
  readonly after: string;
}

/** Agents keep a file's own line ends and byte order mark, whatever their arguments say. */
const plain = (text: string) => text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
/** What a formatter leaves as it is. */
const unformatted = (text: string) => text.replace(/[\s'"`;,()]/g, '');

/** Reads back an edit that an agent's own tool made. */
export async function checkEdit(
  { path, before, after }: ExpectedEdit,
  signal: AbortSignal,
): Promise<Finding> {
  const lookedAt = path;
  const stats = await orMissing(stat(path));
  if (!stats)
    return after === '' ? { doubt: 'the file is gone' } : { fault: 'the file is missing', lookedAt };
  if (!stats.isFile()) return { doubt: 'it is not a regular file' };
  const found = plain(await readFile(path, { encoding: 'utf8', signal }));
  const [old, wanted] = [plain(before), plain(after)];
  const digest = sha256(found);
  if (found === wanted)
    return old === wanted ? { doubt: 'the file was already so before the call', digest } : { digest };
  if (found === old) return { fault: 'the file is as it was before', digest, lookedAt };

  // A formatter, or another edit of the same turn, may have followed at once.
  const oldLines = new Set(old.split('\n'));
  const whole = unformatted(found);
  const added = wanted.split('\n').filter((line) => !oldLines.has(line));
  let from = 0;
  const hasEdit = added.every((line) => (from = whole.indexOf(unformatted(line), from)) >= 0);
  return hasEdit
    ? { doubt: 'the file holds other changes too', digest }
    : { fault: 'the file is not what was written', digest, lookedAt };
}
