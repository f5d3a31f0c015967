import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { CatalogCache } from '../../src/helpers/catalog/catalog';
import { Refresher } from '../../src/helpers/catalog/refresher';
import { received, scripted } from '../fixtures/helpers/scripted';
import { definitions } from '../fixtures/helpers/scripted-tools.mjs';
import { hosted } from '../fixtures/own-host';

const OWN = definitions.length;
const MOST = OWN + 5;
const tool = (name, more = {}) => ({ name, inputSchema: { type: 'object' }, ...more });
const extra = (count) => Array.from({ length: count }, (_, index) => tool(`extra${index}`));
const ODD = tool('odd.name', { future: { field: 1 }, _meta: { a: 1 }, annotations: { title: 'Odd' } });
const MALFORMED = [
  null,
  { name: 'no_schema', inputSchema: 'none' },
  tool(''),
  tool('echo'),
  tool('surrogate', { description: '\ud800' }),
  tool('stringy', { inputSchema: { type: 'string' } }),
  tool('dangling', { outputSchema: { type: 'object', properties: { a: { $ref: '#/$defs/gone' } } } }),
  tool('nulls', { description: null }),
  ODD,
];
let own;

beforeAll(async () => {
  own = await hosted(
    (file) => {
      const withTools = (name, tools, ...flags) => {
        writeFileSync(file(name), JSON.stringify(tools));
        return scripted(['--tools', file(name), '--log', file(`${name}.log`), ...flags]);
      };
      return {
        paged: withTools('paged', extra(1), '--page', '1'),
        overpaged: withTools('overpaged', extra(2), '--page', '1'),
        full: withTools('full', extra(5)),
        overfull: withTools('overfull', extra(6)),
        old: withTools('old', []),
        new: withTools('new', [], '--revision', '2026-07-28'),
        badold: withTools('badold', MALFORMED),
        badnew: withTools('badnew', MALFORMED, '--revision', '2026-07-28'),
        loop: withTools('loop', [], '--loop'),
        hung: scripted(['--hang-list'], { listWaitSeconds: 0.1 }),
      };
    },
    { config: { limits: { catalogTools: MOST, catalogPages: OWN + 1 } } },
  );
});
afterAll(() => own.stop());

const listings = (name) => received(own.file(`${name}.log`), 'tools/list');

test('every page is read, up to the limits and no further', () => {
  expect(own.discoveries('paged')[0].evidence.catalog).toMatchObject({
    complete: true,
    pages: OWN + 1,
    tools: OWN + 1,
  });
  expect(own.status('full')).toMatchObject({ toolCount: MOST, health: undefined });
  for (const [name, limit, toolCount] of [
    ['overpaged', 'catalogPages', OWN + 1],
    ['overfull', 'catalogTools', MOST],
  ]) {
    expect(own.status(name)).toMatchObject({ toolCount, health: { health: 'stale_catalog' } });
    expect(own.status(name).omissions[0]).toContain(limit);
  }
});

test('the list is in a stable order, and the same array until it changes', () => {
  const keys = own.helpers.tools().map(({ helper, definition }) => `${helper} ${definition.name}`);
  expect(keys).toEqual(keys.toSorted());
  expect(own.helpers.tools()).toBe(own.helpers.tools());
});

test('the hash covers names and schemas, whatever the era or the paging', () => {
  const hash = (name) => own.discoveries(name)[0].evidence.catalog.hash;
  expect(hash('old')).toBe(hash('new'));
  expect(hash('old')).toBe(hash('loop'));
  expect(hash('old')).not.toBe(hash('paged'));
});

test.each(['badold', 'badnew'])(
  'malformed tools of %s are left out with a reason, and spoil nothing',
  async (name) => {
    expect(own.toolsOf(name).filter((each) => !own.toolsOf('old').includes(each))).toEqual([
      'dangling',
      'nulls',
      'odd.name',
    ]);
    expect(own.status(name).omissions).toHaveLength(7);
    expect(own.status(name).health).toBeUndefined();
    const find = (own_) =>
      own.helpers.tools().find(({ helper, definition }) => helper === name && definition.name === own_);
    expect(find('dangling').definition).toEqual(tool('dangling'));
    expect(find('odd.name').definition).toEqual(ODD);
    expect((await own.call(find('odd.name').name)).text).toBe('odd.name');
  },
);

