import * as z from 'zod';
import { duration, filledText, optional, text, texts } from './units';

const common = {
  contains: optional(text, 'Text that must be present.'),
  timeoutSeconds: optional(duration, 'Overrides limits.verifierSeconds.'),
};

// Strict, because a misspelt expectation that was ignored would pass a call unchecked.
export const verifierSchema = z.union([
  z.strictObject({
    file: filledText.describe('A file that must exist.'),
    sha256: optional(text, 'The hash that it must have.'),
    ...common,
  }),
  z.strictObject({
    url: filledText.describe('An address to GET.'),
    status: optional(z.int(), 'The status that it must return. Any 2xx by default.'),
    ...common,
  }),
  z.strictObject({
    command: z
      .union([filledText, texts.min(1)])
      .describe('A Bash command, or a program and its arguments, that must exit with 0.'),
    equals: optional(text, 'What it must print.'),
    ...common,
  }),
  z.strictObject({
    tool: filledText.describe('A read-only tool to call.'),
    arguments: optional(z.record(text, z.unknown()), 'The arguments for that tool.'),
    equals: optional(z.unknown(), 'The text or structured content that it must return.'),
    ...common,
  }),
  z.strictObject({
    judge: filledText.describe('A yes-or-no question about the result, for a model. Weaker evidence.'),
    timeoutSeconds: common.timeoutSeconds,
  }),
]);

export const verifySchema = z.strictObject({
  tool: filledText.describe('A tool name as agents see it. * matches any text.'),
  command: optional(filledText, 'Only for shell calls that run this command. * matches any text.'),
  add: optional(z.boolean(), 'Its verifiers run as well as those of other entries, and replace none.'),
  key: optional(texts, 'The arguments that make two calls the same operation.'),
  effect: optional(verifierSchema, "Shows, at the destination, that the call's change happened."),
  outcome: optional(verifierSchema, 'Shows that the call achieved what it was for.'),
  retries: optional(z.int().min(0).max(5), 'How often to repeat a read-only call that failed.'),
});

export type Verifier = z.infer<typeof verifierSchema>;
