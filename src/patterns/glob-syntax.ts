import { RE2JS } from 're2js';

const MAX_NESTING = 32;
const MAX_RANGE_VALUES = 100;
const ANY_NAME = '[^/]*';
const EXTGLOB_REPEATS: Record<string, string> = { '@': '', '?': '?', '+': '+', '*': '*' };
const CLOSERS: Record<string, string> = { '{': '}', '(': ')' };
const POSIX_CLASS =
  /^\[:(alnum|alpha|ascii|blank|cntrl|digit|graph|lower|print|punct|space|upper|word|xdigit):]$/;
const BRACKETS = /^\[([!^]?)(\]?(?:\[:[a-z]{1,6}:\]|\\.|[^\]\\])*)\]/su;

/** A glob that is too large to compile. */
export class GlobError extends Error {}

export interface GlobSyntax {
  /** Reads `@(a|b)`, `?(…)`, `+(…)`, `*(…)` and `!(…)` as bash does. */
  readonly extglob?: boolean;
}

/**
 * Translates a glob to RE2 expressions. RE2 has no lookahead, so `!(a)` becomes a `*` in `wanted`, and
 * an expression in `unwanted` that has `a` in its place.
 */
export function translateGlob(glob: string, syntax: GlobSyntax): { wanted: string; unwanted: string[] } {
  const first = new Translation(glob, syntax, -1);
  const wanted = first.sequence(0, glob.length, 0);
  if (first.negations > MAX_NESTING) throw new GlobError(`has more than ${MAX_NESTING} !(…) groups`);
  const unwanted = Array.from({ length: first.negations }, (_, index) =>
    new Translation(glob, syntax, index).sequence(0, glob.length, 0),
  );
  return { wanted, unwanted };
}

type Piece = readonly [expression: string, end: number];

class Translation {
  negations = 0;

  constructor(
    private readonly glob: string,
    private readonly syntax: GlobSyntax,
    /** Which `!(…)`, counted from the left, is to be written as its contents. */
    private readonly openedNegation: number,
  ) {}

