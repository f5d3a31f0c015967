export const MAX_BRACE_WORDS = 1024;
const MAX_BRACED_LENGTH = 4096;

/**
 * Brace expansion of a word in which a backslash marks each quoted character. Undefined past the limits,
 * and for the rare forms, such as unbalanced braces and padded sequences.
 */
export function expandBraces(word: string): string[] | undefined {
  const bare = word.replace(/\\./gs, '__');
  const start = bare.indexOf('{');
  if (start < 0 || !bare.includes('}') || !/,|\.\./.test(bare.slice(start))) return [word];
  if (word.length > MAX_BRACED_LENGTH || bare.split('{').length > 32) return undefined;

  const cuts = [start];
  let depth = 0;
  for (let at = start; at < bare.length && (at === start || depth > 0); at++) {
    if (bare[at] === '{') depth++;
    if (bare[at] === '}') depth--;
    if (depth === 0 || (depth === 1 && bare[at] === ',')) cuts.push(at);
  }
  const end = cuts.at(-1) ?? start;
  if (depth > 0 || bare.split('{').length !== bare.split('}').length) return undefined;

  const items = cuts.slice(1).map((cut, index) => word.slice((cuts[index] ?? 0) + 1, cut));
  const choices =
    items.length > 1 ? items.map(expandBraces) : [expandSingle(items[0] ?? '', bare.slice(end))];
  const tails = expandBraces(word.slice(end + 1));
  if (!tails || !choices.every((choice) => choice !== undefined)) return undefined;
  const middles = choices.flat();
  if (middles.length * tails.length > MAX_BRACE_WORDS) return undefined;
  return middles.flatMap((middle) => tails.map((tail) => word.slice(0, start) + middle + tail));
}

/** Braces with no comma hold a sequence, or are plain text, as in `HEAD@{1}`. */
function expandSingle(inside: string, rest: string): string[] | undefined {
  const [, from, to] = /^(0|[1-9]\d{0,8})\.\.(0|[1-9]\d{0,8})$/.exec(inside)?.map(Number) ?? [];
  if (from === undefined || to === undefined) {
    return /\{|\.\./.test(inside) || rest.includes(',') ? undefined : [`{${inside}}`];
  }
  const length = Math.abs(to - from) + 1;
  if (length > MAX_BRACE_WORDS) return undefined;
  return Array.from({ length }, (_, index) => String(from + index * Math.sign(to - from)));
}
