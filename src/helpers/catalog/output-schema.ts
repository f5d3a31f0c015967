import { JOB_HANDLE_SCHEMA } from '../../contracts/job';
import type { Json } from '../../json/values';
import { NOTED_SCHEMA } from '../../contracts/results';

const DATA_KEYWORDS = new Set(['const', 'enum', 'default', 'examples']);
const NAME_MAPS = new Set([
  'properties',
  'patternProperties',
  'dependentSchemas',
  'dependencies',
  '$defs',
  'definitions',
]);
const BRANCH = '/anyOf/0';

/**
 * Widens an output schema to also accept a job handle or a result with our note, for agents that validate
 * results. The original moves into an `anyOf` branch, and its `$ref`s are rewritten to match.
 */
export function widenOutputSchema(schema: Json): Json {
  const base = typeof schema.$id === 'string' ? schema.$id.replace(/#$/, '') : '';
  const { $schema, $id, $defs, definitions, ...own } = relocate(schema, base, true) as Json;
  const root = Object.entries({ $schema, $id, $defs, definitions }).filter(
    ([, value]) => value !== undefined,
  );
  return {
    ...Object.fromEntries(root),
    // Revisions before 2026-07-28 require this. The SDK wraps any other schema for them.
    ...(schema.type === 'object' && { type: 'object' }),
    anyOf: [own, JOB_HANDLE_SCHEMA, NOTED_SCHEMA],
  };
}

/** `atRoot` is false inside a subschema with an `$id`, where a bare `#` means that subschema. */
function relocate(node: unknown, base: string, atRoot: boolean): unknown {
  if (Array.isArray(node)) return node.map((item) => relocate(item, base, atRoot));
  if (typeof node !== 'object' || node === null) return node;
  const { $id } = node as Json;
  const own = atRoot && (typeof $id !== 'string' || $id.startsWith('#') || $id.replace(/#$/, '') === base);
  const inner = (value: unknown) => relocate(value, base, own);
  return mapValues(node, (value, keyword) => {
    if (keyword === '$ref' && typeof value === 'string') return relocateRef(value, base, own);
    if (DATA_KEYWORDS.has(keyword)) return value;
    return NAME_MAPS.has(keyword) && typeof value === 'object' && value
      ? mapValues(value, inner)
      : inner(value);
  });
}

function relocateRef(reference: string, base: string, atRoot: boolean): string {
  const [document = '', pointer = ''] = reference.split('#');
  if (document === '' ? !atRoot : document !== base) return reference;
  const staysPut = /^(?:[^/]|\/(?:\$defs|%24defs|definitions)\/)/.test(pointer);
  return staysPut ? reference : `${document}#${BRANCH}${pointer}`;
}

function mapValues(object: object, map: (value: unknown, key: string) => unknown): Json {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value, key)]));
}
