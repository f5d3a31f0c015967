import { readFileSync, rmSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { followChain } from './chain';
import {
  callsEntrySchema,
  headerSchema,
  inheritedSchema,
  type OpenCall,
  parseClear,
  parseEntry,
  type Position,
} from './entry';
import type { Heads } from './heads';
import { OpenCalls } from './open-calls';
import { overlappingSegments } from './reader';
import { listSegments, segmentPath, writerOf } from './segment-files';

/** What writers that have closed or died left behind. */
export interface Inheritance {
  /** Oldest first. Each may have inherited from those before it. */
  writers: string[];
  open: OpenCall[];
  /** The last whole entry of each unfinished segment, and who signed that segment. */
  ends: { position: Position; signer: string }[];
}

/**
 * Reads only each writer's last segment, whose header lists the calls that were open before it. All go
 * into one tally, so a call counts once if a host died while it was recovering that call.
 */
export async function readInheritance(folder: string, heads: Heads, gone: string[]): Promise<Inheritance> {
  const segments = listSegments(folder);
  const lastIndex = (writer: string) => segments.findLastIndex((name) => writerOf(name) === writer);
  const writers = gone.toSorted((a, b) => lastIndex(a) - lastIndex(b));
  const calls = new OpenCalls();
  for (const writer of writers) {
    for (const segment of segments.filter((name) => writerOf(name) === writer).reverse()) {
      const { header } = await followChain(folder, segment, (entry) => {
        if (entry.kind === 'header') calls.add(parseClear(headerSchema, entry)?.open ?? []);
        if (entry.kind === 'inherited') calls.add(parseClear(inheritedSchema, entry)?.open ?? []);
        if (entry.kind === 'calls')
          for (const metadata of parseClear(callsEntrySchema, entry) ?? []) calls.apply(metadata);
      });
      if (header) break;
    }
  }
  return { writers, open: calls.list(), ends: await unfinishedEnds(folder, heads, writers) };
}

async function unfinishedEnds(folder: string, heads: Heads, writers: string[]) {
  const ends: Inheritance['ends'] = [];
  for (const { segment, ...head } of heads.readable()) {
    if (head.closed || !writers.includes(writerOf(segment) ?? '')) continue;
    const file = segmentPath(folder, segment);
    let reached = head.seq < 0;
    const chain = await followChain(folder, segment, ({ hash }) => (reached ||= hash === head.hash));
    // A head that disagrees with its segment shows tampering. Signing a new head would hide that.
    if (!reached || chain.fault) continue;
    if (chain.header) {
      const handle = await open(file, 'r+');
      await handle.datasync().finally(() => handle.close());
      const position = { segment, seq: chain.seq, hash: chain.hash, closed: true };
      ends.push({ position, signer: chain.header.signer });
    } else {
      rmSync(file, { force: true });
      heads.delete(segment);
    }
  }
  return ends;
}

/** The heads that fit a journal folder as it is now: the ends of the segments that no header has closed. */
export function headsOfFolder(folder: string): Position[] {
  const read = (segment: string) => {
    const lines = readFileSync(segmentPath(folder, segment), 'utf8').split('\n').slice(0, -1);
    const [first, last] = [lines[0], lines.at(-1)].map((line) => parseEntry(Buffer.from(line ?? '')));
    return {
      header: first && parseClear(headerSchema, first),
      ends: last ? [{ segment, seq: last.seq, hash: last.hash, closed: true }] : [],
    };
  };
  const segments = listSegments(folder);
  const [newest] = segments.slice(-1).map(read);
  if (!newest?.header) return [];
  return [...overlappingSegments(newest.header, segments).map(read), newest].flatMap(({ ends }) => ends);
}