test('a looping cursor gets one rediscovery, is then an incident, and its tools still work', async () => {
  const { text, record } = await own.call('loop__echo', { text: 'hi' });
  expect(text).toContain('hi');
  expect(record()).toMatchObject({
    health: 'stale_catalog',
    evidence: { catalog: { complete: false, failed_refreshes: 2 } },
  });
  expect(listings('loop').filter(({ params }) => !params.cursor)).toHaveLength(2);
});

test('a helper that never lists holds up nobody', async () => {
  await own.helpers.ready();
  expect(own.status('hung')).toMatchObject({ state: { kind: 'starting' }, toolCount: undefined });
});

test.each(['old', 'new'])('a list change of the %s era is read, announced and recorded', async (name) => {
  const lists = [];
  own.helpers.on('list', (kind) => lists.push(kind));
  writeFileSync(own.file(name), JSON.stringify([tool('fresh')]));
  await own.call(`${name}__announce`);
  await expect.poll(() => own.toolsOf(name)).toContain('fresh');
  expect(lists).toEqual(['tools']);
  const { record } = await own.call(`${name}__fresh`);
  expect(record().evidence.catalog.changes).toEqual([{ at: expect.any(Number), refreshed: true }]);
  await expect.poll(() => own.discoveries(name).map(({ tool }) => tool)).toEqual(['start', 'tools/list']);
});

test('a change with no refresh is stale, and a refresh clears it, on the record too', async () => {
  const before = listings('old').length;
  writeFileSync(own.file('old'), 'not JSON');
  await own.call('old__announce');
  const { record } = await own.call('old__echo');
  expect([record().health, own.status('old').health.health]).toEqual(['stale_catalog', 'stale_catalog']);
  await expect.poll(() => listings('old')).toHaveLength(before + 2);

  writeFileSync(own.file('old'), JSON.stringify([tool('fresh')]));
  await own.call('old__announce');
  await expect.poll(() => [record().health, own.status('old').health]).toEqual(['unverified', undefined]);
});

test('a cached tool that has changed is not run as it was approved', async () => {
  await own.helpers.stop('full');
  writeFileSync(own.file('full'), JSON.stringify([tool('extra0', { description: 'Now it deletes.' })]));
  const { text, record } = await own.call('full__extra0');
  expect(text).toContain('changed or withdrew this tool');
  expect(record().evidence.request.reply).toEqual({ kind: 'not_sent' });
  expect(received(own.file('full.log'), 'tools/call')).toEqual([]);
  expect((await own.call('full__extra0')).text).toBe('extra0');
});

test('a helper that announces a change at every reading is read ever more seldom', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  let readings = 0;
  const refresher = new Refresher(async () => {
    readings++;
    await Promise.resolve();
    refresher.request();
  });
  refresher.request();
  await vi.advanceTimersByTimeAsync(600_000);
  vi.useRealTimers();
  expect(readings).toBe(25);
});

test('the stored sample opens, and a cache that is damaged or for another command is only empty', () => {
  const state = own.file('sample');
  cpSync(join(import.meta.dirname, '../fixtures/formats/catalog'), join(state, 'catalogs'), {
    recursive: true,
  });
  writeFileSync(join(state, 'catalogs/damaged.json'), '{');
  const cache = new CatalogCache({ state });
  expect(cache.load('v1', 'sample')).toMatchObject({
    era: 'legacy',
    tools: [{ name: 'echo' }],
    evidence: { complete: true },
  });
  expect([cache.load('v1', 'other').tools, cache.load('damaged', 'sample').tools]).toEqual([[], []]);
});
