import { withPaths } from '../paths';
import { atLeast, rating, type Rating } from '../rating';
import { listed, named, type Flags, type NamedPath } from './entry';
import { flagNames, type GivenFlag } from './flags';
import type { Found } from './lookup';

function flagsIn(list: keyof Flags, { entry, shared, leading, sorted }: Found): GivenFlag[] {
  const pick = (given: GivenFlag[], sources: readonly Flags[]) => {
    const names = sources.flatMap((source) => flagNames(source[list]));
    return given.filter(({ name }) => names.includes(name));
  };
  const anywhere = shared.filter(({ beforeVerbOnly }) => !beforeVerbOnly);
  return [...pick(leading.given, shared), ...pick(sorted.given, [entry, ...anywhere])];
}

function operandPaths({ entry: { operands, recursive }, run }: Found): NamedPath[] {
  if (typeof operands === 'function') return operands(run);
  if (!operands || operands === 'text' || operands === 'key') return [];
  const below = recursive === true || (recursive !== undefined && run.has(recursive));
  return named(operands, run.operands, { recursive: below ? 'all' : undefined });
}

function keyOf(found: Found): string[] {
  const { entry, special, run, sorted, leading } = found;
  const conditions = typeof special?.match === 'string' ? flagNames(special.match) : [];
  const flags = [
    ...[...leading.given, ...sorted.given].filter(({ name }) => conditions.includes(name)),
    ...flagsIn('keyFlags', found),
  ];
  return [
    ...run.command.split(' '),
    ...(entry.operands === 'key' ? run.operands : []),
    ...(entry.key?.(run) ?? []),
    ...new Set(flags.map(({ name, value }) => (value === undefined ? name : `${name}=${value}`))),
    ...sorted.unlisted,
  ];
}

/** What the table does not know about these arguments, as a summary. */
function doubtAbout({ entry, run, sorted, leading }: Found): string | undefined {
  const unlisted = [...leading.unlisted, ...(entry.anyFlags ? [] : sorted.unlisted)];
  if (unlisted.length > 0)
    return `Runs ${run.command} with ${listed(unlisted)}, which Callkeeper does not know`;
  const stopsAtOperand =
    (process.platform === 'darwin' && entry.utility) || run.env.POSIXLY_CORRECT !== undefined;
  const unsure =
    (run.operands.length > 0 && !entry.operands && !entry.runs) ||
    (sorted.flagAfterOperand && stopsAtOperand) ||
    [...leading.given, ...sorted.given].some(({ value }) => value && run.unordered.has(value));
  return unsure ? `Runs ${run.command} with arguments that Callkeeper does not know` : undefined;
}

/** What the table says of one command. What that runs in its turn is not included. */
export function rateEntry(found: Found): Rating {
  const { entry, run } = found;
  const { says, risk } = entry;
  const summary =
    typeof says === 'string' ? says.replace('%s', () => listed(run.operands)).trim() : says(run);
  let result = rating(risk, summary, {
    network: entry.network ?? false,
    asks: entry.looksOutside ?? false,
    userDecision: entry.userDecision ? summary : undefined,
    key: keyOf(found),
    anyFolder: entry.utility,
  });
  const values = (list: keyof Flags) => flagsIn(list, found).flatMap(({ value }) => value ?? []);
  const paths = [...operandPaths(found), ...named('reads', values('readFlags'))];
  result = withPaths(result, paths, run, entry.overwrites ?? false);
  // For curl and wget `-` is the output. For `sort -o` it is a file.
  const outputs = values('writeFlags').filter((name) => name !== '-' || !entry.network);
  result = withPaths(result, named('writes', outputs), run, true);

  const doubt = doubtAbout(found);
  // An unlisted flag may name a file, or follow links.
  if (doubt) return { ...atLeast(result, 'unknown', doubt), pathsComplete: false };
  const concern = risk === 'reads' ? entry.concern?.(run) : undefined;
  return concern
    ? { ...atLeast({ ...result, summary: concern.summary }, concern.risk, concern.summary), asks: true }
    : result;
}
