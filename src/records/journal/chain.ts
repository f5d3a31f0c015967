import type { KeyObject } from 'node:crypto';
import { publicKeyOf } from '../keys/key-pair';
import {
  type Entry,
  hashOfLine,
  type Header,
  headerSchema,
  isSigned,
  LONGEST_ENTRY,
  parseClear,
  parseEntry,
} from './entry';
import { type Line, readLines, segmentFile } from './segment-files';

export interface Fault {
  kind:
    | 'changed'
    | 'reordered'
    | 'removed'
    | 'cut_short'
    | 'missing_segment'
    | 'added'
    | 'bad_head'
    | 'unknown_format';
  segment: string;
  /** Counted from 0, which is the header. Absent when the fault is not in one entry. */
  entry?: number;
  /** What is wrong, to follow the name of the entry or segment. */
  detail: string;
}

/** How far a segment's own chain holds. */
export interface Chain {
  header?: Header;
  signer?: KeyObject;
  /** The last good entry, or -1. */
  seq: number;
  hash: string;
  /** The last entry that a signature covers. */
  signedSeq: number;
  ended: boolean;
  /** The length of an unfinished last line. */
  tornBytes: number;
  fault?: Fault;
}

/** Follows one segment's chain up to its first fault, with no secret, giving `visit` each good entry. */
export async function followChain(
  folder: string,
  segment: string,
  visit: (entry: Entry) => void,
): Promise<Chain> {
  const chain: Chain = { seq: -1, hash: '', signedSeq: -1, ended: false, tornBytes: 0 };
  for await (const lines of readLines(segmentFile(folder, segment))) {
    for (const line of lines) {
      const entry = parseEntry(line.bytes);
      if (chain.fault) {
        if (entry?.seq !== chain.fault.entry) continue;
        return { ...chain, fault: { ...chain.fault, kind: 'reordered', detail: 'is out of order' } };
      }
      const flaw =
        flawOf(chain, line, entry) ?? (line.whole && entry ? admit(chain, entry, segment) : undefined);
      if (flaw) {
        chain.fault = { ...flaw, segment, entry: chain.seq + 1 };
        // An entry that seems removed may yet turn up further on.
        if (flaw.kind !== 'removed') return chain;
      } else if (line.whole && entry) visit(entry);
      else chain.tornBytes = line.bytes.length;
    }
  }
  return chain;
}

type Flaw = Pick<Fault, 'kind' | 'detail'>;
const CHANGED: Flaw = { kind: 'changed', detail: 'was changed' };

function flawOf(chain: Chain, { bytes, whole }: Line, entry: Entry | undefined): Flaw | undefined {
  if (chain.ended) return { kind: 'added', detail: 'was added after the segment ended' };
  const follows = (line: Buffer) => hashOfLine(chain.hash, line) === entry?.hash;
  // A crash leaves the start of a line. It never leaves a whole entry with another byte for its newline.
  if (!whole) return bytes.length > LONGEST_ENTRY || follows(bytes.subarray(0, -1)) ? CHANGED : undefined;
  if (!entry) return CHANGED;
  const seq = chain.seq + 1;
  if (entry.seq === seq) return follows(bytes) ? undefined : CHANGED;

  const renumbered = Buffer.from(bytes.toString('latin1').replace(/\t[^\t]*/, `\t${seq}`), 'latin1');
  if (!Number.isInteger(entry.seq) || follows(renumbered)) return CHANGED;
  return entry.seq > seq
    ? { kind: 'removed', detail: 'was removed' }
    : { kind: 'reordered', detail: 'is out of order' };
}

/** Moves `chain` past an entry whose hash is right, unless what it says is wrong. */
function admit(chain: Chain, entry: Entry, segment: string): Flaw | undefined {
  if (!chain.signer) {
    const header = entry.kind === 'header' ? parseClear(headerSchema, entry) : undefined;
    if (!header) return { kind: 'unknown_format', detail: 'is not a header that this release can read' };
    if (header.segment !== segment)
      return { kind: 'changed', detail: 'belongs to a segment of another name' };
    Object.assign(chain, { header, signer: publicKeyOf('Ed25519', header.signer) });
  } else if (entry.kind !== 'calls') {
    const facts = [entry.kind, chain.hash, entry.at, entry.clear];
    if (!isSigned(chain.signer, facts, entry.body.toString('latin1'))) {
      const from = chain.signedSeq + 1;
      return {
        kind: 'changed',
        detail: `has a wrong signature, so it or an entry from ${from} on was changed`,
      };
    }
    chain.signedSeq = entry.seq;
    chain.ended = entry.kind === 'end';
  }
  chain.seq = entry.seq;
  chain.hash = entry.hash;
  return undefined;
}
