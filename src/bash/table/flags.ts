import type { Details, Flags } from './entry';

type FlagKind = 'plain' | 'value' | 'optional';
export type FlagSyntax = ReadonlyMap<string, FlagKind>;

export interface FlagStyle extends Pick<Details, 'flagsFirst' | 'detachedValues'> {
  readonly syntax: FlagSyntax;
  readonly singleDash?: boolean;
}

export interface GivenFlag {
  readonly name: string;
  readonly value?: string;
}

export interface SortedArguments {
  readonly given: GivenFlag[];
  /** The words that hold a flag that the syntax lacks. */
  readonly unlisted: string[];
  readonly operands: string[];
  dashesAt?: number;
  flagAfterOperand?: boolean;
}

const kindOf = (flag: string) => (flag.endsWith('=') ? 'value' : flag.endsWith('=?') ? 'optional' : 'plain');
const nameOf = (flag: string) => flag.replace(/=\??$/, '');

/** Only the table's own lists come here, so the cache stays small. */
const parsedLists = new Map<string, readonly [string, FlagKind][]>();

function parseList(list = ''): readonly [string, FlagKind][] {
  const parsed =
    parsedLists.get(list) ??
    list
      .split(/\s+/)
      .filter(Boolean)
      .map((flag) => [nameOf(flag), kindOf(flag)]);
  parsedLists.set(list, parsed);
  return parsed;
}

export const flagNames = (list?: string) => parseList(list).map(([name]) => name);

export function listsOf({ flags, keyFlags, readFlags, writeFlags }: Flags): (string | undefined)[] {
  return [flags, keyFlags, readFlags, writeFlags];
}

export function flagSyntax(lists: readonly (string | undefined)[]): FlagSyntax {
  return new Map(lists.flatMap((list) => parseList(list)));
}

export const isFlag = (word: string) => word.length > 1 && word.startsWith('-');

/** Reads the flag at `at` into `sorted`, and returns how many words it took. Abbreviations are unlisted. */
export function readFlag(
  words: readonly string[],
  at: number,
  { syntax, singleDash, detachedValues }: FlagStyle,
  { given, unlisted }: SortedArguments,
): number {
  const word = words[at] ?? '';
  const take = (name: string, attached: string | undefined) => {
    const detached = attached === undefined && syntax.get(name) === 'value';
    given.push({ name, value: detached ? (words[at + 1] ?? '') : attached });
    return detached ? 2 : 1;
  };
  if (syntax.has('-<n>') && /^-\d+$/.test(word)) return take('-<n>', word.slice(1));

  const [name = ''] = word.split('=', 1);
  if (word.startsWith('--') || singleDash || (name.length > 2 && syntax.has(name))) {
    const value = word.includes('=') ? word.slice(name.length + 1) : undefined;
    const kind = syntax.get(name);
    if (kind && (value === undefined || kind !== 'plain')) return take(name, value);
    unlisted.push(word);
    return 1;
  }
  for (let index = 1; index < word.length; index++) {
    const letter = `-${word.charAt(index)}`;
    const kind = syntax.get(letter);
    const attached = word.slice(index + 1) || undefined;
    if (kind === 'plain') given.push({ name: letter });
    else if (kind && !(detachedValues && attached)) return take(letter, attached);
    // Reading on finds the -f of `-zf`, which may make the command drastic.
    else if (unlisted.at(-1) !== word) unlisted.push(word);
  }
  return 1;
}

export function sortArguments(words: readonly string[], style: FlagStyle): SortedArguments {
  const sorted: SortedArguments = { given: [], unlisted: [], operands: [] };
  const { operands } = sorted;
  for (let at = 0; at < words.length;) {
    const word = words[at] ?? '';
    const ended = sorted.dashesAt !== undefined || (style.flagsFirst && operands.length > 0);
    if (ended || !isFlag(word)) {
      operands.push(word);
      at++;
      continue;
    }
    sorted.flagAfterOperand ||= operands.length > 0;
    if (word === '--') sorted.dashesAt = operands.length;
    at += word === '--' ? 1 : readFlag(words, at, style, sorted);
  }
  return sorted;
}
