/** Text to mask, from `start` up to `end`. `context` is where the text that identified it begins, such as `Bearer `. */
export type Span = [start: number, end: number, context?: number];

interface Shape {
  /** Literal text that a token starts with. */
  openings: string[];
  rest: string;
  /** The opening is context, and stays readable. */
  keepsOpening?: true;
}

/** No token is taken to be longer. Bounding every repeat keeps a scan linear and a stream's memory small. */
export const LONGEST_TOKEN = 8192;

/** The one list of token shapes: for masking, and for finding tokens in a config or an environment. */
const SHAPES: Shape[] = [
  { openings: ['ghp_', 'gho_', 'ghu_', 'ghs_', 'ghr_', 'github_pat_'], rest: String.raw`\w{12,255}` },
  { openings: ['glpat-', 'pypi-AgE', 'lin_api_', 'dop_v1_', 'shpat_'], rest: String.raw`[\w-]{12,512}` },
  {
    openings: ['xoxa-', 'xoxb-', 'xoxc-', 'xoxd-', 'xoxe-', 'xoxp-', 'xoxr-', 'xoxs-', 'xapp-'],
    rest: String.raw`[\w-]{10,255}`,
  },
  {
    openings: ['sk_live_', 'sk_test_', 'rk_live_', 'rk_test_', 'pk_live_', 'whsec_'],
    rest: '[A-Za-z0-9]{12,255}',
  },
  { openings: ['sk_'], rest: String.raw`(?<!\wsk_)[A-Za-z0-9]{20,255}` },
  { openings: ['npm_', 'hf_', 'gsk_', 'ntn_'], rest: '[A-Za-z0-9]{30,255}' },
  { openings: ['sk-'], rest: String.raw`(?<![A-Za-z0-9]sk-)[\w-]{20,255}` },
  { openings: ['AKIA', 'ASIA'], rest: '[A-Z0-9]{16}' },
  { openings: ['AIza'], rest: String.raw`[\w-]{35}` },
  { openings: ['ya29.'], rest: String.raw`[\w.-]{12,4096}` },
  // The token of one of Callkeeper's own agent profiles.
  { openings: ['ck_'], rest: '[a-z0-9_-]{1,40}_[0-9a-f]{48}' },
  { openings: ['eyJ'], rest: String.raw`(?<![\w-]eyJ)[\w-]{8,1024}\.[\w-]{8,6000}\.[\w-]{0,1024}` },
  { openings: ['Bearer ', 'bearer '], rest: String.raw`[\w.~+/=-]{16,8000}`, keepsOpening: true },
  { openings: ['://'], rest: String.raw`[^\s:/@"']{0,128}:[^\s/@"']{1,256}(?=@)`, keepsOpening: true },
];

const KEY_OPENING = '-----BEGIN';
const KEY_BODY = String.raw`(?:[\w+/=\s\\:,]|-(?!-)){0,8000}`;
const PRIVATE_KEY = `${KEY_OPENING}[A-Z ]{1,24}PRIVATE KEY(?: BLOCK)?-----${KEY_BODY}(?:-----END[A-Z ]{1,44}-----)?`;
const UNFINISHED_KEY = new RegExp(
  `${KEY_OPENING}[A-Z ]{0,44}(?:-{1,4}|-----${KEY_BODY}(?:-{2,5}[A-Z ]{0,48}-{0,4})?)?$`,
);

const anyOf = (openings: string[]) => openings.join('|').replaceAll('.', '\\.');
const sourceOf = ({ openings, rest, keepsOpening }: Shape) =>
  `(?:${anyOf(openings)})${keepsOpening ? `(${rest})` : rest}`;
const TOKEN = new RegExp([...SHAPES.map(sourceOf), PRIVATE_KEY].join('|'), 'g');
const BARE_SHAPES = SHAPES.filter(({ keepsOpening }) => !keepsOpening);
const STARTS_AS_TOKEN = new RegExp(`^(?:${[...BARE_SHAPES.map(sourceOf), PRIVATE_KEY].join('|')})`);

const WORD_OPENINGS = SHAPES.flatMap(({ openings }) => openings);
const WORD_OPENING = new RegExp(anyOf(WORD_OPENINGS), 'g');
const LONGEST_OPENING = Math.max(...WORD_OPENINGS.map(({ length }) => length));

export const TOKEN_OPENINGS = [...WORD_OPENINGS, KEY_OPENING];

export function hasTokenShape(value: string): boolean {
  return STARTS_AS_TOKEN.test(value) && (value.startsWith(KEY_OPENING) || /^[\w.+/=-]+$/.test(value));
}

export function findTokens(text: string, from: number): Span[] {
  const found: Span[] = [];
  TOKEN.lastIndex = from;
  for (let match; (match = TOKEN.exec(text));) {
    const secret = match.findLast((group) => group !== undefined) ?? '';
    found.push([TOKEN.lastIndex - secret.length, TOKEN.lastIndex, match.index]);
  }
  return found;
}

/** Where a token starts that more text could complete or lengthen. The text's length if there is none. */
export function unfinishedTokenStart(text: string): number {
  const earliest = Math.max(0, text.length - LONGEST_TOKEN);
  const key = text.slice(earliest).search(UNFINISHED_KEY);
  const keyStart = key < 0 ? text.length : earliest + key;

  let word = text.length;
  while (word > earliest && !' \t\r\n"\''.includes(text.charAt(word - 1))) word--;
  WORD_OPENING.lastIndex = Math.max(0, word - LONGEST_OPENING);
  for (let match; (match = WORD_OPENING.exec(text));) {
    if (WORD_OPENING.lastIndex >= word) return Math.min(match.index, keyStart);
  }
  return keyStart;
}
