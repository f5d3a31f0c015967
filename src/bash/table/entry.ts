import type { PathUse, Risk, ShellContext } from '../assessment';
import type { Disk } from '../disk';
import type { Word } from '../words';

/** One run of a program, with its arguments expanded and sorted into flags and operands. */
export interface Invocation {
  /** The program and its verb: `git stash drop`. */
  readonly command: string;
  readonly operands: readonly string[];
  /** How many operands stand before `--`. Absent if there is none. */
  readonly dashesAt?: number;
  /** Whether any of these flags, separated by spaces, is given. */
  has(flags: string): boolean;
  values(flags: string): string[];
  /** The operands that are among a glob's several matches, whose order is not known. */
  readonly unordered: ReadonlySet<string>;
  readonly folder: string;
  readonly disk: Disk;
  readonly env: ShellContext['env'];
  /** An earlier command of the line changes something, so the disk may differ when this one runs. */
  readonly afterChanges?: boolean;
  /** Its here-document or here-string. */
  readonly input?: Word;
}

/** A path as a command names it. */
export interface NamedPath extends Pick<PathUse, 'recursive' | 'skips' | 'restores' | 'askGit'> {
  readonly name: string;
  readonly use: 'lists' | 'reads' | 'writes';
}

/** Why a command that only reads is not harmless after all. With `unknown`, it may run other programs. */
export interface Concern {
  readonly risk: 'reads' | 'unknown';
  readonly summary: string;
}

/**
 * Flags are listed with spaces between them. `-n=` takes a value, `--color=?` may have one attached, and
 * `-<n>` is a number such as `-5`. A flag that is in no list makes the command unknown.
 */
export interface Flags {
  /** Those that change neither the risk nor what a grant covers. */
  readonly flags?: string;
  /** Those that a grant names, with their values. */
  readonly keyFlags?: string;
  /** Those whose value is a file that is read. */
  readonly readFlags?: string;
  /** Those whose value is a file that is written. */
  readonly writeFlags?: string;
}

export interface Details extends Flags {
  /** Unlisted flags are accepted, and a grant names them. For commands whose flags no table could list. */
  readonly anyFlags?: boolean;
  /** A short flag's value is always the next word: for `tree`, `-Io x f` is `-I x -o f`. */
  readonly detachedValues?: boolean;
  /** The first operand ends the flags. */
  readonly flagsFirst?: boolean;
  /**
   * What the operands are: paths, `text` that does not matter, or `key`, which a grant names.
   * If this is absent, an operand makes the command unknown.
   */
  readonly operands?: NamedPath['use'] | 'text' | 'key' | ((run: Invocation) => NamedPath[]);
  /** Path operands are used with all that is below them: always, or with one of these flags. */
  readonly recursive?: true | string;
  /** A grant names the paths that it writes, since what they held is lost. */
  readonly overwrites?: boolean;
  /** What else a grant names. */
  readonly key?: (run: Invocation) => readonly string[];
  readonly network?: boolean;
  /** It reads more than the files that it names, such as the list of processes, so it is never harmless. */
  readonly looksOutside?: boolean;
  readonly concern?: (run: Invocation) => Concern | undefined;
  /** It is one of the user's Callkeeper decisions. */
  readonly userDecision?: boolean;
  /** Projects install their own copy, so it is known in `node_modules/.bin`, in a venv and through `npx`. */
  readonly projectTool?: boolean;
  /** A standard utility: it does the same in any folder, and its BSD version wants flags before operands. */
  readonly utility?: boolean;
  /** The command that it runs in its turn. `package` if the name is a package's, which may be downloaded. */
  readonly runs?: { readonly as: 'program' | 'package'; readonly from?: number };
  /** Special forms. The first that matches replaces the fields that it sets. */
  readonly cases?: readonly Entry[];
  /** Lines that must be neither harmless nor covered by a grant for the examples. */
  readonly counterexamples?: readonly string[];
}

export interface Entry extends Details {
  /**
   * For an entry, the program and verb, with `|` between alternatives: `git stash drop|clear`.
   * For a case, flags of which one must be given, or a test.
   */
  readonly match: string | ((run: Invocation) => boolean);
  readonly risk: Risk;
  /** The summary. `%s` stands for the operands. */
  readonly says: string | ((run: Invocation) => string);
  /** Lines that must get exactly this entry and risk. The tests run in test/bash/scratch.ts's workspace. */
  readonly examples: readonly string[];
}

/** The flags that a program takes before its verb, and after it too unless `beforeVerbOnly`. */
export interface SharedFlags extends Flags {
  readonly sharedBy: string;
  readonly beforeVerbOnly?: boolean;
  /** Its value is the folder to run in. */
  readonly folderFlag?: string;
  /** Long flags have one dash, so `-run` is not `-r -u -n`. */
  readonly singleDash?: boolean;
}

export type Family = readonly (Entry | SharedFlags)[];

const rated =
  (risk: Risk) =>
  (
    match: Entry['match'],
    says: Entry['says'],
    examples: string | string[],
    details: Details = {},
  ): Entry => ({
    match,
    risk,
    says,
    examples: [examples].flat(),
    ...details,
  });

export const reads = rated('reads');
export const changes = rated('changes');
export const unknown = rated('unknown');
export const drastic = rated('drastic');

/** Gives each entry these details, unless it has its own. */
export function each(details: Details, entries: readonly Entry[]): Entry[] {
  return entries.map((entry) => ({ ...details, ...entry }));
}

export function named(
  use: NamedPath['use'],
  names: readonly string[],
  more: Pick<NamedPath, 'recursive' | 'skips' | 'restores'> = {},
): NamedPath[] {
  return names.map((name) => ({ name, use, ...more }));
}

export const orHere = (names: readonly string[]) => (names.length > 0 ? names : ['.']);
export const hasOperands = ({ operands }: Invocation) => operands.length > 0;
export const anyOperand = (pattern: RegExp) => (run: Invocation) =>
  run.operands.some((word) => pattern.test(word));

export function isFolder({ disk, folder }: Invocation, name: string): boolean {
  return disk.stat(name, folder)?.isDirectory() ?? false;
}

/** Up to three names, for a summary. */
export function listed(names: readonly string[]): string {
  const shown = names.slice(0, 3).map((name) => (name.length > 80 ? `${name.slice(0, 79)}…` : name));
  return shown.join(', ') + (names.length > 3 ? ` and ${names.length - 3} more` : '');
}
