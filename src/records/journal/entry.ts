import { createHash, hash, type KeyObject, sign, verify } from 'node:crypto';
import * as z from 'zod';
import { tryParseJson } from '../../json/values';

// An entry is one line of six tab-separated fields: hash, seq, time, kind, clear JSON, base64 body.
// docs/reference/journal-format.md is the full account.

export const LONGEST_ENTRY = 32 * 1024 * 1024;
/** Far more than a segment holds. Deriving an entry's key takes `seq` hashes, so a damaged `seq` needs a limit. */
export const MAX_ENTRIES = 100_000;

const HASH_LENGTH = 64;
const TAB = 0x09;

export const SIGNED_KINDS = ['checkpoint', 'inherited', 'pruned', 'end'] as const;
export type SignedKind = (typeof SIGNED_KINDS)[number];
export type EntryKind = 'header' | 'calls' | SignedKind;

export interface Entry {
  hash: string;
  seq: number;
  at: number;
  kind: string;
  clear: string;
  body: Buffer;
}

/** The unencrypted facts about one batch of a call's events. Recovery needs no more than these. */
const callMetadataSchema = z.object({
  call: z.string(),
  /** When the first of them happened. */
  at: z.number(),
  events: z.array(z.string()),
  operation: z.string().optional(),
});
export type CallMetadata = z.infer<typeof callMetadataSchema>;

/** The clear part of a `calls` entry. Its body has a line of events for each. */
export const callsEntrySchema = z.array(callMetadataSchema);

const openCallSchema = z.object({
  call_id: z.string(),
  dispatched: z.boolean(),
  /** When it was dispatched or, until then, received. */
  since: z.number(),
  operation: z.string().optional(),
});
export type OpenCall = z.infer<typeof openCallSchema>;

/** A segment's last entry at some moment. A `seq` of -1 is a segment about to be made. */
export const positionSchema = z.object({
  segment: z.string(),
  seq: z.int(),
  hash: z.string(),
  /** Its writer has moved on or is gone, so nothing may follow. */
  closed: z.boolean(),
});
export type Position = z.infer<typeof positionSchema>;

export const headerSchema = z.object({
  version: z.literal(1),
  segment: z.string(),
  signer: z.base64url().length(43),
  seeds: z.array(z.object({ key: z.string(), ephemeral: z.base64url().length(43), seed: z.string() })),
  previous: z.array(positionSchema),
  /** The writer's open calls, so that recovery reads its last segment only. */
  open: z.array(openCallSchema),
});
export type Header = z.infer<typeof headerSchema>;

/** This writer took over the calls that dead ones left open. */
export const inheritedSchema = z.object({ open: z.array(openCallSchema) });

/** The segments that sort before `before` are gone, apart from those in `kept`. */
export const prunedSchema = z.object({ before: z.string(), kept: z.array(z.string()) });
export type Pruned = z.infer<typeof prunedSchema>;

export function formatEntry(
  previous: string,
  seq: number,
  at: number,
  kind: EntryKind,
  clear: string,
  body: string,
) {
  const rest = `\t${seq}\t${at}\t${kind}\t${clear}\t${body}`;
  const entryHash = hash('sha256', previous + rest);
  return { hash: entryHash, line: Buffer.from(`${entryHash}${rest}\n`) };
}

/** `line` has no newline. Undefined if it is not laid out as an entry. */
export function parseEntry(line: Buffer): Entry | undefined {
  const bodyAt = line.lastIndexOf(TAB);
  const [entryHash = '', seq, at, kind = '', clear, extra] = line
    .toString('utf8', 0, Math.max(bodyAt, 0))
    .split('\t', 6);
  if (clear === undefined || extra !== undefined || Number.isNaN(Number(at))) return undefined;
  return { hash: entryHash, seq: Number(seq), at: Number(at), kind, clear, body: line.subarray(bodyAt + 1) };
}

/** What the line's first field should be, if it follows the entry whose hash is `previous`. */
export function hashOfLine(previous: string, line: Buffer): string {
  return createHash('sha256').update(previous).update(line.subarray(HASH_LENGTH)).digest('hex');
}

export function parseClear<Value>(schema: z.ZodType<Value>, { clear }: Entry): Value | undefined {
  return schema.safeParse(tryParseJson(clear)).data;
}

export const bodyOf = ({ body }: Entry) => Buffer.from(body.toString('latin1'), 'base64');

const signedText = (fields: readonly unknown[]) =>
  Buffer.from(JSON.stringify(['callkeeper journal', ...fields]));

export function signFields(key: KeyObject, fields: readonly unknown[]): string {
  return sign(null, signedText(fields), key).toString('base64');
}

export function isSigned(key: KeyObject, fields: readonly unknown[], signature: string): boolean {
  const bytes = Buffer.from(signature, 'base64');
  // Node's base64 decoder skips invalid characters, so a changed signature could decode to the same bytes.
  return bytes.toString('base64') === signature && verify(null, signedText(fields), key, bytes);
}