  sequence(start: number, end: number, depth: number): string {
    if (depth > MAX_NESTING) throw new GlobError(`is nested more than ${MAX_NESTING} deep`);
    let expression = '';
    for (let at = start; at < end;) {
      const rest = this.glob.slice(at, end);
      const startsName = at === 0 || (at === start ? /[/{,]/ : /\//).test(this.glob.charAt(at - 1));
      const [piece, next] =
        this.extglob(at, end, depth) ??
        stars(rest, at, startsName) ??
        this.repeated(this.group(at, end, depth) ?? brackets(rest, at), end) ??
        character(rest, at);
      expression += piece;
      at = next;
    }
    return expression;
  }

  private extglob(at: number, end: number, depth: number): Piece | undefined {
    const sign = this.glob.charAt(at);
    if (!this.syntax.extglob || !'@?+*!'.includes(sign) || this.glob[at + 1] !== '(') return undefined;
    const bounds = this.split(at + 1, end);
    if (!bounds) return undefined;
    const closed = sign === '!' && this.negations++ !== this.openedNegation;
    const choices = this.choices(bounds, depth);
    return [closed ? ANY_NAME : `(?:${choices})${EXTGLOB_REPEATS[sign] ?? ''}`, (bounds.at(-1) ?? end) + 1];
  }

  /** `{a,b}`, `{1..9}` or `(a|b)`. Parentheses also match themselves, as in the folder `app/(auth)`. */
  private group(at: number, end: number, depth: number): Piece | undefined {
    const bounds = this.split(at, end);
    if (!bounds) return undefined;
    const next = (bounds.at(-1) ?? end) + 1;
    const text = this.glob.slice(at, next);
    if (text.startsWith('(')) return [`(?:${this.choices(bounds, depth)}|${RE2JS.quote(text)})`, next];
    const choices = bounds.length > 2 ? this.choices(bounds, depth) : range(text);
    return choices === undefined ? undefined : [`(?:${choices})`, next];
  }

  /** A `+` after a group or a class repeats it, as in `[0-9]+.log`. */
  private repeated(piece: Piece | undefined, end: number): Piece | undefined {
    if (!piece) return undefined;
    const [expression, next] = piece;
    const repeats = next < end && this.glob[next] === '+' && this.glob[next + 1] !== '(';
    return repeats ? [`${expression}+`, next + 1] : piece;
  }

  private choices(bounds: readonly number[], depth: number): string {
    return bounds
      .slice(1)
      .map((stop, index) => this.sequence((bounds[index] ?? 0) + 1, stop, depth + 1))
      .join('|');
  }

  /** The positions of a group's opener, separators and closer. Undefined if no group opens and closes here. */
  private split(start: number, end: number): number[] | undefined {
    const opener = this.glob.charAt(start);
    if (!CLOSERS[opener]) return undefined;
    const bounds = [start];
    for (let at = start + 1, depth = 1; at < end; at++) {
      const char = this.glob[at];
      if (char === '\\') at++;
      else if (char === opener) depth++;
      else if (char === CLOSERS[opener] && --depth === 0) return [...bounds, at];
      else if (depth === 1 && char === (opener === '{' ? ',' : '|')) bounds.push(at);
    }
    return undefined;
  }
}

function stars(rest: string, at: number, startsName: boolean): Piece | undefined {
  if (/^(\/\*\*+)+$/.test(rest)) return ['(?:/.*)?', at + rest.length];
  const [run] = /^\*+/.exec(rest) ?? [];
  if (!run) return undefined;
  const after = rest.charAt(run.length);
  if (run.length > 1 && startsName) {
    if (after === '/') return ['(?:.*/)?', at + run.length + 1];
    if (after === '' || (at === 0 && after === '.')) return ['.*', at + run.length];
  }
  return [ANY_NAME, at + run.length];
}

/** A class also matches its own text, as in the folder `app/[id]`. */
function brackets(rest: string, at: number): Piece | undefined {
  const [text, negated, body] = BRACKETS.exec(rest) ?? [];
  if (!text || !body) return undefined;
  const members = [...body.matchAll(/\[:[a-z]{1,6}:\]|\\?(.)(?:-\\?(.))?/gsu)].map(([whole, from, to]) => {
    if (from === undefined) return POSIX_CLASS.test(whole) ? whole : '';
    const [low = 0, high = 0] = [from, to ?? from].map((char) => char.codePointAt(0));
    return low > high ? '' : `\\x{${low.toString(16)}}-\\x{${high.toString(16)}}`;
  });
  const set = members.includes('') ? '' : `[${negated ? '^/' : ''}${members.join('')}]|`;
  return [`(?:${set}${RE2JS.quote(text)})`, at + text.length];
}

function range(text: string): string | undefined {
  const [, first, last] = /^\{([a-z])\.\.([a-z])}$/i.exec(text) ?? [];
  if (first && last) return `[${[first, last].sort().join('-')}]`;
  const [, from, to] = /^\{(\d{1,9})\.\.(\d{1,9})}$/.exec(text) ?? [];
  if (!from || !to) return undefined;
  const length = Math.abs(Number(to) - Number(from)) + 1;
  if (length > MAX_RANGE_VALUES) throw new GlobError(`has a range of more than ${MAX_RANGE_VALUES} numbers`);
  const width = /^0\d/.test(from) || /^0\d/.test(to) ? Math.max(from.length, to.length) : 0;
  const lowest = Math.min(Number(from), Number(to));
  return Array.from({ length }, (_, step) => String(lowest + step).padStart(width, '0')).join('|');
}

function character(rest: string, at: number): Piece {
  if (rest.startsWith('?')) return ['[^/]', at + 1];
  const [text = '', char = ''] = /^\\?(.)/su.exec(rest) ?? [];
  return [RE2JS.quote(char), at + text.length];
}
