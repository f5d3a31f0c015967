import { byCall, type JournalReader } from '../journal/reader';
import { type CallRecord, recordOf } from '../record';
import { LateEntries } from './late-entries';

/** Every record, oldest first, straight from the journal. It holds about one segment at a time. */
export async function* allRecords(journal: JournalReader): AsyncGenerator<CallRecord> {
  const { begun, late } = await survey(journal);
  let held: CallRecord[] = [];
  for (const [index, { segment }] of begun.entries()) {
    const calls = byCall(await journal.events(segment));
    await late.addTo(calls, segment, (other, callIds) => journal.events(other, callIds));
    const records = [...calls.values()].flatMap((events) => recordOf(events) ?? []);
    // Where processes wrote side by side, the next segment may hold calls that came before some of these.
    const next = begun[index + 1]?.at ?? Infinity;
    held = held.concat(records).sort((a, b) => a.times.received - b.times.received);
    yield* held.filter(({ times }) => times.received <= next);
    held = held.filter(({ times }) => times.received > next);
  }
}

/** Finds when each segment began and where the late entries are. It decrypts nothing. */
async function survey(journal: JournalReader) {
  const begun: { segment: string; at: number }[] = [];
  const late = new LateEntries();
  for (const segment of journal.segments()) {
    const reader = await journal.open(segment);
    if (!reader) continue;
    const received = new Set<string>();
    const lateCalls = new Map<string, number>();
    await reader.read(({ metadata }) => {
      if (metadata.events[0] === 'received') received.add(metadata.call);
      else if (!received.has(metadata.call)) lateCalls.set(metadata.call, 1);
    });
    late.add(segment, lateCalls);
    begun.push({ segment, at: reader.begunAt });
  }
  return { begun: begun.sort((a, b) => a.at - b.at), late };
}
