import fc from 'fast-check';
import { expect, test } from 'vitest';
import { editToml, parseToml } from '../../../src/agents/import/toml';

const LAYOUTS = [
  '[s.a]\nx = 1\n',
  '[ s . "a" ] # head\n  x = 1\n  on = true # why\n[s.a.env]\nK = "v"',
  '[s]\na = { x = 1, env = { K = "#" } } # inline\n',
  's.a.x = 1\n',
  "[s]\na.x = 1\nb.x = '''\n[s.a]\non = 1\n'''\n",
  '[s.a]\nx = 1\nlist = [\n  [1], # one\n]\n\n[[many]]\ny = 2\n',
];

test('a switch is set in any layout, and no comment is lost', () => {
  const comments = (text) => text.match(/ # \w+/g);
  fc.assert(
    fc.property(
      fc.constantFrom(...LAYOUTS),
      fc.constantFrom('\n', '\r\n'),
      fc.constantFrom('', '\uFEFF'),
      (layout, eol, bom) => {
        const text = bom + layout.replaceAll('\n', eol);
        const expected = parseToml('f', text).value;
        expected.s.a.on = false;
        expected.s.new = { env: { T: 't' } };
        const edited = editToml(editToml(text, ['s', 'a', 'on'], false), ['s', 'new'], expected.s.new);
        expect(parseToml('f', edited).value).toEqual(expected);
        expect(comments(edited)).toEqual(comments(text));
        expect(edited.startsWith(bom) && !/[\r\n]/.test(edited.replaceAll(eol, ''))).toBe(true);
      },
    ),
  );
});

test('removing what was added gives the same bytes', () => {
  const text = '# top\n[s.a]\nx = 1 # one\n\n# other\n[t]\ny = 2\n';
  const added = editToml(editToml(text, ['s', 'a', 'on'], false), ['s', 'new'], { x: 1, env: { T: 't' } });
  expect(editToml(editToml(added, ['s', 'new'], undefined), ['s', 'a', 'on'], undefined)).toBe(text);
});
