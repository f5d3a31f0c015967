import fc from 'fast-check';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { LogCipher } from '../../src/processes/log/cipher';
import { segmentsOf } from '../../src/processes/log/segments';
import { LogWriter } from '../../src/processes/log/writer';
import { SecretFinder } from '../../src/secrets/secret-finder';
import { scratch } from '../fixtures/workspace';

const finder = new SecretFinder(['QRS-ÜVW-XYZ', 'postgres'], 'latin1');
const hidden = (secret) => '\x1a'.repeat(Buffer.byteLength(secret));
/** What is printed, and what must be stored. */
const PIECES = [
  ['QRS-ÜVW-XYZ ', `${hidden('QRS-ÜVW-XYZ')} `],
  ['db://u:postgres@h ', `db://u:${hidden('postgres')}@h `],
  ['image: postgres:16\n', 'image: postgres:16\n'],
  ['.'.repeat(500), '.'.repeat(500)],
];

test('a log holds no byte of a secret and keeps its offsets, however chunks and segments split it', () => {
  const { root, remove } = scratch();
  onTestFinished(remove);
  let count = 0;
  const pieces = fc.array(fc.constantFrom(...PIECES), { maxLength: 5 });
  const sizes = fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 });
  fc.assert(
    fc.property(pieces, sizes, fc.integer({ min: 1000, max: 1024 }), (parts, sizes, lead) => {
      const folder = join(root, String(count++));
      const limits = { logBytes: 1e6, totalLogBytes: 1024 * 1024 };
      const writer = new LogWriter(
        folder,
        root,
        limits,
        () => Infinity,
        () => finder,
      );
      const text = (side) => ' '.repeat(lead) + parts.map((part) => part[side]).join('');
      const printed = Buffer.from(text(0));
      writer.write('stdout', printed.subarray(0, lead));
      for (let at = lead, n = 0; at < printed.length; n++) {
        writer.write('stdout', printed.subarray(at, (at += sizes[n % sizes.length])));
        if (n % 3 === 0) writer.write('stderr', Buffer.from('!'));
      }
      writer.close();
      const cipher = LogCipher.open(folder, root);
      const stored = (track) =>
        segmentsOf(folder, track).map(({ file, start }) => [
          start,
          cipher.apply(track, start, readFileSync(file)).toString('latin1'),
        ]);
      for (const [start, bytes] of stored('stdout')) expect(bytes).toBe(text(1).substr(start, bytes.length));
      const all = stored('all').map(([, bytes]) => bytes);
      expect(all.join('').replace(/[!\n]/g, '')).toBe(text(1).replaceAll('\n', ''));
      expect(printed.toString()).toBe(text(0));
    }),
    { numRuns: 40, seed: 15 },
  );
});
