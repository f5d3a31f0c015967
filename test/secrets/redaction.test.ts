import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { MASK, Redactor } from '../../src/secrets/redaction';

const SECRET = 'p@ss "word"/ünï-42';
const SECRETS = [SECRET, 'hunter2hunter', 'line one\nline two', 'abc'];
const redactor = new Redactor(() => SECRETS);

// Built from parts, so that no secret scanner takes this file for a leak.
const filler = (length) => 'A1B2C3D4E5'.repeat(10).slice(0, length);
const pemLine = (word) => `-----${word} RSA PRIVATE KEY-----`;
const TOKENS = [
  `ghp_${filler(36)}`,
  `github_pat_${filler(60)}`,
  `glpat-${filler(20)}`,
  `xoxb-${filler(12)}-${filler(24)}`,
  `sk-ant-api03-${filler(80)}`,
  `sk_live_${filler(24)}`,
  `npm_${filler(36)}`,
  `AKIA${filler(16)}`,
  `AIza${filler(35)}`,
  `eyJ${filler(20)}.eyJ${filler(30)}.${filler(43)}`,
  [pemLine('BEGIN'), filler(64), filler(64), pemLine('END')].join('\n'),
];

describe('text', () => {
  test.each([...TOKENS, SECRET, JSON.stringify(SECRET).slice(1, -1), encodeURIComponent(SECRET)])(
    'masks %j',
    (secret) => {
      expect(redactor.text(`key=${secret} (used)`)).toBe(`key=${MASK} (used)`);
    },
  );

  test('keeps the context of a bearer token and of a password in a URL', () => {
    expect(redactor.text(`Authorization: Bearer ${filler(30)}`)).toBe(`Authorization: Bearer ${MASK}`);
    expect(redactor.text('postgres://ann:s3cret@db/x')).toBe(`postgres://${MASK}@db/x`);
  });

  test.each([
    'task-runner-with-a-long-descriptive-name',
    'http://localhost:80/a@b',
    'abc',
    'npm_config_cache',
  ])('leaves %j alone', (text) => expect(redactor.text(text)).toBe(text));

  test('masks secrets that overlap, whole', () => {
    expect(new Redactor(() => ['abc123', '123ghi']).text('<abc123ghi>')).toBe(`<${MASK}>`);
  });

  test('masks what a cut leaves of a known secret', () => {
    expect(redactor.fragment('r2hunter and hunter2hu')).toBe(`${MASK} and ${MASK}`);
    expect(redactor.fragment('plain')).toBe('plain');
  });

  test('follows the known secrets as they change', () => {
    let known = [];
    const live = new Redactor(() => known);
    expect(live.text('later-on')).toBe('later-on');
    known = ['later-on'];
    expect(live.text('later-on')).toBe(MASK);
  });
});

describe('a stream', () => {
  const pieces = [
    ...TOKENS,
    ...SECRETS,
    `Bearer ${filler(20)}`,
    'x://a:b@c',
    'sk-',
    'ta',
    'hunter2',
    ' ',
    '\n',
    '"',
    '-',
  ];

  test('gives what the whole text gives, however it is split', () => {
    const texts = fc.array(fc.oneof(fc.constantFrom(...pieces), fc.string({ maxLength: 4 })), {
      maxLength: 12,
    });
    fc.assert(
      fc.property(texts, fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 }), (parts, sizes) => {
        const text = parts.join('');
        const stream = redactor.stream();
        let shown = '';
        for (let at = 0, n = 0; at < text.length; n++)
          shown += stream.write(text.slice(at, (at += sizes[n % sizes.length])));
        expect(shown + stream.end()).toBe(redactor.text(text));
      }),
      { numRuns: 1000 },
    );
  });

  test('holds back no whole line, and no endless one', () => {
    const stream = redactor.stream();
    expect(stream.write(`${TOKENS.at(-1)}\nready\n`)).toBe(`${MASK}\nready\n`);
    const shown = Array.from({ length: 50 }, () => stream.write('://'.repeat(1000))).join('');
    expect(150_000 - shown.length).toBeLessThan(20_000);
  });
});

describe('JSON', () => {
  const image = { type: 'image', mimeType: 'image/png', data: `hunter2hunter${TOKENS[7]}` };

  test('is masked in keys and values, and never in an image', () => {
    expect(redactor.value({ [SECRET]: [TOKENS[0], 1, null], image })).toEqual({
      [MASK]: [MASK, 1, null],
      image,
    });
  });

  test('for an agent loses only the known secrets, and is not copied without need', () => {
    const clean = { content: [{ type: 'text', text: TOKENS[0] }] };
    expect(redactor.known(clean)).toBe(clean);
    expect(redactor.known({ text: `${SECRET} ${TOKENS[0]}` })).toEqual({ text: `${MASK} ${TOKENS[0]}` });
  });

  test('is whole at the cap, and marked just past it', () => {
    expect(redactor.capped('x'.repeat(1000), 1000)).toEqual({ value: 'x'.repeat(1000), altered: false });
    expect(redactor.capped('x'.repeat(1001), 1000)).toEqual({
      value: expect.stringMatching(/^x{800,}\[cut: kept \d+ of 1001 characters\]$/),
      altered: true,
    });
    expect(redactor.capped({ key: SECRET }, 1000)).toEqual({ value: { key: MASK }, altered: true });
  });

  test('leaks no part of a secret that the cap cuts through, and splits no character', () => {
    for (let lead = 820; lead < 900; lead++) {
      const text = `${' '.repeat(lead)}${TOKENS[0]}${'😀'.repeat(500)}`;
      expect(redactor.capped(text, 1000).value).not.toMatch(/gh|A1|\p{Cs}/u);
    }
  });

  test("keeps a result's shape, and the images that fit", () => {
    const huge = { ...image, data: 'A'.repeat(60_000_000) };
    const result = { content: [image, huge, { type: 'text', text: 'y'.repeat(60_000_000) }], isError: true };
    expect(redactor.capped(result, 4096).value).toEqual({
      content: [
        image,
        { type: 'text', text: '[not kept: 60000000 characters of base64]' },
        { type: 'text', text: expect.stringMatching(/^y+\[cut/) },
      ],
      isError: true,
    });
  });

  test('stays near the cap whatever its shape, and is unchanged unless it says so', () => {
    const deep = JSON.parse('['.repeat(3000) + ']'.repeat(3000));
    const wide = Object.fromEntries(Array.from({ length: 5000 }, (_, n) => [`k${n}`, n]));
    const shapes = fc.oneof(fc.jsonValue(), fc.constantFrom(deep, wide, Array(5000).fill('')));
    fc.assert(
      fc.property(shapes, (json) => {
        const { value, altered } = redactor.capped(json, 500);
        expect(JSON.stringify(value).length).toBeLessThan(1000);
        if (!altered) expect(JSON.stringify(value)).toBe(JSON.stringify(json));
      }),
    );
  });
});
