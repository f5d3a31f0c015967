import { isUtf8 } from 'node:buffer';
import fc from 'fast-check';
import { afterAll, expect, it } from 'vitest';
import { FileError } from '../../../src/tools/files/file-error';
import { parseAddress } from '../../../src/tools/files/ssh/address';
import { followLine, hunksBetween } from '../../../src/tools/files/text/hunks';
import { describeRef, lineId, parseLineRef } from '../../../src/tools/files/text/line-id';
import { Lines, numbersOf } from '../../../src/tools/files/text/lines';
import { replaceText } from '../../../src/tools/files/text/replace-text';
import { fileTools, idsIn, insert, replace } from './harness';

const bench = fileTools();
afterAll(() => bench.close());

// The model works on Latin-1 strings, where one character is one byte.
const BOM = '\xef\xbb\xbf';
const bytes = (text) => Buffer.from(text, 'latin1');
const asBytes = (text) => Buffer.from(text).toString('latin1');

const anyFile = fc.record({
  bom: fc.constantFrom('', BOM),
  lines: fc.array(
    fc.record({
      text: fc.constantFrom('', '}', 'a', 'b b', '\xe9\xff', asBytes('é☃'), 'x\ry'),
      ending: fc.constantFrom('\n', '\r\n'),
    }),
    { maxLength: 10 },
  ),
  terminated: fc.boolean(),
});

/** A file cannot end in an empty line that has no ending, so such a line keeps its own. */
function render({ bom, lines, terminated }) {
  const last = lines.at(-1);
  const whole = bom + lines.map(({ text, ending }) => text + ending).join('');
  return terminated || !last?.text ? whole : whole.slice(0, -last.ending.length);
}

/** The file after a batch, by the documented rules, one original line at a time. */
function model(file, operations) {
  const terminated = file.terminated || !file.lines.at(-1)?.text;
  const old = file.lines.map((line, index) =>
    terminated || index < file.lines.length - 1
      ? line
      : { ...line, ending: file.lines[index - 1]?.ending ?? '\n' },
  );
  const endingOf = (number) => old[Math.max(0, number - 1)]?.ending ?? '\n';
  const lines = [];
  for (let number = 0; number <= old.length; number++) {
    const covering = operations.find(({ first, last }) => first <= number && number <= last);
    if (number > 0 && !covering) lines.push(old[number - 1]);
    if (covering?.first === number) {
      covering.content.forEach((text, index, all) => {
        const like = index === all.length - 1 ? covering.last : Math.min(number + index, covering.last);
        lines.push({ text: asBytes(text), ending: endingOf(like) });
      });
    }
    for (const { content } of operations.filter(({ after }) => after === number)) {
      lines.push(...content.map((text) => ({ text: asBytes(text), ending: endingOf(number) })));
    }
  }
  return render({ bom: file.bom, lines, terminated });
}

function overlap(operations) {
  const ranges = operations.filter(({ first }) => first);
  return ranges.some((range) =>
    operations.some((other) =>
      other.first
        ? other !== range && other.first <= range.last && range.first <= other.last
        : range.first <= other.after && other.after < range.last,
    ),
  );
}

const anyBatch = anyFile.chain((file) => {
  const count = file.lines.length;
  const text = fc.constantFrom('', '}', 'new', 'ü $&');
  const inserts = fc.record({
    after: fc.nat(count),
    content: fc.array(text, { minLength: 1, maxLength: 3 }),
  });
  const replaces = fc
    .record({
      first: fc.integer({ min: 1, max: count || 1 }),
      more: fc.nat(2),
      content: fc.array(text, { maxLength: 3 }),
    })
    .map(({ first, more, content }) => ({ first, last: Math.min(count, first + more), content }));
  const operation = count > 0 ? fc.oneof(inserts, replaces) : inserts;
  return fc.tuple(fc.constant(file), fc.array(operation, { minLength: 1, maxLength: 4 }));
});

