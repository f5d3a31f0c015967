import fc from 'fast-check';
import { join, sep } from 'node:path';
import { expect, test } from 'vitest';
import { cardLines, choiceLines } from '../../src/editor/approvals/card-lines';
import { QueuePlaces } from '../../src/editor/approvals/queue-places';
import { fieldsOf } from '../../src/editor/helpers/form-fields';
import { elapsed } from '../../src/editor/jobs/elapsed';
import { plainLabel, plainLine, plainMessage } from '../../src/editor/plain-text';

const pieces = ['$(', 'zap', ')', '[', ']', '(', 'command:x', '\\', '\n', '\u202e', '😀', ' '];
const markup = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 300, size: 'max' });

test('no text keeps a link, an unescaped icon or a hidden character', () => {
  fc.assert(
    fc.property(markup, (text) => {
      expect(plainMessage(text)).not.toMatch(/\]\(|[\n\u202e]/);
      expect(plainLabel(text)).not.toMatch(/(?<!\\)\$\(zap\)|[\n\u202e]/);
    }),
  );
});

test('a line is cut only past its length, and never inside a character', () => {
  expect(plainLine('😀😀😀', 3)).toBe('😀😀😀');
  expect(plainLine('😀😀😀😀', 3)).toBe('😀😀…');
});

test("a card's rows are the start of the target, and count exactly what they leave out", () => {
  fc.assert(
    fc.property(
      fc.string({ unit: fc.constantFrom('word', ' ', '😀'), maxLength: 200, size: 'max' }),
      (target) => {
        const lines = cardLines({ target, risk: '' }, []);
        const cut = lines.find(({ icon }) => icon === 'warning');
        const shown = lines
          .filter((line) => line !== cut)
          .map(({ text }) => text)
          .join('');
        expect(target.startsWith(shown)).toBe(true);
        expect(parseInt(cut?.text ?? '0')).toBe(target.length - shown.length);
      },
    ),
  );
});

test('what a choice grants is shown whole, in rows that fit', () => {
  const details = fc.string({ unit: fc.constantFrom('npm', ' ', 'https://a/'), minLength: 1, size: 'large' });
  fc.assert(
    fc.property(details, (detail) => {
      const lines = choiceLines({ label: 'Always allow in this workspace', detail }, 'pass');
      expect(lines.map(({ note }) => note).join('')).toBe(detail);
      expect(lines.filter(({ text, note = '' }) => text.length + note.length > 72)).toEqual([]);
    }),
    { seed: 1 },
  );
});

test('a question that moves up the queue must settle again, and one that stays need not', () => {
  const paths = new QueuePlaces();
  paths.update(['a', 'b', 'c'], 0);
  paths.update(['a', 'c'], 1000);
  expect(['a', 'b', 'c'].map((id) => paths.hasSettled(id, 1499, 500))).toEqual([true, false, false]);
  expect(paths.hasSettled('c', 1500, 500)).toBe(true);
});

test('elapsed time reads as a stopwatch', () => {
  expect([-1, 7900, 750_000, 3_723_000].map(elapsed)).toEqual(['0:00', '0:07', '12:30', '1:02:03']);
});

test("a helper's form becomes fields that keep to its bounds", () => {
  const [mail, count, colours, other] = fieldsOf({
    properties: {
      mail: { type: 'string', format: 'email', pattern: '^(a+)+$' },
      count: { type: 'integer', minimum: 1, maximum: 3 },
      colours: { type: 'array', maxItems: 1, items: { anyOf: [{ const: 'r', title: 'Red' }] } },
      other: { type: 'string', format: 'emoji' },
    },
  });
  const takes = (field, ...values) => values.map((value) => field.faultOf(value) === undefined);
  expect(takes(mail, 'me@example.com', 'me')).toEqual([true, false]);
  expect(takes(other, 'any text')).toEqual([true]);
  expect(takes(count, 3, 4, 1.5, NaN)).toEqual([true, false, false, false]);
  expect(takes(colours, ['r'], ['r', 'g'])).toEqual([true, false]);
  expect(colours).toMatchObject({ kind: 'many', options: [{ label: 'Red', value: 'r' }] });
  expect(() => fieldsOf({ properties: { nested: { type: 'object' } } })).toThrow();
});

test.each([
  [['shop'], 'shop', 'shop', 'The workspace folder'],
  [['shop'], 'shop/api', join('shop', 'api'), 'In the workspace'],
  [['shop'], 'shopping', join(sep, 'code', 'shopping'), undefined],
  [['shop', 'old/shop'], 'shop', join(sep, 'code', 'shop'), undefined],
])('in the workspace %j, a card names the folder %s as %s', (roots, folder, text, note) => {
  const place = (name) => join(sep, 'code', name);
  const card = { target: 'ls', risk: '', folder: place(folder) };
  const [, line] = cardLines(card, roots.map(place));
  expect(line).toEqual({ icon: 'folder', text, note });
});
