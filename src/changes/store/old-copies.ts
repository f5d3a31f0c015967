import * as z from 'zod';
import type { Sealer } from '../../secrets/sealer';
import type { ChangeSet } from '../change-set';
import { contentId, type Version } from '../version';

/** A file's content in base64, sealed or plain. Null where the file did not exist. */
const contentSchema = z.union([z.object({ sealed: z.string() }), z.string(), z.null()]);

const fileSchema = z.object({
  version: z.literal(1),
  value: z.object({
    callId: z.string(),
    address: z.string(),
    sessionId: z.string().default(''),
    before: contentSchema,
    after: contentSchema,
    mode: z.number().optional(),
    undoes: z.string().optional(),
  }),
});

/** Reads a file tool's undo copy as release 0.1.0 stored it: one JSON file with both contents. */
export function openOldCopy(sealer: Sealer, file: Buffer, at: number): ChangeSet {
  const { callId, sessionId, address, mode, undoes, ...contents } = fileSchema.parse(
    JSON.parse(file.toString()),
  ).value;
  const versionOf = (content: z.infer<typeof contentSchema>): Version | null => {
    if (content === null) return null;
    const bytes =
      typeof content === 'string'
        ? Buffer.from(content, 'base64')
        : sealer.open(Buffer.from(content.sealed, 'base64'));
    return { kind: 'file', mode, size: bytes.length, id: contentId(bytes), bytes };
  };
  const [before, after] = [versionOf(contents.before), versionOf(contents.after)];
  const step = { path: address, before, after, at, undoes: undoes === undefined ? undefined : [undoes] };
  return {
    callId,
    sessionId,
    kind: undoes ? 'undo' : 'edit',
    startedAt: at,
    steps: [step],
    irreversible: [],
  };
}
