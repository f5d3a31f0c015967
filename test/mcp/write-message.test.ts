import fc from 'fast-check';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { parseJson } from '../../src/json/parse';
import { writeMessage } from '../../src/mcp/write-message';
import { jsonText } from '../fixtures/json-text';

test('a message with a long list is written exactly as it was read', async () => {
  const holds = async (item, length) => {
    const line = `{"a":${item},"__proto__":{"rows":[${Array(length).fill(item)}]},"z":{}}`;
    const stream = new PassThrough();
    writeMessage(stream, { ...parseJson(line), absent: undefined });
    expect(await text(stream.end())).toBe(`${line}\n`);
  };
  const lengths = fc.constantFrom(0, 1000, 1001, 2000, 2001);
  await fc.assert(fc.asyncProperty(jsonText, lengths, holds), { seed: 18, numRuns: 30 });
});
