// The config's JSON Schema, and its keys as a page.
import { build } from 'esbuild';
import { join } from 'node:path';
import { checkout } from '../programs.mjs';
import { table } from './markdown.mjs';

const UNITS = { GiB: 2 ** 30, MiB: 2 ** 20, KiB: 2 ** 10 };

export async function configSchema() {
  const { outputFiles } = await build({
    entryPoints: [join(checkout, 'src/config/schema/json-schema.ts')],
    bundle: true,
    format: 'esm',
    write: false,
  });
  const { configJsonSchema } = await import(
    `data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`
  );
  return configJsonSchema();
}

const childrenOf = (key, node) => [
  ...Object.entries(node.properties ?? {}).map(([name, child]) => [`${key}.${name}`, child]),
  ...(node.additionalProperties?.properties ? childrenOf(`${key}.NAME`, node.additionalProperties) : []),
  ...(node.items?.properties ? childrenOf(`${key}[]`, node.items) : []),
];

function defaultOf(key, { default: value }) {
  if (value === undefined || typeof value === 'object') return '';
  const unit = /Bytes/.test(key) && Object.entries(UNITS).find(([, size]) => value % size === 0);
  return `\`${JSON.stringify(value)}\`${unit ? ` (${value / unit[1]} ${unit[0]})` : ''}`;
}

function rowsOf([key, node]) {
  const choices = node.enum ? ` One of ${node.enum.map((choice) => `\`${choice}\``).join(', ')}.` : '';
  const about = node.description.replace(/\$\{.*?\}|\*/g, '`$&`');
  return [[`\`${key}\``, defaultOf(key, node), about + choices], ...childrenOf(key, node).flatMap(rowsOf)];
}

const section = (title, about, keys) => [
  `## ${title}`,
  about,
  table(['Key', 'Default', 'Meaning'], keys.flatMap(rowsOf)),
];

export function configKeysPage(schema) {
  const { servers, $schema, ...sections } = schema.properties;
  const verifierKeys = sections.verify.items.properties.effect.anyOf.flatMap((kind) =>
    childrenOf('VERIFIER', kind),
  );
  return [
    '# Config keys',
    '[Configuration](configuration.md) says where the files are, and how they combine.',
    ...Object.entries(sections).flatMap(([key, node]) =>
      section(`\`${key}\``, node.description, childrenOf(key, node)),
    ),
    ...section(
      'Verifiers',
      'An `effect` or an `outcome` has one of `file`, `url`, `command`, `tool` and `judge`. See [verifiers](health.md#verifiers).',
      verifierKeys.filter(([key], index) => verifierKeys.findIndex(([other]) => other === key) === index),
    ),
  ];
}
