import { AjvJsonSchemaValidator as OlderValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/server/validators/ajv';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { widenOutputSchema } from '../../src/helpers/catalog/output-schema';
import { jobHandle } from '../../src/contracts/job';

const number = { type: 'number' };
const object = (properties, more?) => ({ type: 'object', properties, required: ['a'], ...more });

const schemas = {
  closed: object({ a: number }, { additionalProperties: false }),
  $defs: object({ a: { $ref: '#/$defs/n' } }, { $defs: { n: number } }),
  definitions: object(
    { a: { $ref: '#/definitions/n' } },
    { $schema: 'http://json-schema.org/draft-07/schema#', definitions: { n: number } },
  ),
  'a root that is a reference': { type: 'object', $ref: '#/$defs/o', $defs: { o: object({ a: number }) } },
  recursion: object({ a: number, b: { $ref: '#' } }),
  'a pointer to a property': object({ a: number, b: { $ref: '#/properties/a' } }),
  'a definition that points back': object(
    { a: number, b: { $ref: '#/$defs/r' } },
    { $defs: { r: { $ref: '#' } } },
  ),
  'an $id': object(
    { a: number, b: { $ref: 'https://example.com/s#/properties/a' } },
    { $id: 'https://example.com/s' },
  ),
  'an inner $id': object({
    a: number,
    b: object({ a: number, b: { $ref: '#/properties/a' } }, { $id: 'https://example.com/inner' }),
  }),
  'its own anyOf': object(
    { a: { $ref: '#/anyOf/0/properties/b' } },
    { anyOf: [{ properties: { b: number } }] },
  ),
  'properties named like keywords': object({ a: number, const: { $ref: '#' }, $ref: number }),
  'data that looks like a reference': object({ a: { enum: [1, { $ref: '#' }] } }),
  'an array': { type: 'array', items: { anyOf: [number, { $ref: '#' }] } },
};

const handle = jobHandle('some-job', 'running');
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(1, 'x', { a: 1 }, { $ref: '#' }, handle),
    fc.array(tie('value'), { maxLength: 2 }),
    fc.record({ a: fc.constant(1), b: tie('value') }),
    fc.dictionary(fc.constantFrom('a', 'b', 'const', '$ref'), tie('value'), { noNullPrototype: true }),
  ),
}));

test.each(Object.entries(schemas))(
  'a schema with %s admits a job handle, our note, and nothing else new',
  (_, schema) => {
    for (const Validator of [OlderValidator, AjvJsonSchemaValidator]) {
      const own = new Validator().getValidator(schema);
      const widened = new Validator().getValidator(widenOutputSchema(schema));
      expect(widened(handle).valid).toBe(true);
      expect(widened({ callkeeper_note: 'Note.', a: 'stray' }).valid).toBe(true);
      const other = value.filter((data) => data !== handle);
      fc.assert(fc.property(other, (data) => widened(data).valid === own(data).valid));
    }
  },
);

test('an object schema stays one at its root, as older agents require', () => {
  expect(widenOutputSchema(schemas.closed).type).toBe('object');
});
