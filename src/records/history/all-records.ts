import { byCall, type JournalReader } from '../journal/reader';
import { type CallRecord, recordOf } from '../record';
import { Strays } from './strays';

/** Every record, oldest first, straight from the journal. It holds about one segment at a time. */
export async function* allRecords(journal: JournalReader): AsyncGenerator<CallRecord> {
  const { begun, strays } = await survey(journal);
  let held: CallRecord[] = [];
  for (const [index, { segment }] of begun.entries()) {
    const calls = byCall(await journal.events(segment));
    await strays.addTo(calls, segment, (other, callIds) => journal.events(other, callIds));
    const records = [...calls.values()].flatMap((events) => recordOf(events) ?? []);
    // Where hosts wrote side by side, the next segment may hold calls that came before some of these.
    const next = begun[index + 1]?.at ?? Infinity;
    held = held.concat(records).sort((a, b) => a.times.received - b.times.received);
    yield* held.filter(({ times }) => times.received <= next);
    held = held.filter(({ times }) => times.received > next);
  }
}

/** A first pass that decrypts nothing. */
async function survey(journal: JournalReader) {
  const begun: { segment: string; at: number }[] = [];
  const strays = new Strays();
  for (const segment of journal.segments()) {
    const reader = await journal.open(segment);
    if (!reader) continue;
    const received = new Set<string>();
    const foreign = new Map<string, number>();
    await reader.read(({ note }) => {
      if (note.events[0] === 'received') received.add(note.call);
      else if (!received.has(note.call)) foreign.set(note.call, 1);
    });
    strays.note(segment, foreign);
    begun.push({ segment, at: reader.begunAt });
  }
  return { begun: begun.sort((a, b) => a.at - b.at), strays };
}
