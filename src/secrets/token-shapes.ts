/** A stretch of text to mask: from `start` up to `end`. It was recognised by the text from `context` on. */
export type Stretch = [start: number, end: number, context?: number];

interface Shape {
  /** Literal text, with no character that is special in a regular expression. */
  openings: string[];
  rest: string;
  /** The opening is context, and stays readable. */
  keepsOpening?: true;
}

/** No token is taken to be longer. Bounding every repeat keeps a scan linear and a stream's memory small. */
export const LONGEST_TOKEN = 8192;

const SHAPES: Shape[] = [
  { openings: ['ghp_', 'gho_', 'ghu_', 'ghs_', 'ghr_', 'github_pat_'], rest: String.raw`\w{20,255}` },
  { openings: ['glpat-', 'pypi-AgE', 'lin_api_', 'dop_v1_', 'shpat_'], rest: String.raw`[\w-]{20,512}` },
  { openings: ['xoxa-', 'xoxb-', 'xoxp-', 'xoxr-', 'xoxs-', 'xapp-'], rest: String.raw`[\w-]{10,255}` },
  { openings: ['sk_live_', 'sk_test_', 'rk_live_', 'whsec_'], rest: '[A-Za-z0-9]{16,255}' },
  { openings: ['npm_', 'hf_', 'gsk_', 'ntn_'], rest: '[A-Za-z0-9]{30,255}' },
  { openings: ['sk-'], rest: String.raw`(?<![A-Za-z0-9]sk-)[\w-]{20,255}` },
  { openings: ['AKIA', 'ASIA'], rest: '[A-Z0-9]{16}' },
  { openings: ['AIza'], rest: String.raw`[\w-]{35}` },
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

const sourceOf = ({ openings, rest, keepsOpening }: Shape) =>
  `(?:${openings.join('|')})${keepsOpening ? `(${rest})` : rest}`;
const TOKEN = new RegExp([...SHAPES.map(sourceOf), PRIVATE_KEY].join('|'), 'g');

const WORD_OPENINGS = SHAPES.flatMap(({ openings }) => openings);
const WORD_OPENING = new RegExp(WORD_OPENINGS.join('|'), 'g');
const LONGEST_OPENING = Math.max(...WORD_OPENINGS.map(({ length }) => length));

export const TOKEN_OPENINGS = [...WORD_OPENINGS, KEY_OPENING];

export function findTokens(text: string, from: number): Stretch[] {
  const found: Stretch[] = [];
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
