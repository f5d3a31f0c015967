import fc from 'fast-check';
import { randomUUID } from 'node:crypto';
import { readdirSync, renameSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { logFolder, logsFolder } from '../../src/processes/log/segments';
import { LogWriter } from '../../src/processes/log/writer';
import { CommandStore, jobsFolder } from '../../src/processes/warden/command-store';
import { MASK } from '../../src/secrets/redaction';
import { bytesUnder } from '../fixtures/live-folders.mjs';
import { hostParts } from './host-parts';

function logsWith(config = {}, options = {}) {
  const { logs, paths, config: current } = hostParts(config, options);
  const folderOf = (id) => logFolder(logsFolder(paths), id);
  function writer(id) {
    const log = new LogWriter(folderOf(id), paths.home, current().jobs, () => Infinity);
    return Object.assign(log, { print: (text, track = 'stdout') => log.write(track, Buffer.from(text)) });
  }
  async function pages(id, maxBytes) {
    const texts = [];
    for (let offset = 0; offset !== null;) {
      const page = await logs.page(id, offset, maxBytes);
      texts.push(page.text);
      offset = page.next;
    }
    return texts;
  }
  return { logs, paths, folderOf, writer, pages };
}

const numbered = (count) => Array.from({ length: count }, (_, n) => `line ${n}\n`).join('');

describe('on disk', () => {
  test('a log past its cap keeps its head and tail, and marks the gap', async () => {
    const { logs, folderOf, pages } = logsWith({ jobs: { logBytes: 64_000 } });
    // The rest of the cap is kept for the ends of stdout and stderr.
    const most = 'x'.repeat(56_000);
    await logs.save('within', most);
    await logs.save('one-more', `${most}x`);
    expect((await pages('within', 9000)).join('')).toBe(most);
    expect((await pages('one-more', 9000)).join('')).toContain('[output truncated: ');

    const whole = numbered(50_000);
    await logs.save('past', whole);
    expect(bytesUnder(folderOf('past'))).toBeLessThanOrEqual(64_000);
    const [head, missing, tail] = (await pages('past', 9000))
      .join('')
      .split(/\[output truncated: (\d+) .*\n/);
    expect(Math.min(head.length, tail.length)).toBeGreaterThan(10_000);
    expect([head, tail]).toEqual([whole.slice(0, head.length), whole.slice(head.length + Number(missing))]);
    expect((await logs.find('past', 'line 49999', 0, 1000)).matches).toHaveLength(1);
    expect(await logs.until('past', 'line 49999', AbortSignal.abort())).toBe(true);
    expect(await logs.until('past', 'line 25000', AbortSignal.abort())).toBe(false);
  });

  test('is open to its owner alone, and no id leads out of its folder', async () => {
    const { logs, folderOf, paths } = logsWith();
    await logs.save('../../escape', 'text');
    expect(readdirSync(logsFolder(paths))).toHaveLength(1);
    expect(logs.has('..')).toBe(false);
    const folder = folderOf('../../escape');
    expect([folder, join(folder, 'all.0.enc')].map((path) => statSync(path).mode & 0o777)).toEqual([
      0o700, 0o600,
    ]);
  });

  test('output that cannot be written is a gap, and the log goes on', async () => {
    const { logs, writer, folderOf } = logsWith();
    const log = writer('job');
    renameSync(folderOf('job'), folderOf('away'));
    log.print('was lost\n');
    renameSync(folderOf('away'), folderOf('job'));
    log.print('kept\n');
    expect(log.failure).toContain('ENOENT');
    expect((await logs.page('job', 0, 100)).text).toBe(
      '[output truncated: 9 bytes were not kept here]\nkept\n',
    );
  });

  test('pruning removes the expired, then the oldest past the total, and never an open call', async () => {
    const { logs, folderOf, paths } = logsWith({ jobs: { totalLogBytes: 30_000, logDays: 7 } });
    const ages = { open: 9, expired: 7.1, older: 6.9, newer: 1, newest: 0 };
    const add = (id, bytes) => {
      const log = new LogWriter(
        folderOf(id),
        paths.home,
        { logBytes: 1e6, totalLogBytes: 1e9 },
        () => Infinity,
      );
      log.write('all', Buffer.alloc(bytes, 'x'));
      log.close();
      const time = new Date(Date.now() - ages[id] * 86_400_000);
      for (const name of readdirSync(folderOf(id))) utimesSync(join(folderOf(id), name), time, time);
    };
    const kept = async () => (await logs.prune(), Object.keys(ages).filter((id) => logs.has(id)));
    new CommandStore(jobsFolder(paths), paths.home).set('open', {});
    for (const id of ['open', 'older', 'newer']) add(id, 9000);
    add('expired', 0);
    expect(await kept()).toEqual(['open', 'older', 'newer']);
    add('newest', 3000);
    expect(await kept()).toEqual(['open', 'newer', 'newest']);
  });
});

describe('the tail', () => {
  test('is whole at its limit, and marked past it', async () => {
    const { logs } = logsWith({ output: { tailBytes: 100 } });
    await logs.save('at', 'x'.repeat(100));
    await logs.save('past', 'x'.repeat(101));
    expect(await logs.tail('at')).toBe('x'.repeat(100));
    expect(await logs.tail('past')).toBe(`[output truncated: kept last 53 of 101 bytes]\n${'x'.repeat(53)}`);
  });

  test('keeps the streams in order, and on lines of their own', async () => {
    const { logs, writer } = logsWith();
    const log = writer('job');
    log.print('result');
    log.print('\r10%\r99%', 'stderr');
    log.print('end\n');
    expect(await logs.tail('job')).toBe('result\n99%\nend\n');
  });

  test('has the last line of each stream within its limit, however much either wrote', async () => {
    const { logs, writer } = logsWith({ output: { tailBytes: 400 }, jobs: { logBytes: 32_000 } });
    const writes = fc.array(fc.tuple(fc.constantFrom('stdout', 'stderr'), fc.nat(3000)), { maxLength: 6 });
    await fc.assert(
      fc.asyncProperty(writes, async (steps) => {
        const id = randomUUID();
        const log = writer(id);
        for (const [n, [track, lines]] of steps.entries())
          log.print(`${'é€\n'.repeat(lines)}${track} ${n}\n`, track);
        log.close();
        const tail = await logs.tail(id);
        expect(Buffer.byteLength(tail)).toBeLessThanOrEqual(400);
        expect(tail).not.toContain('\uFFFD');
        const lastWrites = new Map(steps.map(([track], n) => [track, n]));
        for (const [track, n] of lastWrites) expect(tail).toContain(`${track} ${n}\n`);
      }),
      { numRuns: 40 },
    );
  });
});

describe('pages', () => {
  test('join up to the whole text, each within its limit', async () => {
    const { logs, pages } = logsWith({ jobs: { logBytes: 32_000 } });
    const text = fc.string({ unit: fc.constantFrom('a', 'é', '€', '😀', '\n'), maxLength: 700, size: 'max' });
    await fc.assert(
      fc.asyncProperty(text, fc.integer({ min: 40, max: 500 }), async (whole, maxBytes) => {
        const id = randomUUID();
        await logs.save(id, whole);
        const texts = await pages(id, maxBytes);
        expect(texts.join('')).toBe(whole);
        expect(Math.max(...texts.map((page) => Buffer.byteLength(page)))).toBeLessThanOrEqual(maxBytes);
      }),
      { numRuns: 40 },
    );
  });

  test('count a negative offset from the end, and hold their limit on bytes that are not UTF-8', async () => {
    const { logs, writer } = logsWith();
    writer('job').print(Buffer.concat([Buffer.alloc(500, 0x80), Buffer.from('\nend\n')]));
    expect(await logs.page('job', -4, 100)).toEqual({ text: 'end\n', offset: 501, next: null, size: 505 });
    expect(await logs.page('job', 9999, 100)).toMatchObject({ text: '', next: null });
    expect(Buffer.byteLength((await logs.page('job', 0, 100)).text)).toBeLessThanOrEqual(100);
    expect((await logs.find('job', 'end', 0, 100)).matches).toEqual([{ offset: 501, line: 'end' }]);
  });

  test('show no part of a secret at any offset, and no search finds one', async () => {
    const { logs } = logsWith({}, { secrets: ['QRSTUVWXYZ'] });
    await logs.save('job', 'key=QRSTUVWXYZ;');
    expect(await logs.tail('job')).toBe(`key=${MASK};`);
    for (let offset = 0; offset < 15; offset++)
      expect((await logs.page('job', offset, 8)).text).not.toMatch(/[Q-Z]/);
    expect((await logs.find('job', 'key=Q', 0, 100)).matches).toEqual([]);
    expect(await logs.until('job', 'key=Q', AbortSignal.abort())).toBe(false);
  });
});

describe('searching', () => {
  test('finds literal text in any case through colour codes, and goes on where it stopped', async () => {
    const { logs } = logsWith();
    await logs.save('job', `ok\n\x1b[31mFAIL\x1b[0m (a.ts)\n${numbered(30_000)}fail (b.ts)\n`);
    const first = await logs.find('job', 'fail (', 0, 30);
    expect(first.matches).toEqual([{ offset: 3, line: 'FAIL (a.ts)' }]);
    expect((await logs.page('job', first.next, 100)).text).toBe('fail (b.ts)\n');
    expect(await logs.find('job', 'fail (', first.next, 30)).toMatchObject({
      matches: [{ line: 'fail (b.ts)' }],
      next: null,
    });
  });

  test.each([-700, -8, -3, 0, 3])(
    'finds a match once in one huge line, %i bytes from a block edge',
    async (shift) => {
      const { logs } = logsWith();
      await logs.save('job', `${'x'.repeat(128 * 1024 + shift)}needle${'x'.repeat(200_000)}`);
      const { matches } = await logs.find('job', 'needle', 0, 10_000);
      expect(matches).toHaveLength(1);
      expect(matches[0].line).toMatch(/^…?x{0,200}needlex{0,200}…?$/);
      expect((await logs.page('job', matches[0].offset, 500)).text).toContain('needle');
      expect(await logs.until('job', 'needle', AbortSignal.abort())).toBe(true);
    },
  );

  test('waits for a log that does not exist yet, and for text that comes in pieces', async () => {
    const { logs, writer } = logsWith();
    const ready = logs.until('job', 'ready on 3000', AbortSignal.timeout(30_000));
    const log = writer('job');
    log.print('\x1b[32mready\x1b[');
    expect(await logs.until('job', 'ready on 3000', AbortSignal.timeout(120))).toBe(false);
    log.print('0m on 3000');
    expect(await ready).toBe(true);
  });
});

test('following shows what comes, skips a flood with a mark, and ends with the log', async () => {
  const { logs, writer } = logsWith({ output: { channelBytesPerSecond: 4000 } });
  const log = writer('job');
  let shown = '';
  log.print('one\n');
  const following = logs.follow('job', (text) => (shown += text), new AbortController().signal);
  log.print('prompt> ');
  await expect.poll(() => shown).toBe('one\nprompt> ');
  log.print(`${numbered(100_000)}last`);
  log.close();
  await following;
  expect(shown).toMatch(/\[output truncated: \d+ bytes[^]*line 99999\nlast$/);
  expect(shown.length).toBeLessThan(1100);
});
