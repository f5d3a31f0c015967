import type { RunResult } from '../../../processes/processes';
import { FileError } from '../file-error';
import type { Finder, FoundFiles, Query, Walk } from './disk';

/** A walk that finds more than this, some 300,000 names, is stopped. */
export const LISTING_BYTES = 16 * 1024 * 1024;
export const MATCH_BYTES = 16 * 1024 * 1024;
/** More matches in one file than a result of any usual size can show. A finder fetches one more. */
export const MATCHES_IN_A_FILE = 10_000;

type Run = (folder: string, args: string[], maxBytes: number) => Promise<RunResult>;

const ALWAYS = ['--no-config', '--null', '--path-separator=/'];
const BAD_PATTERN = /^(rg: )?(regex parse error|the literal|compiled regex|pattern contains)/i;

/** Finds files and lines with ripgrep, wherever `run` runs it. */
export function ripgrepFinder(run: Run): Finder {
  const list = async (walk: Walk, flags: string[]) =>
    parseFoundFiles(checked(await run(walk.folder, [...walkFlags(walk), ...flags, './'], LISTING_BYTES)));
  return {
    files: (walk) => list(walk, ['--files']),
    filesWith: (walk, query) => list(walk, ['--files-with-matches', ...queryFlags(query)]),
    async lines(folder, files, query, context) {
      const format = ['--with-filename', '--no-heading', '--line-number', '--text', `--context=${context}`];
      const limits = ['--threads=1', `--max-count=${MATCHES_IN_A_FILE + 1}`];
      const args = [...ALWAYS, ...format, ...limits, ...queryFlags(query)];
      return checked(await run(folder, [...args, ...files.map((file) => `./${file}`)], MATCH_BYTES));
    },
  };
}

function walkFlags({ hidden, depth, names }: Walk): string[] {
  return [
    ...ALWAYS,
    '--no-require-git',
    ...(hidden ? ['--hidden', '--glob=!.git'] : []),
    ...(depth === undefined ? [] : [`--max-depth=${depth}`]),
    // A --glob would bring back files that .gitignore leaves out. A type does not.
    ...names.map((name) => `--type-add=wanted:${name}`),
    ...(names.length > 0 ? ['--type=wanted'] : []),
  ];
}

function queryFlags({ text, regex }: Query): string[] {
  return [regex ? '--crlf' : '--fixed-strings', '--regexp', text];
}

/** Status 2 is also how a file that could not be read is reported, which spoils nothing else. */
function checked(ran: RunResult): RunResult {
  // ripgrep goes on to suggest flags, which view does not take.
  const [why = ''] = ran.stderr.split('Consider enabling');
  if (ran.status === 2 && BAD_PATTERN.test(why)) throw badPattern(why);
  // Windows ends a program that crashes, or lacks a library, with a large status and no message.
  if ((ran.status ?? 0) > 2 && !ran.stdoutTruncated && !ran.stderr.trim())
    throw new FileError(`ripgrep failed with status ${ran.status}, so nothing was searched. Tell the user.`);
  return ran;
}

export function badPattern(why: string): FileError {
  return new FileError(`The search did not run. Correct content, or leave out regex.\n${why.trim()}`);
}

/** Reads the NUL-terminated names that a walk printed. */
export function parseFoundFiles({ status, stdout, stdoutTruncated, stderr }: RunResult): FoundFiles {
  const files = stdout
    .toString()
    .split('\0')
    .slice(0, -1)
    .map((name) => (name.startsWith('./') ? name.slice(2) : name));
  const [firstError] = stderr.trim().split('\n');
  const incomplete =
    status !== 0 && firstError && !stdoutTruncated && !/No files were searched/.test(firstError);
  const caveat = incomplete ? `Not everything could be read: ${firstError.slice(0, 200)}` : undefined;
  return { files, stopped: stdoutTruncated, caveat };
}
