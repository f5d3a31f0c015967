import { rmSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { followChain } from './chain';
import { callsEntrySchema, headerSchema, inheritedSchema, parseClear, type Position } from './entry';
import type { Heads } from './heads';
import { OpenCalls } from './open-calls';
import { listSegments, segmentPath, writerOf } from './segment-files';

/** What writers that have closed or died left behind. */
export type Inheritance = Awaited<ReturnType<typeof readInheritance>>;

/**
 * Reads only each writer's last segment, whose header lists the calls that were open before it. All go
 * into one tally, so a call counts once if a host died while it was recovering that call.
 */
export async function readInheritance(folder: string, heads: Heads, gone: string[]) {
  const segments = listSegments(folder);
  const lastIndex = (writer: string) => segments.findLastIndex((name) => writerOf(name) === writer);
  // Oldest first. Each may have inherited from those before it.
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

/** The last whole entry of each unfinished segment, and who signed that segment. */
async function unfinishedEnds(folder: string, heads: Heads, writers: string[]) {
  const ends: { position: Position; signer: string }[] = [];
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
