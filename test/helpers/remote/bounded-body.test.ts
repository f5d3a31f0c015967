import { expect, test } from 'vitest';
import { bounded } from '../../../src/helpers/remote/bounded-body';

async function passes(type, chunks, limit) {
  const body = ReadableStream.from(chunks.map((chunk) => Buffer.from(chunk)));
  const faults = [];
  const response = new Response(body, { headers: { 'content-type': type } });
  const text = await bounded(response, limit, (fault) => faults.push(fault.reply.cause))
    .text()
    .catch(() => undefined);
  expect([text, faults]).toEqual(text === undefined ? [undefined, ['too_large']] : [chunks.join(''), []]);
  return text !== undefined;
}

test('a body at the limit passes, and one a byte longer does not', async () => {
  const json = (limit) => passes('application/json', ['{"a":', '\n\n', '1}'], limit);
  expect([await json(9), await json(8)]).toEqual([true, false]);
});

test.each(['\n', '\r\n', '\r'])(
  'each event of a stream has the limit to itself, when lines end in %j and however they arrive',
  async (ending) => {
    const stream = `id: 1${ending}data: 123${ending}${ending}`.repeat(3);
    for (const chunks of [[stream], [...stream]]) {
      const events = (limit) => passes('text/event-stream', chunks, limit);
      expect([await events(14), await events(13)]).toEqual([true, false]);
    }
  },
);
