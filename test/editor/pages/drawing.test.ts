import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { renderCall } from '../../../src/editor/pages/call-page';
import { html } from '../../../src/editor/pages/html';
import { layersOf } from '../../../src/editor/pages/layers';
import { HEALTH_STYLES } from '../../../src/editor/pages/status-style';
import { renderSession, sessionTally, toolFigures } from '../../../src/editor/pages/session-page';
import { phasesOf } from '../../../src/editor/pages/timeline';
import { formatDuration, startOfDay } from '../../../src/editor/pages/times';
import { placeCalls } from '../../../src/editor/pages/waterfall';
import { relativePath } from '../../../src/editor/pages/wording';
import { sessionOf, sumSessions } from '../../../src/records/history/sessions';
import { summarize } from '../../../src/records/history/summary';
import { recordOf } from '../../../src/records/record';
import { callEvents, LOST } from '../../fixtures/journal';

const record = (options?) => recordOf(callEvents('call', { at: 0, ...options }));
const sourceOf = ({ sections }) => html`${sections}`.source;
const pageOf = (call) => sourceOf(renderCall(call, [], 0));
const commandsOn = (call) => [...pageOf(call).matchAll(/data-command="(\w+)"/g)].map(([, name]) => name);

describe('markup', () => {
  const pieces = ['<script>', '</pre>', '"', "'", '&lt;', '<img src=x>', '\u001b[31m', '\u202e', 'a'];
  const text = fc.array(fc.constantFrom(...pieces), { minLength: 1 }).map((parts) => parts.join(''));

  function pagesWith(words) {
    const receipt = { status: 'failed', at: 0, reason: words };
    const call = {
      ...record({
        received: {
          agent: words,
          name: 'shell',
          helper: null,
          session_id: words,
          arguments: { [words]: words },
        },
        ending: {
          error: words,
          files: [{ path: words, change: 'edited' }],
          result: {
            content: [{ type: 'text', text: words }, { type: 'image', mimeType: words, data: words }, words],
          },
          stderr: { stderr: words, stderr_bytes_seen: 1 },
          evidence: {
            request: { id: words, reply: { kind: 'result' } },
            outcome: { verifier: { kind: 'file' }, receipt },
          },
        },
      }),
      decision: { verdict: 'allowed', by: 'rule', rule: words, reason: words, target: words },
      notes: [{ at: 0, text: words }],
    };
    const calls = [summarize(call), summarize({ ...call, name: words })];
    return pageOf({ ...call, name: words }) + sourceOf(renderSession(sessionOf(calls[0]), calls, [], 0));
  }

  test('no text changes the elements or attributes of a page, or reaches it as a control', () => {
    const shape = (source) => source.replace(/"[^"]*"/g, '').match(/<[^>]*>/g);
    const plain = shape(pagesWith('plain words'));
    fc.assert(
      fc.property(text, (words) => {
        const source = pagesWith(`${words} `);
        expect(shape(source)).toEqual(plain);
        expect(source.includes('\u001b') || source.includes('\u202e')).toBe(false);
      }),
      { numRuns: 40 },
    );
  });

  test.each([
    ['image/png', true],
    ['image/svg+xml', false],
    ['text/html', false],
  ])('%s is drawn as an image: %s', (mimeType, drawn) => {
    const result = { content: [{ type: 'image', mimeType, data: 'AAAA' }] };
    expect(pageOf(record({ ending: { result } })).includes('<img')).toBe(drawn);
  });
});

describe("a call's page", () => {
  test('only healthy is green, and each state has its own words and icon', () => {
    const styles = Object.entries(HEALTH_STYLES);
    expect(styles.filter(([, { tone }]) => tone === 'good').map(([health]) => health)).toEqual(['healthy']);
    expect(HEALTH_STYLES.unverified.tone).toBe('neutral');
    for (const part of ['words', 'icon'])
      expect(new Set(styles.map(([, style]) => style[part])).size).toBe(styles.length);
  });

  test('it offers what applies', () => {
    expect(commandsOn(record())).toEqual([
      'openSession',
      'addVerifier',
      'runAgain',
      'copyRecord',
      'copyBugReport',
    ]);
    expect(commandsOn(record({ received: { arguments_altered: true } }))).not.toContain('runAgain');
    expect(commandsOn(record({ ending: { evidence: LOST } })).slice(1, 3)).toEqual([
      'reconcile',
      'acknowledge',
    ]);
  });

  test('a lost reply can be reconciled even when an earlier state outranks it', () => {
    const catalog = { complete: false, hash: '', tools: 0, pages: 1, refreshed_at: 0, changes: [] };
    const call = record({ ending: { evidence: { ...LOST, catalog } } });
    expect(call.health).toBe('stale_catalog');
    expect(commandsOn(call)).toContain('reconcile');
  });

  test("a model's judgement is labelled as weaker", () => {
    const outcome = { verifier: { kind: 'judge' }, receipt: { status: 'passed', at: 0 } };
    expect(layersOf({ outcome }).at(-1).finding).toBe('Confirmed by a model, which is weaker evidence');
  });

  test.each([
    [{ ended: 5 }, ''],
    [{ awaiting_approval: 1 }, 'waiting 0-100'],
    [{ dispatched: 1, ended: 5 }, 'foreground 0-5'],
    [
      { awaiting_approval: 1, dispatched: 10, promoted: 20, verifying: 30, ended: 40 },
      'waiting 0-10, foreground 10-20, job 20-30, verifying 30-40',
    ],
    [{ awaiting_approval: 1, promoted: 45, dispatched: 50 }, 'waiting 0-50, job 50-100'],
    [{ dispatched: 1, verifying: 5, promoted: 10, ended: 20 }, 'foreground 0-5, verifying 5-20'],
    [{ dispatched: 1, promoted: -50, ended: -40 }, 'job 0-0'],
  ])('the phases of %j', (times, expected) => {
    const phases = phasesOf({ received: 0, ...times }, 100);
    expect(phases.map(({ kind, from, to }) => `${kind} ${from}-${to}`).join(', ')).toBe(expected);
  });
});

