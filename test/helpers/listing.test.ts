import {
  PromptSchema,
  ResourceSchema,
  ResourceTemplateSchema,
  ToolSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { configSchema } from '../../src/config/schema/config';
import { SchemaChecker } from '../../src/patterns/schema-checker';
import { dropUnusableSchemas, readList } from '../../src/helpers/catalog/listing';

const common = {
  name: 'a',
  title: 'A',
  description: 'It is.',
  icons: [{ src: 'data:,', mimeType: 'image/png', sizes: ['any'], theme: 'dark' }],
  _meta: { a: 1 },
};
const located = {
  ...common,
  mimeType: 'text/plain',
  annotations: { audience: ['user'], priority: 1, lastModified: '2026-01-01T00:00:00Z' },
};
const tool = {
  ...common,
  inputSchema: { type: 'object', properties: { a: { type: 'string' } }, required: ['a'] },
  annotations: { title: 'A', readOnlyHint: true },
  execution: { taskSupport: 'optional' },
};
const ODD = [undefined, null, true, false, -1, 0.5, '', 'x', [], [null], {}, { toString: 1 }];

/** Copies of `value`, each with one member, at any depth, replaced by one odd value. */
function spoilt(value) {
  if (typeof value !== 'object') return [];
  return Object.entries(value).flatMap(([key, member]) =>
    [...ODD, ...spoilt(member)].map((odd) => Object.assign(structuredClone(value), { [key]: odd })),
  );
}

async function admitted(list, entry) {
  const page = { [list === 'templates' ? 'resourceTemplates' : list]: [JSON.parse(JSON.stringify(entry))] };
  const connection = { offers: () => true, request: async () => page };
  const { entries } = await readList(connection, list, {
    limits: configSchema.parse({}).limits,
    seconds: 60,
  });
  return [...entries.values()];
}

// Such an agent refuses a whole list for one entry, and so would lose every other helper's too.
test.each([
  ['tools', tool, ToolSchema],
  ['prompts', { ...common, arguments: [{ name: 'a', description: 'A', required: true }] }, PromptSchema],
  ['resources', { ...located, uri: 'a://b', size: 1 }, ResourceSchema],
  ['templates', { ...located, uriTemplate: 'a://{b}' }, ResourceTemplateSchema],
])("none of a helper's %s is kept in a form that an older agent refuses", async (list, good, schema) => {
  expect(await admitted(list, good)).toEqual([good]);
  const kept = (await Promise.all(spoilt(good).map((entry) => admitted(list, entry)))).flat();
  expect(kept.filter((entry) => !schema.safeParse(entry).success)).toEqual([]);
});

test('a property whose schema is true or false keeps its tool, and its meaning', async () => {
  const inputSchema = {
    type: 'object',
    properties: { anything: true, nothing: false, text: { type: 'string' } },
  };
  const [kept] = await admitted('tools', { name: 'a', inputSchema });
  expect(kept.inputSchema.properties).toEqual({
    anything: {},
    nothing: { not: {} },
    text: { type: 'string' },
  });
});

const OBJECT = { type: 'object' };
test.each([
  [undefined, OBJECT],
  [null, OBJECT],
  [[], OBJECT],
  [{ anyOf: [OBJECT] }, { ...OBJECT, anyOf: [OBJECT] }],
  [
    { type: ['object', 'null'], required: null, properties: null, default: null },
    { ...OBJECT, default: null },
  ],
  [
    { type: 'OBJECT', required: true, properties: [] },
    { ...OBJECT, properties: {} },
  ],
  [
    { required: 'a', properties: { a: 'string', b: [], c: null } },
    { ...OBJECT, required: ['a'], properties: { a: { type: 'string' }, b: {}, c: {} } },
  ],
])('the input schema %j is offered as %j', async (inputSchema, repaired) => {
  const annotations = { title: null, readOnlyHint: 'true' };
  const offered = await admitted('tools', { name: 'a', inputSchema, annotations });
  expect(offered).toEqual([{ name: 'a', inputSchema: repaired, annotations: {} }]);
});

test('an output schema that refers only to itself is dropped, and a recursive one is kept', async () => {
  const tree = { type: 'object', properties: { child: { $ref: '#' } } };
  const entries = new Map([
    ['endless', { outputSchema: { $ref: '#' } }],
    ['tree', { outputSchema: tree }],
  ]);
  await dropUnusableSchemas({ entries, omissions: [] }, [], new SchemaChecker(resolve('dist')));
  expect([...entries.values()]).toEqual([{}, { outputSchema: tree }]);
});
