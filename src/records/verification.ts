import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { WorkspacePaths } from '../state/workspace-paths';
import { type Chain, type Fault, followChain, positionsInHeader } from './journal/chain';
import { type Entry, parseClear, type Position, type Pruned, prunedSchema } from './journal/entry';
import { type Head, Heads, isSignedHead } from './journal/heads';
import { wasPruned } from './journal/pruning';
import { filesIn, journalFolder, listSegments, segmentPath } from './journal/segment-files';
import { HOME_STORES, WORKSPACE_STORES } from '../state/stores';

export interface Verification {
  folder: string;
  segments: number;
  entries: number;
  /** Names the end of every chain. Saved elsewhere, it shows later that nothing up to here has changed. */
  head: string;
  /** The first thing that is wrong. The journal is whole if there is none. */
  fault?: Fault;
  /** What is not a fault and should be known, such as a torn last write. */
  notes: string[];
}

export const journalOf = (paths: WorkspacePaths) => journalFolder(paths.state);

/** The journal folders that `dir` stands for: itself, a workspace's, or those of a whole state folder. */
export function journalsIn(dir: string): string[] {
  const root = resolve(dir);
  if (!statSync(root, { throwIfNoEntry: false })?.isDirectory()) {
    // A journal folder that was removed whole is a fault to report, if its heads are still there.
    if (basename(root) === WORKSPACE_STORES.journal && hasHeads(dirname(root))) return [root];
    throw new Error(`${root} is not a folder.`);
  }
  if (basename(root) === WORKSPACE_STORES.journal || listSegments(root).length > 0) return [root];
  const workspaces = join(root, HOME_STORES.workspaces);
  return [root, ...filesIn(workspaces).map((id) => join(workspaces, id))]
    .filter((state) => existsSync(journalFolder(state)) || hasHeads(state))
    .map(journalFolder);
}

const hasHeads = (state: string) => new Heads(state).keys().length > 0;

function parseHead(head: string): Position[] {
  const parts = head.trim().split(',');
  return parts.map((part) => {
    const [, segment, seq, hash] = /^(\d+-[0-9a-f]+):(\d+):([0-9a-f]{64})$/.exec(part) ?? [];
    if (!segment || !hash) throw new Error(`"${part}" is not a head. Give it exactly as verify printed it.`);
    return { segment, seq: Number(seq), hash, closed: false };
  });
}

/** Checks one journal folder, with no secret, and against `savedHead` if that is given. Hosts may be writing. */
export async function verifyJournal(folder: string, savedHead?: string): Promise<Verification> {
  const saved = savedHead === undefined ? [] : parseHead(savedHead);
  for (let attempt = 1; ; attempt++) {
    const before = listSegments(folder);
    const verification = await verifyOnce(folder, before, saved);
    // A writer that begins or removes a segment while we read can make a whole journal look broken.
    const moved = () => listSegments(folder).join() !== before.join();
    if (!verification.fault || attempt === 3 || !moved()) return verification;
  }
}

/** A position that a segment must reach, according to a stored head, a later header or the user's saved head. */
type Expectation = Position & { source: string; head?: Head };

