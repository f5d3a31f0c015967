import * as z from 'zod';

// Evidence holds hashes and identifiers, never arguments, content or tokens. Times are epoch ms.

const sessionSchema = z.object({
  authorization: z.enum(['none_needed', 'granted', 'missing', 'insufficient_scope']),
  resource: z.string().optional(),
  scope: z.string().optional(),
  requested_revision: z.string().optional(),
  /** Absent until a handshake or discovery succeeds. */
  agreed_revision: z.string().optional(),
  /** Set when the two sides share no revision: what the helper says that it speaks. */
  helper_revisions: z.array(z.string()).optional(),
  capabilities: z.array(z.string()).optional(),
  host_capabilities: z.array(z.string()).optional(),
  missing_capabilities: z.array(z.string()).optional(),
  established_at: z.number().optional(),
});

const catalogSchema = z.object({
  /** Every page was read. */
  complete: z.boolean(),
  hash: z.string(),
  tools: z.number(),
  pages: z.number(),
  refreshed_at: z.number(),
  /** The latest list changes, and whether a refresh followed each. */
  changes: z.array(z.object({ at: z.number(), refreshed: z.boolean() })),
  /** Refreshes that failed in a row. The second is an incident. */
  failed_refreshes: z.number().optional(),
});

const replySchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('result') }),
  /** An agent never said how its own call ended, or whether it ran. */
  z.object({ kind: z.literal('unreported') }),
  /** `isError`, or a non-zero exit. */
  z.object({ kind: z.literal('tool_error') }),
  /** A JSON-RPC error, or a reply that breaks the protocol or the tool's schema. */
  z.object({ kind: z.literal('protocol_error'), error_class: z.string(), code: z.number().optional() }),
  /** We stopped a process and saw it exit, so nothing about it is unknown. */
  z.object({ kind: z.literal('stopped') }),
  /** The request never left the host. */
  z.object({ kind: z.literal('not_sent') }),
  /** The request left, and no reply came. */
  z.object({
    kind: z.literal('lost'),
    cause: z.enum([
      'idle_timeout',
      'absolute_timeout',
      'cancelled',
      'crash',
      'disconnected',
      'too_large',
      'host_ended',
    ]),
  }),
]);

const requestSchema = z.object({
  method: z.string().optional(),
  id: z.union([z.string(), z.number()]).optional(),
  read_only: z.boolean().optional(),
  sent_at: z.number().optional(),
  idle_seconds: z.number().optional(),
  absolute_deadline: z.number().optional(),
  progress: z
    .object({ valid: z.number(), inconsistent: z.number(), last_at: z.number().optional() })
    .optional(),
  cancelled_at: z.number().optional(),
  /** The user or the agent cancelled it, and no clock or shutdown did. */
  on_purpose: z.boolean().optional(),
  /** A command whose agent reports no exit status, so that its reply claims no success. */
  status_unknown: z.boolean().optional(),
  attempts: z.number().optional(),
  reply: replySchema.optional(),
  replied_at: z.number().optional(),
});

const receiptSchema = z.object({
  /** `inconclusive`: it ran, and what it found is no evidence of this call's work. */
  status: z.enum(['passed', 'failed', 'could_not_run', 'inconclusive']),
  at: z.number(),
  /** A fixed phrase of ours, such as "the file is missing". */
  reason: z.string().optional(),
  /** SHA-256 of what the verifier saw. */
  digest: z.string().optional(),
});

const checkSchema = z.object({
  /**
   * Chosen before the call. `hash` identifies its configuration. An effect verifier of kind `outcome` records
   * that none was configured, which differs from evidence that is missing.
   */
  verifier: z
    .object({
      kind: z.enum([
        'file',
        'url',
        'command',
        'tool',
        'judge',
        'read_back',
        'tests',
        'git',
        'user',
        'agent',
        'outcome',
      ]),
      hash: z.string().optional(),
    })
    .optional(),
  receipt: receiptSchema.optional(),
});

export const evidenceSchema = z.object({
  session: sessionSchema.optional(),
  catalog: catalogSchema.optional(),
  request: requestSchema.optional(),
  effect: checkSchema.extend({ operation_key: z.string().optional() }).optional(),
  outcome: checkSchema.optional(),
});

export type Evidence = z.infer<typeof evidenceSchema>;
export type SessionEvidence = z.infer<typeof sessionSchema>;
export type CatalogEvidence = z.infer<typeof catalogSchema>;
export type RequestEvidence = z.infer<typeof requestSchema>;
export type ReplyEvidence = z.infer<typeof replySchema>;
export type Receipt = z.infer<typeof receiptSchema>;
export type Check = z.infer<typeof checkSchema>;

/** Later evidence replaces the session and catalog whole, and the other layers field by field. */
export function addEvidence(known: Evidence, added: Evidence | undefined): Evidence {
  if (!added) return known;
  return {
    session: added.session ?? known.session,
    catalog: added.catalog ?? known.catalog,
    request: both(known.request, added.request),
    effect: both(known.effect, added.effect),
    outcome: both(known.outcome, added.outcome),
  };
}

function both<Fields extends object>(first?: Fields, second?: Fields): Fields | undefined {
  // Node 20 takes six times as long over a spread that gains fields, and every call comes here often.
  return first && second ? Object.assign({}, first, second) : (second ?? first);
}
