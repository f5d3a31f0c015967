import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Channel } from '../../src/helpers/lifecycle/channel';
import { MASK, Redactor } from '../../src/secrets/redaction';

const SECRET = 'correct horse battery staple';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function open(changes = {}) {
  const limits = { channelBytes: 8000, channelBytesPerSecond: 2000, channelTotalBytes: 1e9, ...changes };
  const sink = {
    text: '',
    largest: 0,
    written: 0,
    appends: [],
    append(text) {
      sink.appends.push({ at: Date.now(), bytes: Buffer.byteLength(text) });
      sink.written += Buffer.byteLength(text);
      sink.text += text;
      sink.largest = Math.max(sink.largest, Buffer.byteLength(sink.text));
    },
    replace(text) {
      sink.written += Buffer.byteLength(text);
      sink.text = text;
    },
    dispose() {},
  };
  const secrets = [SECRET];
  const channel = new Channel({
    openSink: () => sink,
    limits: () => limits,
    redactor: new Redactor(() => secrets),
  });
  return { sink, channel, write: (text) => channel.stderr(Buffer.from(text)) };
}

function flood(write, seconds) {
  for (let line = 0; line < seconds * 100; line++) {
    write(`é line ${line}\n`.repeat(200));
    vi.advanceTimersByTime(10);
  }
  write('the last line\n');
  vi.runAllTimers();
}

test('output within the rate is shown whole, and then no timer is left', () => {
  const { sink, write } = open();
  write(`${'x'.repeat(1999)}\n`);
  vi.runAllTimers();
  expect(sink.text).toBe(`  ${'x'.repeat(1999)}\n`);
  expect(vi.getTimerCount()).toBe(0);
});

test('one byte past the rate is skipped, and counted', () => {
  const { sink, write } = open();
  write(`${'x'.repeat(2000)}\n`);
  vi.runAllTimers();
  expect(sink.text).toBe(`[callkeeper] Skipped 1 bytes of output.\n  ${'x'.repeat(1999)}\n`);
});

test('a flood stays within the size and the rate, and ends on the latest line', () => {
  const { sink, write } = open();
  flood(write, 20);
  const inSecondFrom = (start) =>
    sink.appends.reduce((sum, { at, bytes }) => sum + (at >= start && at < start + 1000 ? bytes : 0), 0);
  expect(Math.max(...sink.appends.map(({ at }) => inSecondFrom(at)))).toBeLessThanOrEqual(2000);
  expect(sink.largest).toBeLessThanOrEqual(8000);
  expect(sink.text).toMatch(/^\[callkeeper\] Skipped \d+ bytes/m);
  expect(sink.text).toMatch(/the last line\n$/);
});

test('past the total, nothing more is written until the tail is asked for', () => {
  const { sink, write, channel } = open({ channelTotalBytes: 10_000 });
  flood(write, 30);
  expect(sink.written).toBeLessThan(10_000 + 200);
  expect(sink.text).toMatch(/reached output.channelTotalBytes.*\n$/);
  expect(sink.text).not.toContain('the last line');
  channel.showTail();
  expect(sink.text).toContain('the last line');
});

test('a helper cannot write a line that looks like ours', () => {
  const { sink, write, channel } = open();
  write('[callkeeper] a\n[callkeeper] b\r[callkeeper] c\u2028\x1b[31m[callkeeper] d');
  channel.line('log', 'e\n[callkeeper] f');
  vi.runAllTimers();
  expect(sink.text.match(/\[callkeeper\]/g)).toHaveLength(5);
  expect(sink.text).not.toMatch(/^\[callkeeper\]/m);
  expect(sink.text).not.toContain('\x1b');
});

test('a secret or a character that is split across chunks and ticks comes out right', () => {
  const bytes = Buffer.from(`clé: ${SECRET}!\n`);
  fc.assert(
    fc.property(fc.nat(bytes.length), (cut) => {
      const { sink, channel } = open();
      for (const piece of [bytes.subarray(0, cut), bytes.subarray(cut)]) {
        channel.stderr(piece);
        vi.runAllTimers();
      }
      expect(sink.text).toBe(`  clé: ${MASK}!\n`);
    }),
  );
});

test('a skip that cuts a secret does not show the rest of it', () => {
  const { sink, write } = open();
  write(`${SECRET}${'.'.repeat(1980)}`);
  vi.runAllTimers();
  expect(sink.text).toContain('Skipped 8 bytes');
  expect(sink.text).not.toContain('staple');
});