it('edits a file as a simple model does, byte for byte, with true ids, and undoes it', async () => {
  await fc.assert(
    fc.asyncProperty(anyBatch, async ([file, operations]) => {
      const original = render(file);
      const { ids, batch, edit, read } = bench.project({ f: bytes(original) });
      const id = [0, ...(await ids('f')).slice(1)];
      const sent = operations.map(({ after, first, last, content }) => {
        const text = content.map((line) => `${line}\n`).join('');
        return first ? replace(id[first], text, id[last]) : insert(id[after], text);
      });
      const { ok, text } = await batch('f', ...sent);
      const wouldMix = original.includes('\xff') && sent.some(({ content }) => content.includes('ü'));
      const expected = overlap(operations) || wouldMix ? original : model(file, operations);
      expect([read('f', 'latin1'), ok]).toEqual([expected, expected !== original]);
      if (!ok) return;
      const now = await ids('f');
      idsIn(text).forEach((shown, line) => expect(shown).toBe(now[line]));
      await edit('undo_edit', 'f');
      expect(read('f', 'latin1')).toBe(original);
    }),
    { numRuns: 80 },
  );
});

it('replaces text as a regular expression that takes either line ending does', async () => {
  const oldText = fc.constantFrom('a', '}\n', '\n}', 'b\na', '\n\n', 'é☃\r\n');
  await fc.assert(
    fc.asyncProperty(anyFile, oldText, async (file, old) => {
      const original = render(file);
      const pattern = new RegExp(asBytes(old).replace(/\r?\n/g, '\\r?\\n'), 'g');
      const run = (newText) =>
        replaceText('f', new Lines(bytes(original)), { oldText: old, newText, all: true });
      if (!original.match(pattern)) return void (await expect(run('')).rejects.toThrow('was not found'));
      // In a file that is not UTF-8, a match after a high byte may lie inside a character.
      const maySplit = [...original.matchAll(pattern)].some(
        ({ index, 0: [first] }) => original.charCodeAt(index - 1) > 0x80 && /[ab}]/.test(first),
      );
      if (maySplit && !isUtf8(bytes(original)))
        return void (await expect(run('')).rejects.toThrow('two-byte character'));
      expect((await run('ü')).toString('latin1')).toBe(original.replace(pattern, asBytes('ü')));
      expect((await run(old)).toString('latin1')).toBe(original);
    }),
    { numRuns: 2000 },
  );
});

it('follows every line that an edit keeps to where it now is', () => {
  fc.assert(
    fc.property(anyFile, anyFile, (one, other) => {
      const [before, after] = [one, other].map((file) => new Lines(bytes(render(file))));
      const hunks = hunksBetween(before, after);
      const rebuilt = [];
      for (const line of numbersOf({ first: 1, last: before.count }))
        rebuilt[followLine(line, hunks) ?? 0] = before.text(line);
      for (const line of hunks.flatMap(({ added }) => numbersOf(added))) rebuilt[line] = after.text(line);
      expect(rebuilt.slice(1)).toEqual(
        numbersOf({ first: 1, last: after.count }).map((line) => after.text(line)),
      );
    }),
    { numRuns: 1000 },
  );
});

const scraps = (...pieces) =>
  fc.array(fc.oneof(fc.constantFrom(...pieces), fc.string({ maxLength: 1 }))).map((all) => all.join(''));

it('reads back every id that it prints, and makes up none', () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 1 }),
      fc.integer(),
      scraps('12', ':', 'a3f0', '|', '-', '0'),
      (line, hash, junk) => {
        expect(describeRef(parseLineRef(`${lineId(line, hash)}|${junk}`))).toBe(lineId(line, hash));
        const ref = parseLineRef(junk);
        if (ref) expect(junk.trim().toLowerCase().split('|')[0]).toBe(describeRef(ref));
      },
    ),
    { numRuns: 3000 },
  );
});

it('lets no host or user through that could be an option or shell syntax', () => {
  fc.assert(
    fc.property(
      scraps('-', 'oProxyCommand=', 'box', 'box', '@', ':', '22', '[', ']', '$(', '%h', '\n', '/'),
      (rest) => {
        try {
          const { host, path } = parseAddress(`ssh://${rest}`);
          expect(`${host.user ?? 'user'} ${host.name} ${path[0]}`).toMatch(/^\w[\w.@-]* [\w:.][\w.:-]* \/$/);
        } catch (error) {
          expect(error).toBeInstanceOf(FileError);
        }
      },
    ),
    { numRuns: 3000 },
  );
});
