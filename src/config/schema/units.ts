import * as z from 'zod/mini';
import '../../state/schema-messages';

export const KiB = 1024;
export const MiB = 1024 * KiB;
export const GiB = 1024 * MiB;

// A Node timer fires at once when given more than 2^31 ms.
const LONGEST_TIMER_SECONDS = 2_147_483;

export const text = z.string();
export const filledText = z.string().check(z.minLength(1));
export const texts = z.array(text);
export const namedTexts = z.record(text, text);
export const positive = z.number().check(z.positive());
export const duration = positive.check(z.maximum(LONGEST_TIMER_SECONDS));
export const between = (least: number, most: number) => z.int().check(z.minimum(least), z.maximum(most));
const amount = z.int().check(z.positive());
const boolean = z.boolean();

/** `about` is the hover in the editor. It belongs to this one schema, which no other key may share. */
export function described<Schema extends z.ZodMiniType>(schema: Schema, about: string): Schema {
  z.globalRegistry.add(schema, { description: about });
  return schema;
}

export const required = <Schema extends z.ZodMiniType>(schema: Schema, about: string) =>
  described(schema.clone(), about);

export const optional = <Schema extends z.ZodMiniType>(schema: Schema, about: string) =>
  described(z.optional(schema), about);

export const defaulted = <Schema extends z.ZodMiniType>(
  schema: Schema,
  fallback: z.core.util.NoUndefined<z.output<Schema>>,
  about: string,
) => described(z._default(schema, fallback), about);

export const seconds = (fallback: number, about: string) => defaulted(duration, fallback, about);
export const count = (fallback: number, about: string) => defaulted(amount, fallback, about);
export const flag = (fallback: boolean, about: string) => defaulted(boolean, fallback, about);
