import { rmSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { followChain } from './chain';
import {
  callNotesSchema,
  headerSchema,
  inheritedSchema,
  type OpenCall,
  parseClear,
  type Position,
} from './entry';
import type { Heads } from './heads';
import { OpenCalls } from './open-calls';
import { listSegments, segmentFile, writerOf } from './segment-files';

/** What a writer that is gone left behind. */
export interface OrphanedCalls {
  open: OpenCall[];
  /** The dead writers whose calls it had taken over. */
  inherited: string[];
}

/** Reads only the writer's last segment, whose header lists the calls that were open before it. */
export async function readOrphanedCalls(folder: string, writer: string): Promise<OrphanedCalls> {
  const newestFirst = listSegments(folder)
    .filter((name) => writerOf(name) === writer)
    .reverse();
  for (const segment of newestFirst) {
    const calls = new OpenCalls();
    const inherited: string[] = [];
    const { header } = await followChain(folder, segment, (entry) => {
      if (entry.kind === 'header') calls.add(parseClear(headerSchema, entry)?.open ?? []);
      if (entry.kind === 'calls')
        for (const note of parseClear(callNotesSchema, entry) ?? []) calls.apply(note);
      const takeover = entry.kind === 'inherited' && parseClear(inheritedSchema, entry);
      if (!takeover) return;
      calls.add(takeover.open);
      inherited.push(takeover.writer);
    });
    if (header) return { open: calls.list(), inherited };
  }
  return { open: [], inherited: [] };
}

/** Where a segment's last whole entry is, and who signed the segment. */
export interface LastEntry {
  position: Position;
  signer: string;
}

/** Where to pin a dead writer's unfinished segments. Their entries, and a torn last line, stay as they are. */
export async function lastEntries(folder: string, heads: Heads, writer: string): Promise<LastEntry[]> {
  const found: LastEntry[] = [];
  for (const { segment, ...head } of heads.readable()) {
    if (head.closed || writerOf(segment) !== writer) continue;
    const file = segmentFile(folder, segment);
    let reached = head.seq < 0;
    const chain = await followChain(folder, segment, ({ hash }) => (reached ||= hash === head.hash));
    // A head that disagrees with its segment is evidence, and must not be signed away.
    if (!reached || chain.fault) continue;
    if (chain.header) {
      const handle = await open(file, 'r+');
      await handle.datasync().finally(() => handle.close());
      const position = { segment, seq: chain.seq, hash: chain.hash, closed: true };
      found.push({ position, signer: chain.header.signer });
    } else {
      rmSync(file, { force: true });
      heads.delete(segment);
    }
  }
  return found;
}
