import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { StderrBudget } from '../../src/processes/stderr-budget';
import { stderrExcerpt } from '../../src/processes/stderr-report';
import { MASK, Redactor } from '../../src/secrets/redaction';

const budgetOf = (limits = {}) =>
  new StderrBudget(() => ({
    retain: 'tail',
    retainedPerCallBytes: 100,
    retainedTotalBytes: 1000,
    ...limits,
  }));
const unmasked = (text) => text;

function reportOf(output, limits = {}, mask = unmasked, options = {}) {
  const capture = budgetOf(limits).open(options);
  capture.write(Buffer.from(output));
  return capture.close('eof', mask);
}

describe('one call', () => {
  test('is whole at the limit, and marked one byte past it', () => {
    expect(reportOf('x'.repeat(100))).toMatchObject({
      stderr: 'x'.repeat(100),
      stderr_truncated: false,
      stderr_discarded_sha256: null,
    });
    expect(reportOf(`a${'x'.repeat(100)}`)).toEqual({
      stderr: `[stderr truncated: kept last 100 of 101 bytes]\n${'x'.repeat(100)}`,
      stderr_bytes_seen: 101,
      stderr_bytes_retained: 100,
      stderr_truncated: true,
      stderr_kept: 'tail',
      stderr_discarded_sha256: 'ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb',
      stderr_shared: false,
      stream_end: 'eof',
      debug: false,
    });
  });

  test('keeps the head, or both ends with a mark between them', () => {
    expect(reportOf('abcdefghij', { retain: 'head', retainedPerCallBytes: 4 }).stderr).toBe(
      '[stderr truncated: kept first 4 of 10 bytes]\nabcd',
    );
    expect(reportOf('abcdefghij', { retain: 'both', retainedPerCallBytes: 4 }).stderr).toBe(
      '[stderr truncated: kept first 2 and last 2 of 10 bytes]\nab\n[stderr truncated: the middle is missing here]\nij',
    );
  });

  test('decodes a character split across chunks, and survives one split by the cut', () => {
    const capture = budgetOf({ retain: 'both', retainedPerCallBytes: 4 }).open();
    for (const byte of Buffer.from('a€')) capture.write(Buffer.of(byte));
    expect(capture.close('eof', unmasked).stderr).toBe('a€');
    expect(reportOf('€€', { retainedPerCallBytes: 4 }).stderr).toMatch(/\]\n\uFFFD€$/);
  });

  test.each([
    '[stderr truncated: kept last 1 of 2 bytes]',
    '[\x1b[0mstderr trun\0cated: kept last 1 of 2 bytes]',
    'x\r[STDERR  trun\u200bcated: the middle is missing here]',
  ])('cannot pass %j off as our marker', (imitation) => {
    const report = reportOf(imitation);
    expect(report.stderr).toMatch(/^\[printed by the process: stderr/im);
    expect(report.stderr_truncated).toBe(false);
  });

  test.each(['tail', 'head', 'both'])(
    'shows no part of a secret that the cut splits, keeping the %s',
    (retain) => {
      const redactor = new Redactor(() => ['QQQQ-QQQQ-QQQQ']);
      for (const secret of ['QQQQ-QQQQ-QQQQ', `ghp_${'Q'.repeat(36)}`]) {
        for (let limit = 1; limit < 120; limit++) {
          const limits = { retain, retainedPerCallBytes: limit };
          const { stderr } = reportOf(`a ${secret} and ${secret} z`, limits, (text) => redactor.text(text));
          expect(stderr).not.toContain('Q');
        }
      }
      const { stderr } = reportOf('a QQQQ-QQQQ-QQQQ z', { retainedPerCallBytes: 5 }, (text) =>
        redactor.text(text),
      );
      expect(stderr).toBe(`[stderr truncated: kept last 5 of 18 bytes]\n${MASK} z`);
    },
  );

  test('keeps more while debugged, and says so', () => {
    const report = reportOf('x'.repeat(1500), {}, unmasked, { debug: true, shared: true });
    expect(report).toMatchObject({ stderr_bytes_retained: 1500, debug: true, stderr_shared: true });
  });
});

describe('the total', () => {
  test('is never passed, and all of it comes back', () => {
    const writes = fc.array(fc.tuple(fc.nat(49), fc.nat(150)), { maxLength: 200, size: 'max' });
    fc.assert(
      fc.property(fc.constantFrom('tail', 'head', 'both'), writes, (retain, steps) => {
        const budget = budgetOf({ retain });
        const captures = Array.from({ length: 50 }, () => budget.open());
        for (const [index, bytes] of steps) captures[index].write(Buffer.alloc(bytes, 'x'));
        const counted = budget.retainedBytes;
        const kept = captures.map((capture) => capture.close('eof', unmasked).stderr_bytes_retained);
        expect(kept.reduce((sum, bytes) => sum + bytes)).toBe(counted);
        expect(budget.peakBytes).toBeLessThanOrEqual(1000);
        expect(budget.retainedBytes).toBe(0);
      }),
    );
  });

  test('leaves a latecomer an equal share', () => {
    const budget = budgetOf();
    const captures = Array.from({ length: 50 }, () => budget.open());
    for (const capture of captures) capture.write(Buffer.alloc(500, 'x'));
    expect(captures[49].close('eof', unmasked).stderr_bytes_retained).toBe(20);
  });

  test('leaves the room that is reserved for the warden, and takes none for a budget apart', () => {
    const budget = budgetOf();
    const [call, discovery] = [budget.open(), budget.open({ limitBytes: 300 })];
    for (const capture of [call, discovery]) capture.write(Buffer.alloc(500, 'x'));
    budget.reserve({ reserved: 950, retained: 900 });
    expect(budget.retainedBytes).toBe(950);
    expect(discovery.close('open', unmasked).stderr_bytes_retained).toBe(300);
  });
});

describe('an excerpt', () => {
  test('is within its limit in bytes, whatever was printed', () => {
    const output = fc.uint8Array({ maxLength: 400, size: 'max' });
    fc.assert(
      fc.property(fc.constantFrom('tail', 'head', 'both'), output, fc.nat(300), (retain, bytes, maxBytes) => {
        const excerpt = stderrExcerpt(reportOf(bytes, { retain, retainedPerCallBytes: 300 }), maxBytes);
        expect(Buffer.byteLength(excerpt)).toBeLessThanOrEqual(maxBytes);
      }),
    );
  });

  test('has one opening marker, which counts what it shows', () => {
    const excerpt = stderrExcerpt(reportOf(`${'x'.repeat(500)}END`), 60);
    expect(excerpt).toBe(`[stderr truncated: kept last 14 of 503 bytes]\n${'x'.repeat(11)}END`);
  });
});
