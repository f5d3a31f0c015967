import { randomBytes } from 'node:crypto';
import { cpSync, readdirSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, it } from 'vitest';
import { MOST_REMEMBERED_LINES, SeenLinesStore } from '../../../src/tools/files/seen-lines-store';
import { hashLine } from '../../../src/tools/files/text/line-id';
import { fileTools } from './harness';

let bench;
beforeEach(() => void (bench = fileTools()));
afterEach(() => bench.close());

it('opens the samples of its stored formats', async () => {
  for (const format of ['undo', 'workdirs', 'sights']) {
    const sample = join(import.meta.dirname, '../../fixtures/formats', format);
    cpSync(sample, join(bench.paths.state, format), { recursive: true });
  }
  const address = '/project/notes.txt';
  expect(bench.changesOf('call-1')).toEqual([{ path: address, before: 'old\n', after: 'new\n' }]);
  expect(bench.workdirs.of({ id: 'session-1' })).toEqual({ local: '/project', remote: 'ssh://box/srv/app' });
  const seen = new SeenLinesStore(bench.paths).of('session-1', address);
  expect([seen.hashAt(1), seen.isAmbiguous(2)]).toEqual([hashLine(Buffer.from('old')), true]);
});

it('keeps undo copies owner-only, and within their size', async () => {
  bench.configure({ limits: { undoBytes: 20_000 } });
  const { edit } = bench.project();
  const calls = [];
  for (const name of ['a', 'b', 'c'])
    calls.push(await edit('create', name, { content: randomBytes(3500).toString('base64') }));
  expect(calls.map(({ callId }) => bench.changesOf(callId)[0]?.after?.length)).toEqual([
    undefined,
    4668,
    4668,
  ]);
  const folder = join(bench.paths.state, 'undo');
  const files = readdirSync(folder).map((name) => statSync(join(folder, name)));
  expect(new Set(files.map(({ mode }) => mode & 0o777))).toEqual(new Set([0o600]));
  expect(files.reduce((sum, { size }) => sum + size, 0)).toBeLessThanOrEqual(20_000);
});

it.each([
  [6.9, 1],
  [7.1, 0],
])('of a copy %s days old, keeps %s', async (days, kept) => {
  const { edit } = bench.project();
  const { callId } = await edit('create', 'old', { content: 'x' });
  const folder = join(bench.paths.state, 'undo');
  const name = readdirSync(folder).find((each) => each.includes(callId));
  const aged = name.replace(/^\d+/, String(Math.round(Date.now() - days * 86_400_000)));
  renameSync(join(folder, name), join(folder, aged));
  await bench.reload();
  await edit('create', 'new', { content: 'x' });
  expect(bench.changesOf(callId)).toHaveLength(kept);
});

it('forgets a session that has ended', async () => {
  const { call, session, folder } = bench.project({ 'sub/f': '' });
  await call('workdir', { path: 'sub' });
  bench.files.endSession(session.id);
  expect(bench.openHost().workdirs.of(session)).toEqual({ local: folder });
});

it('forgets the files least recently seen, once it remembers too many lines', () => {
  const seenLines = new SeenLinesStore(bench.paths);
  const see = (address) =>
    seenLines.update('session', address, (seen) => {
      for (let line = 1; line <= MOST_REMEMBERED_LINES * 0.4; line++) seen.record(line, 7);
    });
  const remembered = () => ['a', 'b', 'c'].filter((address) => seenLines.of('session', address).size > 0);
  ['a', 'b', 'a'].forEach(see);
  expect(remembered()).toEqual(['a', 'b']);
  see('c');
  expect(remembered()).toEqual(['a', 'c']);
});
