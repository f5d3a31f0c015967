import * as z from 'zod/mini';

// Evidence holds hashes and identifiers, never arguments, content or tokens. Times are epoch ms.

const sessionSchema = z.object({
  authorization: z.enum(['none_needed', 'granted', 'missing', 'insufficient_scope']),
  resource: z.optional(z.string()),
  scope: z.optional(z.string()),
  requested_revision: z.optional(z.string()),
  /** Absent until a handshake or discovery succeeds. */
  agreed_revision: z.optional(z.string()),
  /** Set when the two sides share no revision: what the helper says that it speaks. */
  helper_revisions: z.optional(z.array(z.string())),
  capabilities: z.optional(z.array(z.string())),
  host_capabilities: z.optional(z.array(z.string())),
  missing_capabilities: z.optional(z.array(z.string())),
  established_at: z.optional(z.number()),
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
  failed_refreshes: z.optional(z.number()),
});

const replySchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('result') }),
  /** `isError`, or a non-zero exit. */
  z.object({ kind: z.literal('tool_error') }),
  /** A JSON-RPC error, or a reply that breaks the protocol or the tool's schema. */
  z.object({ kind: z.literal('protocol_error'), error_class: z.string(), code: z.optional(z.number()) }),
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
  method: z.optional(z.string()),
  id: z.optional(z.union([z.string(), z.number()])),
  read_only: z.optional(z.boolean()),
  sent_at: z.optional(z.number()),
  idle_seconds: z.optional(z.number()),
  absolute_deadline: z.optional(z.number()),
  progress: z.optional(
    z.object({ valid: z.number(), inconsistent: z.number(), last_at: z.optional(z.number()) }),
  ),
  cancelled_at: z.optional(z.number()),
  attempts: z.optional(z.number()),
  reply: z.optional(replySchema),
  replied_at: z.optional(z.number()),
});

const receiptSchema = z.object({
  status: z.enum(['passed', 'failed', 'could_not_run']),
  at: z.number(),
  /** A fixed phrase of ours, such as "the file is missing". */
  reason: z.optional(z.string()),
  /** SHA-256 of what the verifier saw. */
  digest: z.optional(z.string()),
});

const checkSchema = z.object({
  /**
   * Chosen before the call. `hash` identifies its configuration. An effect verifier of kind `outcome`
   * says that none was set, so that this cannot be confused with evidence that went missing.
   */
  verifier: z.optional(
    z.object({
      kind: z.enum(['file', 'url', 'command', 'tool', 'judge', 'read_back', 'user', 'agent', 'outcome']),
      hash: z.optional(z.string()),
    }),
  ),
  receipt: z.optional(receiptSchema),
});

export const evidenceSchema = z.object({
  session: z.optional(sessionSchema),
  catalog: z.optional(catalogSchema),
  request: z.optional(requestSchema),
  effect: z.optional(z.extend(checkSchema, { operation_key: z.optional(z.string()) })),
  outcome: z.optional(checkSchema),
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
