import { join } from 'node:path';
import * as z from 'zod';
import { SealedFileStore } from '../secrets/sealed-file-store';
import { WORKSPACE_STORES } from '../state/stores';
import type { WorkspacePaths } from '../state/workspace-paths';

const optionalText = z.string().optional();

const missedSchema = z.object({
  /** The id of the call that asked. */
  id: z.string(),
  session: z.object({ id: z.string(), agent: z.string(), profile: optionalText }),
  /** A digest of what the call is, by which its retry is known. */
  identity: z.string(),
  /** A digest of what else its question showed, and rested on. */
  terms: z.string(),
  card: z.object({
    agent: z.string(),
    tool: z.string(),
    target: z.string(),
    folder: optionalText,
    risk: z.string(),
    warning: optionalText,
    why: optionalText,
    changes: optionalText,
    arguments: z.string(),
  }),
  preview: z.object({ path: z.string(), before: z.string(), after: z.string() }).optional(),
  /** It was too large to keep whole, so it cannot be shown and allowed. */
  isCut: z.boolean().optional(),
  /** The command or tool, for its agent: short, with secrets masked. */
  label: z.string(),
  missedAt: z.number(),
  /** It went on to its agent's own prompt. */
  isLeftToPrompt: z.boolean().optional(),
  answer: z
    .object({
      choice: z.enum(['once', 'deny']),
      reason: optionalText,
      at: z.number(),
      /** Its agent has heard of it. */
      isTold: z.boolean().optional(),
    })
    .optional(),
});

/** A question that ended with no answer from the user. */
export type MissedQuestion = z.infer<typeof missedSchema>;

/** Sealed, since a command line may hold a secret and must be shown exactly. */
export function missedStore({ state, home }: Pick<WorkspacePaths, 'state' | 'home'>) {
  return new SealedFileStore(join(state, WORKSPACE_STORES.missedQuestions), missedSchema, home);
}
