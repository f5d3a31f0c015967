import fc from 'fast-check';
import assert from 'node:assert/strict';
import { resolveRange } from '../../src/tools/files/edit/ranges';
import { refusePastedIds } from '../../src/tools/files/edit/change';
import { FileError } from '../../src/tools/files/file-error';
import { SeenLines } from '../../src/tools/files/seen-lines';
import { describeRef, hasIdPrefixes, parseLineRef } from '../../src/tools/files/text/line-id';
import { Lines } from '../../src/tools/files/text/lines';
import { cook, recipes } from './recipes';

const files = recipes(['\n', '\r\n', '\r', '}\n', 'a\n}\n', 'b', '\uFEFF'], 2000);

function unlessRefused(attempt) {
  try {
    return attempt();
  } catch (error) {
    if (!(error instanceof FileError)) throw error;
  }
}

export const lineIds = {
  runs: 200,
  inputs: fc.record({
    given: recipes(
      ['1', '0', '-', ':', 'a3f0', 'A3F0', '1:a3f0', '12:0000|\n', '|', ' ', '\n', 'e9'],
      100_000,
    ),
    viewed: files,
    inserted: fc.option(files),
    paths: fc.tuple(fc.nat(), fc.nat(), fc.nat()),
  }),
  check({ given, viewed, inserted, paths }) {
    const text = cook(given);
    const ref = parseLineRef(text);
    if (ref) assert.equal(describeRef(ref), text.trim().toLowerCase().split('|', 1)[0]);
    if (ref) assert.ok(Number.isSafeInteger(ref.line));
    hasIdPrefixes(text);

    // Whatever was put into the file after the view, ids aim at the very text that was viewed, or at nothing.
    const before = new Lines(Buffer.from(`${cook(viewed)}\n`));
    const sight = new SeenLines();
    for (let line = 1; line <= before.count; line++) sight.record(line, before.hash(line));
    const [one, other, at] = paths.map((place) => 1 + (place % before.count));
    const [first, last] = [Math.min(one, other), Math.max(one, other)];
    const parts = [
      before.bytes.subarray(0, before.start(at)),
      Buffer.from(cook(inserted ?? [])),
      before.bytes.subarray(before.start(at)),
    ];
    const field = { address: 'f', lines: new Lines(Buffer.concat(parts)), seen: sight };
    const span = unlessRefused(() =>
      resolveRange(field, parseLineRef(before.id(first)), parseLineRef(before.id(last))),
    );
    if (!inserted) assert.deepEqual(span, { first, last });
    for (let line = first; span && line <= last; line++)
      assert.ok(field.lines.text(line).equals(before.text(line)));

    if (ref?.tag) unlessRefused(() => resolveRange(field, ref, ref));
    unlessRefused(() => refusePastedIds(field, 'content', text));
  },
};
