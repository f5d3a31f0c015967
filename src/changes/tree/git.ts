// The few things that are asked of git. Each only reads, and tracking works without them if git is missing.
import { homedir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import { runGit } from '../../bash/git/run';

const LIMITS = { timeoutMs: 30_000, maxBytes: 256 * 1024 * 1024 };
const LF = 0x0a;

function git(repository: string, args: string[], input?: string): Promise<Buffer | undefined> {
  // A variable such as GIT_DIR, inherited from a git hook, would name another repository.
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG_)/.test(name));
  return runGit(repository, args, { ...LIMITS, env: Object.fromEntries(inherited), input });
}

const fieldsOf = (output: Buffer | undefined) => output?.toString().split('\0').slice(0, -1);

/** The user's own ignore file. */
export async function excludesFile(repository: string): Promise<string> {
  const [named] = fieldsOf(await git(repository, ['config', '-z', '--path', 'core.excludesFile'])) ?? [];
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git', 'ignore');
  return named ? resolve(repository, named) : usual;
}

/** The files that git tracks although a pattern ignores them, relative to the repository. */
export async function trackedDespitePatterns(repository: string): Promise<string[]> {
  const args = ['ls-files', '-z', '--cached', '--ignored', '--exclude-standard'];
  return fieldsOf(await git(repository, args)) ?? [];
}

export interface WantedBlob {
  readonly path: string;
  readonly oid: string;
  /** The size that the file had. */
  readonly size: number;
}

/** The bytes that these files had, for those that git is known to hold exactly. */
export async function readBlobs(
  repository: string,
  wanted: readonly WantedBlob[],
): Promise<Map<WantedBlob, Buffer>> {
  const names = wanted.map(({ path }) => `${relative(repository, path)}\0`).join('');
  const conversions = ['filter', 'ident', 'working-tree-encoding'];
  const [attributes, output] = await Promise.all([
    git(repository, ['check-attr', '-z', '--stdin', ...conversions], names).then(fieldsOf),
    git(repository, ['cat-file', '--batch'], wanted.map(({ oid }) => `${oid}\n`).join('')),
  ]);
  const found = new Map<WantedBlob, Buffer>();
  if (!attributes || !output) return found;
  let at = 0;
  wanted.forEach((each, index) => {
    const start = output.indexOf(LF, at) + 1;
    const size = /^\w+ blob (\d+)/.exec(output.toString('latin1', at, start))?.[1];
    at = size === undefined ? start : start + Number(size) + 1;
    // Each attribute is three fields: the path, its name and its value.
    const values = conversions.map((_, nth) => attributes[(index * conversions.length + nth) * 3 + 2]);
    if (size === undefined || !values.every((value) => value === 'unspecified' || value === 'unset')) return;
    const bytes = asCheckedOut(output.subarray(start, at - 1), each.size);
    if (bytes) found.set(each, bytes);
  });
  return found;
}

/** With no filter, only line endings can differ. The size tells if none was converted, or all were. */
function asCheckedOut(blob: Buffer, size: number): Buffer | undefined {
  if (blob.length === size) return blob;
  const converted = Buffer.from(blob.toString('latin1').replace(/\r?\n/g, '\r\n'), 'latin1');
  return converted.length === size ? converted : undefined;
}
