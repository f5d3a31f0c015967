import { asJson, isJson, isTooDeep, withoutNulls, type Json } from '../../json/values';
import { orNothing } from '../../errors/caught';
import { parseJson } from '../../json/parse';
import { roundNumbers } from '../../json/exact-number';

const TYPES = ['string', 'number', 'integer', 'boolean', 'array', 'object'];
const HINTS = ['readOnlyHint', 'destructiveHint', 'idempotentHint', 'openWorldHint'];

/**
 * Mends the slips that leave no doubt about what a tool takes. An agent refuses a whole list for one of them.
 * A well-formed tool comes back equal, so that its pin holds.
 */
export function repairTool(tool: Json): Json {
  const { inputSchema: named, annotations, execution, icons, outputSchema, _meta, ...rest } = tool;
  // Without this, a tool in the spelling of a model's API would be offered as taking no arguments.
  const inputSchema = decoded(
    named ?? tool.input_schema ?? (isJson(tool.parameters) ? tool.parameters : undefined),
  );
  for (const key of ['title', 'description']) {
    const lines = [rest[key]].flat().filter((line) => typeof line === 'string');
    if (lines.length > 0) rest[key] = lines.join('\n');
    else delete rest[key];
  }
  return {
    ...rest,
    inputSchema: repairInputSchema(isEmpty(inputSchema) || inputSchema === true ? {} : inputSchema),
    ...(isJson(annotations) && { annotations: repairAnnotations(annotations) }),
    ...(isJson(execution) && { execution: withoutNulls(execution) }),
    ...(Array.isArray(icons) && { icons: icons.map((icon) => withoutNulls(asJson(icon))) }),
    // Only validators read an output schema, and they work in doubles.
    ...(isJson(outputSchema) && { outputSchema: roundNumbers(withoutNullKeywords(outputSchema)) }),
    ...(isJson(_meta) && { _meta }),
  };
}

/** A schema that was serialized twice. */
function decoded(schema: unknown): unknown {
  const parsed = typeof schema === 'string' ? orNothing(() => parseJson(schema)) : undefined;
  return isJson(parsed) && !isTooDeep(parsed) ? parsed : schema;
}

/** PHP and Lua write an empty map as an empty list. */
const isEmpty = (value: unknown) => value === undefined || (Array.isArray(value) && value.length === 0);

/** A hint that is not a boolean claims nothing, which is the safe reading. */
function repairAnnotations(annotations: Json): Json {
  const isKept = ([key, value]: [string, unknown]) =>
    HINTS.includes(key)
      ? typeof value === 'boolean'
      : key === 'title'
        ? typeof value === 'string'
        : value !== null;
  return Object.fromEntries(Object.entries(annotations).filter(isKept));
}

function withoutNullKeywords(schema: Json): Json {
  const isKept = ([key, value]: [string, unknown]) => value !== null || key === 'default' || key === 'const';
  return Object.fromEntries(Object.entries(schema).filter(isKept));
}

function repairInputSchema(given: unknown): unknown {
  if (!isJson(given)) return given;
  const schema = withoutNullKeywords(given);
  const { type = 'object', properties, required } = schema;
  // Arguments are always an object, so a schema that allows other types as well means only that one.
  if ([type].flat().some((name) => typeof name === 'string' && name.toLowerCase() === 'object'))
    schema.type = 'object';
  if (isJson(properties))
    schema.properties = Object.fromEntries(
      Object.entries(properties).map(([name, of]) => [name, asSchema(of)]),
    );
  else if (properties !== undefined && isEmpty(properties)) schema.properties = {};
  if (Array.isArray(required)) schema.required = required.filter((name) => typeof name === 'string');
  else if (typeof required === 'string') schema.required = [required];
  // Draft 3 had a boolean here, which says nothing about the arguments.
  else delete schema.required;
  return schema;
}

/** JSON Schema allows `true` and `false`, but an older agent refuses a list that has one as a property. */
function asSchema(schema: unknown): Json {
  if (isJson(schema)) return schema;
  if (schema === false) return { not: {} };
  if (schema === true || schema === null || isEmpty(schema)) return {};
  if (typeof schema === 'string' && TYPES.includes(schema)) return { type: schema };
  throw new Error('a property of its inputSchema is not a schema');
}
