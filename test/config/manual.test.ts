import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { configJsonSchema } from '../../src/config/schema/json-schema';
import { parseSettings } from '../../src/config/settings';
import { read } from './home';

const STALE = 'Run: npm run reference';

function keysOf(key, node) {
  const inner = [
    [`${key}.NAME`, node.additionalProperties],
    [`${key}[]`, node.items],
    [key, node],
  ];
  return inner.flatMap(([prefix, holder]) =>
    Object.entries(holder?.properties ?? {}).flatMap(([name, child]) => [
      [`${prefix}.${name}`, typeof child.default === 'object' ? undefined : child.default],
      ...keysOf(`${prefix}.${name}`, child),
    ]),
  );
}

test('the manual lists every key once, with its default', () => {
  const { servers, $schema, ...sections } = configJsonSchema().properties;
  const verifiers = sections.verify.items.properties.effect.anyOf;
  const keys = new Map([
    ...Object.entries(sections).flatMap(([key, node]) => keysOf(key, node)),
    ...verifiers.flatMap((kind) => keysOf('VERIFIER', kind)),
  ]);
  const reference = read('docs/reference/config-keys.md');
  const rows = [...reference.matchAll(/^\| `(\S+)` +\| (?:`(.*?)`)?/gm)];
  expect(
    rows.map(([, key, value]) => [key, value && JSON.parse(value)]),
    STALE,
  ).toEqual([...keys]);
  for (const section of Object.keys(sections)) expect(reference, STALE).toContain(`## \`${section}\``);
});

test('every config example in the manual loads without a warning', () => {
  const pages = [
    'README.md',
    ...readdirSync('docs', { recursive: true })
      .filter((name) => name.endsWith('.md'))
      .map((name) => `docs/${name}`),
  ];
  const examples = pages.flatMap((page) =>
    [...read(page).matchAll(/```jsonc\n(.*?)```/gs)].map(([, text]) => [page, text]),
  );
  expect(examples.length).toBeGreaterThan(0);
  expect(examples.flatMap(([page, text]) => parseSettings(page, text).problems)).toEqual([]);
});
