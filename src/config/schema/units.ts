import * as z from 'zod';

export const KiB = 1024;
export const MiB = 1024 * KiB;
export const GiB = 1024 * MiB;

// A Node timer fires at once when given more than 2^31 ms.
const LONGEST_TIMER_SECONDS = 2_147_483;

export const text = z.string();
export const filledText = z.string().min(1);
export const texts = z.array(text);
export const namedTexts = z.record(text, text);
const positive = z.number().positive();
export const duration = positive.max(LONGEST_TIMER_SECONDS);
const amount = z.int().positive();
const boolean = z.boolean();

// `about` is the key's hover in the editor, and its line in the manual.
export const optional = <Schema extends z.ZodType>(schema: Schema, about: string) =>
  schema.optional().describe(about);

export const defaulted = <Schema extends z.ZodType>(
  schema: Schema,
  fallback: z.core.util.NoUndefined<z.output<Schema>>,
  about: string,
) => schema.default(fallback).describe(about);

export const seconds = (fallback: number, about: string) => defaulted(duration, fallback, about);
export const days = (fallback: number, about: string) => defaulted(positive, fallback, about);
export const count = (fallback: number, about: string) => defaulted(amount, fallback, about);
export const flag = (fallback: boolean, about: string) => defaulted(boolean, fallback, about);