describe("a session's page", () => {
  const ran = (ms, health = 'unverified') => ({
    name: 'tool',
    health,
    times: { received: 0, dispatched: 5000, ended: 5000 + ms },
  });

  test('durations leave out the wait for approval, and calls that never ran', () => {
    const denied = {
      name: 'tool',
      health: null,
      state: 'cancelled',
      refusal: 'denied',
      times: { received: 0, ended: 9e6 },
    };
    const calls = [
      ...Array.from({ length: 19 }, (_, index) => ran(index + 1)),
      ran(1000, 'tool_failed'),
      denied,
    ];
    const [{ states, ...figures }] = toolFigures(calls);
    expect(figures).toEqual({ name: 'tool', calls: 21, median: 10.5, p95: 19 });
    expect(states.map(([{ words }, count]) => `${count} ${words}`)).toEqual([
      '19 unverified',
      '1 failed',
      '1 denied',
    ]);
  });

  test('the waterfall stays on its track, and shows overlap exactly where there was some', () => {
    const span = fc.tuple(fc.nat(100_000), fc.integer({ min: 1, max: 20_000 }));
    fc.assert(
      fc.property(fc.array(span, { minLength: 1, maxLength: 12 }), (spans) => {
        const calls = spans
          .map(([at, ms]) => ({ received: at, ended: at + ms }))
          .sort((a, b) => a.received - b.received);
        const bars = placeCalls(calls, 0).map(({ axis }, index) =>
          [calls[index].received, calls[index].ended].map(axis),
        );
        for (const [index, [from, to]] of bars.entries()) {
          expect(from >= 0 && to <= 1 + 1e-9).toBe(true);
          for (let earlier = 0; earlier < index; earlier++)
            expect(from < bars[earlier][1] - 1e-9).toBe(calls[index].received < calls[earlier].ended);
        }
      }),
    );
  });

  test('an hour of silence does not shrink the calls to nothing', () => {
    const [first, second] = placeCalls(
      [
        { received: 0, ended: 100 },
        { received: 3_600_100, ended: 3_600_200 },
      ],
      0,
    );
    expect(first.axis(100)).toBeCloseTo(0.4);
    expect(second.pause).toBe(3_600_000);
  });
});

test.each([
  [999, '999 ms'],
  [1000, '1.0 s'],
  [9960, '10 s'],
  [59_600, '1 min'],
  [185_000, '3 min 5 s'],
  [7_800_000, '2 h 10 min'],
])('%i ms reads as %s', (ms, text) => expect(formatDuration(ms)).toBe(text));

test.each([
  [199, '199 calls · 199 files changed'],
  [201, '201 calls · at least 200 files changed'],
])('a session that changed %i files claims no more than it kept', (length, tally) => {
  const edits = Array.from({ length }, (_, n) => sessionOf({ ...summarize(record()), files: [`/${n}`] }));
  expect(sessionTally(sumSessions(edits)[0])).toBe(tally);
});

test('days are counted on the calendar', () => {
  expect(startOfDay(new Date(2026, 2, 1, 0, 30).getTime(), 1)).toBe(new Date(2026, 1, 28).getTime());
});

test('a path is shortened only inside a folder', () => {
  expect(['/app/a.ts', '/apple/a.ts', '/app'].map((path) => relativePath(['/app'], path))).toEqual([
    'a.ts',
    '/apple/a.ts',
    '/app',
  ]);
});

test.each([
  ['win32', 'C:\\App', 'c:/app/src\\A.ts', 'src\\A.ts'],
  ['win32', 'C:\\App', 'c:\\app\\run.exe https://a.test/x.', 'run.exe https://a.test/x.'],
  ['darwin', '/App', '/app/A.ts', 'A.ts'],
  ['linux', '/App', '/app/A.ts', '/app/A.ts'],
])('on %s, from %s, the path %s is %s', (platform, folder, path, shown) => {
  expect(relativePath([folder], path, platform)).toBe(shown);
});

test.each([
  [['edited', 'deleted'], 'Deleted'],
  [['created', 'edited'], 'Created'],
  [['created', 'deleted'], 'Created, then deleted'],
  [['deleted', 'created'], 'Edited'],
])("a file that was %j is marked on its session's page as %s", (steps, words) => {
  const calls = steps.map((change) => summarize(record({ ending: { files: [{ path: '/a', change }] } })));
  const page = sourceOf(renderSession(sessionOf(calls[0]), calls.toReversed(), [], 0));
  expect(page).toContain(`<td>${words} ·`);
});