async function verifyOnce(folder: string, listedBefore: string[], saved: Position[]): Promise<Verification> {
  const faults: Fault[] = [];
  const notes: string[] = [];
  const expectations = new Map<string, Expectation[]>();
  const expect = (expected: Expectation) =>
    expectations.set(expected.segment, [...(expectations.get(expected.segment) ?? []), expected]);

  // A journal in its state folder must have heads beside it. A copy of the folder alone has none.
  const state = dirname(folder);
  const heads = new Heads(state);
  const inPlace =
    basename(folder) === WORKSPACE_STORES.journal &&
    (existsSync(heads.folder) || basename(dirname(state)) === HOME_STORES.workspaces);
  if (!inPlace)
    notes.push(
      'No heads lie beside this folder, so only a saved head can show that nothing was cut off its end.',
    );
  for (const segment of inPlace ? heads.keys() : []) {
    try {
      const head = heads.get(segment);
      if (head) expect({ ...head, source: 'its stored head', head });
    } catch {
      faults.push({ kind: 'bad_head', segment, detail: `has a head in ${heads.folder} that cannot be read` });
    }
  }
  for (const position of saved) expect({ ...position, source: 'the saved head' });

  // A header gives positions in earlier segments, so all headers are read before any segment is checked.
  const segments = listSegments(folder);
  for (const segment of segments) {
    for (const position of await positionsInHeader(folder, segment))
      expect({ ...position, source: `segment ${segment}` });
  }

  const tips: string[] = [];
  const prunings: Pruned[] = [];
  const notePruning = (entry: Entry) => {
    const pruning = entry.kind === 'pruned' && parseClear(prunedSchema, entry);
    if (pruning) prunings.push(pruning);
  };
  let entries = 0;
  for (const segment of segments) {
    const own = expectations.get(segment) ?? [];
    const hashes = new Map(own.map(({ seq }) => [seq, '']));
    const chain = await followChain(folder, segment, (entry) => {
      if (hashes.has(entry.seq)) hashes.set(entry.seq, entry.hash);
      notePruning(entry);
    });
    if (!existsSync(segmentPath(folder, segment))) continue;
    expectations.delete(segment);
    entries += chain.seq + 1;

    const fault = chain.fault ?? own.map((expected) => mismatch(expected, chain, hashes)).find(Boolean);
    if (fault) faults.push(fault);
    else if (inPlace && listedBefore.includes(segment) && !own.some(({ head, closed }) => head ?? closed)) {
      const detail = 'has no head, so a later segment or its head was removed';
      faults.push({ kind: 'bad_head', segment, detail });
    }
    if (chain.tornBytes > 0 && !fault) {
      notes.push(
        `Segment ${segment} ends in a torn write of ${chain.tornBytes} bytes, as a crash or a write under way leaves. Nothing signed is missing.`,
      );
    }
    const closedByHeader = own.some(({ head, closed, seq }) => !head && closed && seq === chain.seq);
    if (chain.seq >= 0 && !closedByHeader) tips.push(`${segment}:${chain.seq}:${chain.hash}`);
  }

  // A running host may have pruned segments while we read. Its `pruned` entry is then in a newer segment.
  const seen = new Set(segments);
  const isPruned = (segment: string) => prunings.some((pruning) => wasPruned(segment, pruning));
  while (![...expectations.keys()].every(isPruned)) {
    const newest = listSegments(folder).findLast((segment) => !seen.has(segment));
    if (newest === undefined) break;
    seen.add(newest);
    await followChain(folder, newest, notePruning);
  }

  for (const [segment, own] of expectations) {
    const expected = own.find(({ seq }) => seq >= 0);
    if (!expected) continue;
    const missing = (detail: string) => faults.push({ kind: 'missing_segment', segment, detail });
    if (!isPruned(segment)) missing(`is missing, though ${expected.source} names it`);
    else if (saved.some((position) => position.segment === segment))
      missing('went at the size limit, so the saved head is too old to check');
  }
  if (prunings.length > 0)
    notes.push('The oldest segments went at the size limit, as a signed note records.');

  return { folder, segments: segments.length, entries, head: tips.join(), fault: firstOf(faults), notes };
}

function mismatch(expected: Expectation, chain: Chain, hashes: Map<number, string>): Fault | undefined {
  const { segment, seq, source, head } = expected;
  const fault = (kind: Fault['kind'], detail: string, entry?: number) => ({ kind, segment, entry, detail });
  if (head && chain.signer && !isSignedHead(head, chain.signer))
    return fault('bad_head', 'has a head whose signature is wrong');
  if (seq > chain.seq)
    return fault('cut_short', `is cut short or gone: ${source} reaches entry ${seq}`, chain.seq + 1);
  if (seq >= 0 && hashes.get(seq) !== expected.hash)
    return fault('changed', `differs from ${source}, so it or an earlier entry was changed`, seq);
  // Signed entries after a closed head are no fault: they come from a writer that was wrongly taken for dead.
  if (expected.closed && chain.seq > seq && chain.signedSeq <= seq)
    return fault('added', 'was added after the segment was closed', seq + 1);
  return undefined;
}

/** A damaged header also makes earlier segments look wrong, so a fault within a segment comes first. */
function firstOf(faults: Fault[]): Fault | undefined {
  const rank = ({ kind, entry }: Fault) => (entry !== undefined ? 0 : kind === 'missing_segment' ? 1 : 2);
  return faults.toSorted((a, b) => rank(a) - rank(b) || a.segment.localeCompare(b.segment))[0];
}

/** One sentence. */
export function describeJournalFault({ segment, entry, detail }: Fault): string {
  return `${entry === undefined ? 'Segment' : `Entry ${entry} of segment`} ${segment} ${detail}.`;
}
