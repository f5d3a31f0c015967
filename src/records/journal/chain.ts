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
import { type SegmentLine, readLines, segmentPath } from './segment-files';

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

/** The result of checking one segment's hashes and signatures. */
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
  for await (const lines of readLines(segmentPath(folder, segment))) {
    for (const line of lines) {
      const entry = parseEntry(line.bytes);
      if (chain.fault) {
        if (entry?.seq !== chain.fault.entry) continue;
        return { ...chain, fault: { ...chain.fault, kind: 'reordered', detail: 'is out of order' } };
      }
      const fault =
        linkFault(chain, line, entry) ?? (line.whole && entry ? advance(chain, entry, segment) : undefined);
      if (fault) {
        chain.fault = { ...fault, segment, entry: chain.seq + 1 };
        // An entry that seems removed may yet turn up further on.
        if (fault.kind !== 'removed') return chain;
      } else if (line.whole && entry) visit(entry);
      else chain.tornBytes = line.bytes.length;
    }
  }
  return chain;
}

/** Where a segment's header says that earlier segments stood. A damaged header says nothing. */
export async function positionsInHeader(folder: string, segment: string) {
  for await (const [line] of readLines(segmentPath(folder, segment))) {
    const entry = line && parseEntry(line.bytes);
    const isIntact = entry && line.whole && hashOfLine('', line.bytes) === entry.hash;
    return (isIntact && parseClear(headerSchema, entry)?.previous) || [];
  }
  return [];
}

type EntryFault = Pick<Fault, 'kind' | 'detail'>;
const CHANGED: EntryFault = { kind: 'changed', detail: 'was changed' };

function linkFault(chain: Chain, { bytes, whole }: SegmentLine, entry?: Entry): EntryFault | undefined {
  if (chain.ended) return { kind: 'added', detail: 'was added after the segment ended' };
  const follows = (line: Buffer) => hashOfLine(chain.hash, line) === entry?.hash;
  // A torn write is the start of a line. A complete entry whose newline became another byte was changed.
  if (!whole) return bytes.length > LONGEST_ENTRY || follows(bytes.subarray(0, -1)) ? CHANGED : undefined;
  if (!entry) return CHANGED;
  const seq = chain.seq + 1;
  if (entry.seq === seq) return follows(bytes) ? undefined : CHANGED;

  // If the hash fits the expected number, only the number was changed.
  const renumbered = Buffer.from(bytes.toString('latin1').replace(/\t[^\t]*/, `\t${seq}`), 'latin1');
  if (!Number.isInteger(entry.seq) || follows(renumbered)) return CHANGED;
  return entry.seq > seq
    ? { kind: 'removed', detail: 'was removed' }
    : { kind: 'reordered', detail: 'is out of order' };
}

/** Checks the header or signature of an entry whose hash is right, and then advances `chain` past it. */
function advance(chain: Chain, entry: Entry, segment: string): EntryFault | undefined {
  if (!chain.signer) {
    const header = entry.kind === 'header' ? parseClear(headerSchema, entry) : undefined;
    if (!header) return { kind: 'unknown_format', detail: 'is not a header that this release can read' };
    if (header.segment !== segment)
      return { kind: 'changed', detail: 'belongs to a segment of another name' };
    Object.assign(chain, { header, signer: publicKeyOf('Ed25519', header.signer) });
  } else if (entry.kind !== 'calls') {
    const fields = [entry.kind, chain.hash, entry.at, entry.clear];
    if (!isSigned(chain.signer, fields, entry.body.toString('latin1'))) {
      const from = chain.signedSeq + 1;
      const detail = `has a wrong signature, so it or an entry from ${from} on was changed`;
      return { kind: 'changed', detail };
    }
    chain.signedSeq = entry.seq;
    chain.ended = entry.kind === 'end';
  }
  chain.seq = entry.seq;
  chain.hash = entry.hash;
  return undefined;
}
