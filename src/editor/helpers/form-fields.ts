// The flat forms that MCP's elicitation allows, as fields that a quick input can ask for.
import * as z from 'zod';

const titled = z.array(z.object({ const: z.string(), title: z.string().optional() }));
const listed = z.object({
  enum: z.array(z.string()).optional(),
  enumNames: z.array(z.string()).optional(),
  oneOf: titled.optional(),
  anyOf: titled.optional(),
});

const propertySchema = z.looseObject({
  ...listed.shape,
  type: z.enum(['string', 'number', 'integer', 'boolean', 'array']),
  title: z.string().optional(),
  description: z.string().optional(),
  default: z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]).optional(),
  items: listed.loose().optional(),
});

const formSchema = z.object({
  properties: z.record(z.string(), propertySchema).default({}),
  required: z.array(z.string()).default([]),
});

export type FieldValue = string | number | boolean | string[];

export type FormField = ReturnType<typeof fieldsOf>[number];
type Choice = { label: string; value: string | boolean };

function optionsOf({ enum: values, enumNames, oneOf, anyOf }: z.infer<typeof listed>): Choice[] {
  return (
    (oneOf ?? anyOf)?.map((option) => ({ label: option.title ?? option.const, value: option.const })) ??
    values?.map((value, index) => ({ label: enumNames?.[index] ?? value, value })) ??
    []
  );
}

const YES_OR_NO: Choice[] = [
  { label: 'Yes', value: true },
  { label: 'No', value: false },
];

const FORMATS: readonly unknown[] = ['email', 'uri', 'date', 'date-time'];
const BOUNDS = ['type', 'minLength', 'maxLength', 'minimum', 'maximum', 'minItems', 'maxItems'];

/** Throws if the schema is not such a form. */
export function fieldsOf(requestedSchema: unknown) {
  const { properties, required } = formSchema.parse(requestedSchema ?? {});
  return Object.entries(properties).map(([name, property]) => {
    const { type } = property;
    const options = type === 'boolean' ? YES_OR_NO : optionsOf(property.items ?? property);
    const typed = type === 'string' ? 'text' : 'number';
    // Only the keywords of the specification, so that a helper's own pattern never runs here.
    const bounds = Object.fromEntries(Object.entries(property).filter(([key]) => BOUNDS.includes(key)));
    // zod knows more formats, and its expressions for some of them backtrack.
    if (FORMATS.includes(property.format)) bounds.format = property.format;
    const schema = z.fromJSONSchema({ ...bounds, items: {} });
    return {
      name,
      title: property.title ?? name,
      description: property.description,
      required: required.includes(name),
      kind: type === 'array' ? 'many' : options.length > 0 ? 'one' : typed,
      options,
      initial: property.default,
      /** Why the helper would not take this value, if it would not. */
      faultOf: (value: unknown) => schema.safeParse(value).error?.issues[0]?.message,
    } as const;
  });
}
