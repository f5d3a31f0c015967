import * as z from 'zod';
import { hasOtherVariable } from '../../patterns/folder-variables';
import { defaulted, filledText, flag, optional, seconds } from './units';

const decision = z.enum(['allow', 'ask', 'deny']);

// Strict, because a misspelt condition that was ignored would widen the rule.
const ruleSchema = z.strictObject({
  tool: optional(filledText, 'A built-in tool, or helper__tool. * matches any text.'),
  command: optional(filledText, 'A shell command. * matches any text.'),
  path: optional(
    filledText
      .refine(
        (path) => !/^ssh:\/\/[^/]*\/~/.test(path),
        'cannot have ~ after ssh://; give the full path on that host',
      )
      .refine(
        (path) => !hasOtherVariable(path),
        'cannot have this variable; give the full path, or start it with ~/',
      ),
    'A glob, absolute or relative to the workspace.',
  ),
  decision: decision.describe('What happens to a call that matches.'),
});

export const approvalsSchema = z.object({
  default: defaulted(decision, 'ask', 'What happens to a call that no rule or grant covers.'),
  allowReadOnlyCommands: flag(
    true,
    'Where the default is to ask, runs a command unasked if it only reads inside the workspace.',
  ),
  timeoutSeconds: seconds(120, 'How long a question waits for an answer.'),
  rules: defaulted(z.array(ruleSchema), [], 'Deny beats ask, and ask beats allow.'),
});

export type Rule = z.infer<typeof ruleSchema>;

export const STRICTNESS: Record<Rule['decision'], number> = { allow: 0, ask: 1, deny: 2 };
