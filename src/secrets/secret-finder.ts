import { SHORTEST_SECRET, spellingsOf } from './spellings';
import type { Span } from './token-shapes';
import { CONTEXT_CHARACTERS, isUsedAsCredential, isWeak } from './weak-secrets';

/** The most characters of a string that the skip table knows. */
const LONGEST_WINDOW = 32;
/** The shortest string of a set limits its window, so those below this length get a set of their own. */
const SHORT = 12;

const pairAt = (text: string, last: number) =>
  ((text.charCodeAt(last - 1) << 7) ^ text.charCodeAt(last)) & 0x7fff;

/**
 * Finds many strings in one pass, at a cost that hardly depends on how many there are (Wu and Manber, "A fast
 * algorithm for multi-pattern searching", 1994). The last two characters of a window say how far it can move.
 */
class StringSet {
  private readonly window: number;
  private readonly skips: Uint8Array;
  private readonly byLastPair = new Map<number, string[]>();

  constructor(strings: string[]) {
    this.window = Math.min(LONGEST_WINDOW, ...strings.map(({ length }) => length));
    this.skips = new Uint8Array(0x8000).fill(this.window - 1);
    for (const string of strings) {
      for (let last = 1; last < this.window; last++) {
        const pair = pairAt(string, last);
        this.skips[pair] = Math.min(this.skips[pair] ?? 0, this.window - 1 - last);
      }
      const pair = pairAt(string, this.window - 1);
      this.byLastPair.set(pair, [...(this.byLastPair.get(pair) ?? []), string]);
    }
  }

  forEachMatch(text: string, from: number, onMatch: (start: number, match: string) => void): void {
    const { window, skips } = this;
    for (let last = from + window - 1; last < text.length;) {
      const pair = pairAt(text, last);
      const skip = skips[pair];
      if (!skip) {
        const start = last - window + 1;
        for (const string of this.byLastPair.get(pair) ?? [])
          if (text.startsWith(string, start)) onMatch(start, string);
      }
      last += skip || 1;
    }
  }
}

/** Finds known secrets in text, in all their spellings. A weak one counts only where it is used as a credential. */
export class SecretFinder {
  readonly strong: readonly string[];
  readonly weak: ReadonlySet<string>;
  /** How much text on each side of a place decides whether a secret covers it. 0 if no secret is known. */
  readonly margin: number;
  private readonly sets: StringSet[];

  /** With `latin1`, it searches UTF-8 bytes that were read as one character each, so that offsets count bytes. */
  constructor(
    readonly secrets: readonly string[],
    encoding: 'text' | 'latin1' = 'text',
  ) {
    const spellings = [...new Set(secrets.flatMap(spellingsOf))]
      .filter(({ length }) => length >= SHORTEST_SECRET)
      .map((spelling) => (encoding === 'text' ? spelling : Buffer.from(spelling).toString('latin1')));
    this.strong = spellings.filter((spelling) => !isWeak(spelling));
    this.weak = new Set(spellings.filter(isWeak));
    this.margin = spellings.reduce((most, { length }) => Math.max(most, length + CONTEXT_CHARACTERS), 0);
    const short = spellings.filter(({ length }) => length < SHORT);
    const long = spellings.filter(({ length }) => length >= SHORT);
    this.sets = [short, long].filter((set) => set.length > 0).map((set) => new StringSet(set));
  }

  /** The secrets that start at `from` or later. They are in no order, and may overlap. */
  find(text: string, from = 0): Span[] {
    const spans: Span[] = [];
    for (const set of this.sets) {
      set.forEachMatch(text, from, (start, match) => {
        const end = start + match.length;
        if (!this.weak.has(match) || isUsedAsCredential(text, start, end)) spans.push([start, end]);
      });
    }
    return spans;
  }
}

/** Gives a finder for the secrets known now. It is rebuilt only when `secrets` returns another array. */
export function currentFinder(
  secrets: () => readonly string[],
  encoding?: 'text' | 'latin1',
): () => SecretFinder {
  let finder: SecretFinder | undefined;
  return () => {
    const known = secrets();
    return finder?.secrets === known ? finder : (finder = new SecretFinder(known, encoding));
  };
}
