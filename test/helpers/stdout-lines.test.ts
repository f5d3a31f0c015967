import fc from 'fast-check';
import { expect, test } from 'vitest';
import { StdoutLines } from '../../src/helpers/client/stdout-lines';
import { stringifyJson } from '../../src/json/exact-number';
import { objectText } from '../fixtures/json-text';

test('a message is found after any stray text', () => {
  const strayText = fc.array(fc.constantFrom(...'{}[]"\\\r:x', '{"jsonrpc":"2.0",'), { maxLength: 8 });
  const holds = (pieces, result) => {
    const [stray, message] = [
      `working${pieces.join('')}`,
      `{"result":{"structuredContent":${result}},"jsonrpc":"2.0","id":1}`,
    ];
    const found = new StdoutLines().split(stray + message);
    expect([found.stray, stringifyJson(found.messages)]).toEqual([stray, `[${message}]`]);
  };
  fc.assert(fc.property(strayText, objectText, holds), { seed: 18, numRuns: 300 });
});

test('a log line that quotes what the helper was sent is no message', () => {
  const lines = new StdoutLines();
  for (const sent of [{ method: 'tools/call' }, { result: { roots: [] } }]) {
    lines.noteSent({ jsonrpc: '2.0', id: 1, ...sent });
    const line = `received: ${JSON.stringify({ ...sent, id: 1, jsonrpc: '2.0' })}`;
    expect(lines.split(line)).toEqual({ messages: [], stray: line });
  }
});

test('a message is found before stray text, and before another message', () => {
  const holds = (result) => {
    const message = `{"result":{"structuredContent":${result}},"jsonrpc":"2.0","id":1}`;
    const found = new StdoutLines().split(`${message}${message}done {"}${message}`);
    expect([found.stray, stringifyJson(found.messages)]).toEqual([
      'done {"}',
      `[${[message, message, message]}]`,
    ]);
    expect(new StdoutLines().split(`${message}done`).messages).toHaveLength(1);
  };
  fc.assert(fc.property(objectText, holds), { seed: 18, numRuns: 100 });
});
