import fc from 'fast-check';
import assert from 'node:assert/strict';
import { LineFramer } from '../../src/mcp/framing';
import { eventMeter } from '../../src/helpers/remote/bounded-body';
import { cook, recipes } from './recipes';

const MiB = 1024 * 1024;
const chunkings = fc
  .array(fc.constantFrom(1, 2, 7, 511, 513, 65_536), { maxLength: 4 })
  .map((sizes) => [...sizes, 300]);

function* chunksOf(bytes, sizes) {
  for (let at = 0, turn = 0; at < bytes.length; turn++)
    yield bytes.subarray(at, (at += sizes[turn % sizes.length]));
}

const JSON_PIECES = [
  '\n',
  '\r\n',
  '\r',
  ' ',
  '{',
  '}',
  '"',
  '\\',
  '\\"',
  ',',
  '1',
  'x',
  'é',
  '"id":7',
  ',"id":"a"',
  '"method":"m",',
];

export const framing = {
  runs: 300,
  inputs: fc.record({
    recipe: recipes(JSON_PIECES, 20_000),
    sizes: chunkings,
    max: fc.constantFrom(1, 100, 10_000),
  }),
  // A line that is twice the cap on memory, and one at the default limit that comes in small pieces.
  examples: [
    { lineBytes: 1024 * MiB, chunkBytes: MiB, max: 64 * MiB },
    { lineBytes: 64 * MiB, chunkBytes: 512, max: 64 * MiB },
  ],
  check({ recipe, sizes, max, lineBytes, chunkBytes }) {
    const seen = [];
    const framer = new LineFramer({
      maxBytes: () => max,
      onLine: (line) => seen.push(recipe ? String(line) : line.length),
      onOversize: ({ bytes }) => seen.push(recipe ? bytes : -bytes),
    });
    if (!recipe) {
      for (let at = 0; at < lineBytes; at += chunkBytes)
        framer.write(Buffer.allocUnsafe(chunkBytes).fill('x'));
      framer.write(Buffer.from('\nok\n'));
      return assert.deepEqual(seen, [lineBytes > max ? -lineBytes : lineBytes, 2]);
    }
    const bytes = Buffer.from(`${cook(recipe)}\n`);
    for (const chunk of chunksOf(bytes, sizes)) framer.write(chunk);
    const lines = bytes.toString().split('\n');
    const expected = lines.map((line) =>
      Buffer.byteLength(line) > max ? Buffer.byteLength(line) : line.replace(/\r$/, ''),
    );
    assert.deepEqual(seen, expected.filter(Boolean));
  },
};

export const eventStream = {
  runs: 300,
  inputs: fc.record({
    recipe: recipes(['\n', '\r\n', '\r', '\n\n', 'data: x', 'data: x\n', 'data: é\r\n\r\n', ':'], 5000),
    sizes: chunkings,
  }),
  check({ recipe, sizes }) {
    const bytes = Buffer.from(cook(recipe));
    const events = bytes.toString('latin1').replace(/\r\n?/g, '\n').split('\n\n');
    const largest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), 0);
    assert.equal(
      largest([...chunksOf(bytes, sizes)].map(eventMeter())),
      largest(events.map((event) => event.replaceAll('\n', '').length)),
    );
  },
};
