import * as z from 'zod';
import { parseLineRef } from './text/line-id';

const NOT_A_LINE = 'must be a line id as view shows it, such as "12:a3f0", or a whole number';

/** Refuses unknown arguments: dropping a misspelt one could change the call, such as a range into one line. */
export function strictObject<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `there is no ${issue.keys.join(' or ').slice(0, 200)} here, only ${Object.keys(shape).join(', ')}`
        : undefined,
  });
}

export const pathArgument = (about: string) =>
  z
    .string()
    .min(1)
    .max(4096)
    .refine((path) => !path.includes('\0'), 'cannot contain a NUL character')
    .describe(about);

export const lineArgument = (about: string) =>
  z
    // Some agents keep only the first type of a union, and a string can hold a number too.
    .union([z.string(), z.number()], NOT_A_LINE)
    .describe(about)
    .transform((given, context) => {
      const ref = parseLineRef(given);
      if (ref) return ref;
      context.addIssue(NOT_A_LINE);
      return z.NEVER;
    });

/** A place to write at. A bare number is safe only where it cannot go stale. */
export const anchorArgument = (about: string) =>
  lineArgument(about).refine(({ line, tag }) => tag !== undefined || line === 0 || line === -1, {
    message:
      'must be a line id as view shows it, such as "12:a3f0". The only bare numbers are 0 and -1, to insert',
  });
