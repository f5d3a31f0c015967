import type { Argument } from '../expansion/expand';
import { TABLE } from '../programs';
import type { Entry, Invocation, SharedFlags } from './entry';
import {
  flagNames,
  flagSyntax,
  isFlag,
  listsOf,
  readFlag,
  sortArguments,
  type SortedArguments,
} from './flags';

/** `git stash drop|clear` gives `git stash drop` and `git stash clear`. */
export function spellings(command: string): string[] {
  return command
    .split(' ')
    .map((word) => word.split('|'))
    .reduce((starts, words) => starts.flatMap((start) => words.map((word) => `${start} ${word}`)));
}

function buildIndex() {
  const entries = new Map<string, Entry>();
  const shared = new Map<string, SharedFlags>();
  /** Every command and every start of one, such as `gh pr`. */
  const starts = new Set<string>();
  for (const row of TABLE) {
    if ('sharedBy' in row) for (const command of spellings(row.sharedBy)) shared.set(command, row);
    else for (const command of spellings(String(row.match))) entries.set(command, row);
  }
  for (const command of entries.keys()) {
    command.split(' ').forEach((_, at, words) => starts.add(words.slice(0, at + 1).join(' ')));
  }
  return { entries, shared, starts };
}

let index: ReturnType<typeof buildIndex> | undefined;

export interface Found {
  /** The entry for the verb, with the fields of `special` laid over it. */
  readonly entry: Entry;
  /** The case that matched. */
  readonly special?: Entry;
  readonly run: Invocation;
  readonly sorted: SortedArguments;
  /** The shared flags that apply, and those among them that stood before the verb. */
  readonly shared: readonly SharedFlags[];
  readonly leading: SortedArguments;
}

/** Follows the verb as far as the table knows it, past the flags that may stand between its words. */
function readVerb(program: string, words: readonly string[]) {
  const { shared, starts } = (index ??= buildIndex());
  const groups: SharedFlags[] = [];
  const leading: SortedArguments = { given: [], unlisted: [], operands: [] };
  for (let command = program, at = 0; ;) {
    const group = shared.get(command);
    if (group) groups.push(group);
    const applying = groups.filter((each) => each === group || !each.beforeVerbOnly);
    const singleDash = groups.some((each) => each.singleDash);
    const style = { syntax: flagSyntax(applying.flatMap(listsOf)), singleDash };
    const passed: SortedArguments = { given: [], unlisted: [], operands: [] };
    const continues = (word = '') => !word.includes(' ') && starts.has(`${command} ${word}`);
    let next = at;
    while (group && isFlag(words[next] ?? '') && words[next] !== '--' && !continues(words[next])) {
      next += readFlag(words, next, style, passed);
    }
    // An unlisted flag may have a value, as in `git -c a=b push --force`.
    if (passed.unlisted.length > 0 && !continues(words[next])) next++;
    if (!continues(words[next])) return { command, at, groups, leading, singleDash };
    leading.given.push(...passed.given);
    leading.unlisted.push(...passed.unlisted);
    command = `${command} ${words[next]}`;
    at = next + 1;
  }
}

/** Finds a command's entry. If there is none, gives as much of the command as the table knows. */
export function lookUp(
  program: string,
  args: readonly Argument[],
  place: Pick<Invocation, 'folder' | 'disk' | 'env' | 'afterChanges' | 'input'>,
): Found | { readonly knownStart?: string } {
  const words = args.map(({ shape }) => shape);
  const { command, at, groups, leading, singleDash } = readVerb(program, words);
  const base = index?.entries.get(command);
  if (!base) return { knownStart: index?.starts.has(command) ? command : undefined };

  const cases = base.cases ?? [];
  const anywhere = groups.filter(({ beforeVerbOnly }) => !beforeVerbOnly);
  const conditions = cases.map(({ match }) => (typeof match === 'string' ? match : undefined));
  const syntax = flagSyntax([...anywhere.flatMap(listsOf), ...listsOf(base), ...conditions]);
  const sorted = sortArguments(words.slice(at), { ...base, syntax, singleDash });
  const given = anywhere.length > 0 ? [...leading.given, ...sorted.given] : sorted.given;
  const among = (flags: string) => {
    const names = flagNames(flags);
    return given.filter(({ name }) => names.includes(name));
  };
  const folder = leading.given
    .filter(({ name }) => groups.some(({ folderFlag }) => folderFlag === name))
    .reduce((from, { value = '' }) => place.disk.realPath(value, from), place.folder);
  const run: Invocation = {
    ...place,
    folder,
    command,
    operands: sorted.operands,
    dashesAt: sorted.dashesAt,
    unordered: new Set(args.filter(({ unordered }) => unordered).map(({ text }) => text)),
    has: (flags) => among(flags).length > 0,
    values: (flags) => among(flags).flatMap(({ value }) => value ?? []),
  };
  const special = cases.find(({ match }) => (typeof match === 'string' ? run.has(match) : match(run)));
  return { entry: { ...base, ...special }, special, run, sorted, shared: groups, leading };
}
