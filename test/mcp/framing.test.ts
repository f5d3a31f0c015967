import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LineFramer } from '../../src/mcp/framing';

function frame(bytes, sizes, maxBytes) {
  const seen = [];
  const framer = new LineFramer({
    maxBytes: () => maxBytes,
    onLine: (line) => seen.push(line),
    onOversize: (message) => seen.push(message),
  });
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    framer.write(bytes.subarray(at, (at += sizes[turn % sizes.length])));
  }
  return seen;
}

const chunkings = fc.array(fc.integer({ min: 1, max: 700 }), { minLength: 1 });

test('any bytes under any chunking give the lines that splitting gives', () => {
  const byte = fc.oneof(fc.constantFrom(10, 13, 34, 123, 125), fc.nat(255));
  fc.assert(
    fc.property(
      fc.array(byte, { size: 'large' }),
      chunkings,
      fc.integer({ min: 1, max: 30 }),
      (data, sizes, max) => {
        const lines = Buffer.from(data).toString('latin1').split('\n').slice(0, -1);
        const expected = lines.map((line) =>
          line.length > max ? line.length : Buffer.from(line, 'latin1').toString().replace(/\r$/, ''),
        );
        const seen = frame(Buffer.from(data), sizes, max).map((item) => item.bytes ?? item);
        expect(seen).toEqual(expected.filter((line) => line !== ''));
      },
    ),
  );
});

test('a line at the limit passes, and one byte more does not', () => {
  expect(frame(Buffer.from('12345\n123456\nok\n'), [4], 5)).toEqual([
    '12345',
    { bytes: 6, hasMethod: false },
    'ok',
  ]);
});

test("an oversize message's own id is found in any order of members, and never one from its content", () => {
  const bulk = { id: 'decoy', text: `${'x'.repeat(900)}","id":99}`, last: { id: 98 } };
  const id = fc.oneof(fc.nat(), fc.string({ maxLength: 20 }), fc.constant(undefined));
  const order = fc.shuffledSubarray([0, 1, 2, 3], { minLength: 4 });
  fc.assert(
    fc.property(id, fc.boolean(), order, chunkings, (id, hasMethod, order, sizes) => {
      const members = [
        ['jsonrpc', '2.0'],
        ['id', id],
        ['method', hasMethod ? 'a/b' : undefined],
        ['result', bulk],
      ];
      const line = Buffer.from(
        `${JSON.stringify(Object.fromEntries(order.map((index) => members[index])))}\r\n`,
      );
      expect(frame(line, sizes, 100)).toEqual([{ bytes: line.length - 1, id, hasMethod }]);
    }),
  );
});
