// Writes the editor's JSON Schema and the manual's tables of keys. Run it after changing src/config/schema/.
import { build } from 'esbuild';
import { readFileSync, writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';

const MANUAL = 'docs/reference/configuration.md';
const MARK = '<!-- scripts/config-schema.mjs writes the rest of this page. -->';
const UNITS = { GiB: 2 ** 30, MiB: 2 ** 20, KiB: 2 ** 10 };

const { outputFiles } = await build({
  entryPoints: ['src/config/schema/json-schema.ts'],
  bundle: true,
  format: 'esm',
  write: false,
});
const { configJsonSchema } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
const schema = configJsonSchema();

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
  return [
    `| \`${key}\` | ${defaultOf(key, node)} | ${about}${choices} |`,
    ...childrenOf(key, node).flatMap(rowsOf),
  ];
}

function section(title, about, keys) {
  const table = keys.length > 0 ? ['| Key | Default | Meaning |', '|-|-|-|', ...keys.flatMap(rowsOf)] : [];
  return `### ${title}\n\n${about}\n\n${table.join('\n')}`;
}

const { servers, $schema, ...sections } = schema.properties;
const verifierKeys = sections.verify.items.properties.effect.anyOf.flatMap((kind) =>
  childrenOf('VERIFIER', kind),
);
const reference = [
  ...Object.entries(sections).map(([key, node]) =>
    section(`\`${key}\``, node.description, childrenOf(key, node)),
  ),
  section(
    'Verifiers',
    'An `effect` or an `outcome` has one of `file`, `url`, `command`, `tool` and `judge`. See [Health](health.md).',
    verifierKeys.filter(([key], index) => verifierKeys.findIndex(([other]) => other === key) === index),
  ),
];

async function write(filepath, text) {
  writeFileSync(filepath, await format(text, { ...(await resolveConfig(filepath)), filepath }));
}

await write('media/callkeeper.schema.json', JSON.stringify(schema));
await write(MANUAL, [readFileSync(MANUAL, 'utf8').split(MARK)[0] + MARK, ...reference].join('\n\n'));
