import { afterAll, beforeAll, expect, test } from 'vitest';
import { received, scripted } from '../fixtures/helpers/scripted';
import { hosted } from '../fixtures/own-host';

const REVISIONS = ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25', '2026-07-28'];
let own;

beforeAll(async () => {
  own = await hosted({
    ...Object.fromEntries(REVISIONS.map((revision) => [revision, scripted(['--revision', revision])])),
    slow: scripted(['--revision', '2026-07-28', '--delay', '3200']),
    ancient: scripted(['--revision', '2023-01-01']),
    future: scripted(['--revision', '2030-01-01']),
  });
});
afterAll(() => own.stop());

test.each(REVISIONS)('a helper that speaks only %s is reached', async (revision) => {
  expect((await own.call(`${revision}__echo`, { text: 'hi' })).result).toEqual({
    content: [{ type: 'text', text: 'hi' }],
  });
  expect(own.status(revision)).toMatchObject({ revision, health: undefined });
});

test('a modern helper that starts slowly is not taken for an old one', () => {
  expect(own.status('slow')).toMatchObject({ state: { kind: 'running' }, revision: '2026-07-28' });
});

test('a helper that ignores the probe, or dies on it, is probed once ever', async () => {
  const first = await hosted((file) => ({
    ignore: scripted(['--probe', 'ignore', '--log', file('ignore')]),
    exit: scripted(['--probe', 'exit', '--log', file('exit')]),
  }));
  const names = ['ignore', 'exit'];
  for (const name of names) expect(first.status(name).state.kind).toBe('running');
  await first.host.close('stop');

  const later = await hosted({}, { paths: first.paths });
  for (const name of names) {
    expect((await later.call(`${name}__echo`, { text: 'hi' })).text).toBe('hi');
    expect(received(first.file(name), 'server/discover')).toHaveLength(1);
  }
  await later.stop();
  await first.stop();
});

test.each([
  ['ancient', '2023-01-01'],
  ['future', '2030-01-01'],
])('a helper that is too %s is incompatible, and both sides are shown', (name, revision) => {
  const { state, health } = own.status(name);
  expect(state).toMatchObject({ kind: 'failed', cause: expect.stringContaining(revision) });
  expect(health).toMatchObject({
    health: 'incompatible_session',
    reason: expect.stringMatching(`2026-07-28.*${revision}`),
  });
  expect(own.discoveries(name).map((record) => record.health)).toEqual(['incompatible_session']);
});
