import fc from 'fast-check';
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { workspacePaths } from '../../src/state/workspace-paths';
import { History } from '../../src/records/history';
import { Heads } from '../../src/records/journal/heads';
import { readInheritance } from '../../src/records/journal/recovery';
import { writerOf } from '../../src/records/journal/segment-files';
import { journalOf, verifyJournal } from '../../src/records/verification';
import { collect, openJournal, writeCall } from '../fixtures/journal';
import { cook, recipes } from './recipes';

let written;

/** Two segments. The first is the one to be damaged. */
async function write() {
  const paths = workspacePaths([process.cwd()], process.env.CALLKEEPER_HOME);
  for (const run of ['a', 'b']) {
    const journal = openJournal(paths);
    for (const call of [1, 2, 3]) writeCall(journal, `${run}${call}`);
    await journal.close();
  }
  const folder = journalOf(paths);
  const [name] = readdirSync(folder).sort();
  const events = await collect(new History({ paths }).events());
  const file = join(folder, name);
  const writer = writerOf(name.replace('.log', ''));
  return {
    paths,
    folder,
    file,
    writer,
    whole: readFileSync(file),
    events: new Set(events.map((event) => JSON.stringify(event))),
  };
}

const junk = recipes(
  ['\t', '\n', '\0', '[', '{"a":', '"', '9', '-', 'A', '=', 'calls', 'header', '\t\t\t\t\t\n'],
  10_000,
);
const splice = fc.record({
  at: fc.nat(),
  /** Moves on to the start of a field. */
  aligned: fc.boolean(),
  removed: fc.constantFrom(0, 0, 1, 70, 1000, 100_000),
  put: fc.oneof(
    junk.map((recipe) => ({ recipe })),
    fc.record({ copyFrom: fc.nat(), times: fc.constantFrom(0, 1, 50) }),
  ),
});

function damage(bytes, { at, aligned, removed, put }) {
  const place = at % (bytes.length + 1);
  const start = aligned ? bytes.indexOf('\t', place) + 1 : place;
  const added = put.recipe
    ? [Buffer.from(cook(put.recipe))]
    : Array(put.times).fill(written.whole.subarray(put.copyFrom % written.whole.length));
  return Buffer.concat([bytes.subarray(0, start), ...added, bytes.subarray(start + removed)]);
}

export const journal = {
  runs: 40,
  inputs: fc.record({ splices: fc.array(splice, { minLength: 1, maxLength: 3 }) }),
  // A last line of zeros, twice the cap on memory.
  examples: [{ splices: [], size: 2 ** 30 }],
  async check({ splices, size }) {
    const { paths, folder, file, writer, whole, events } = (written ??= await write());
    const damaged = splices.reduce(damage, whole);
    writeFileSync(file, damaged);
    if (size) truncateSync(file, size);
    rmSync(join(paths.state, 'index'), { recursive: true, force: true });

    assert.equal((await verifyJournal(folder)).fault === undefined, !size && damaged.equals(whole));
    await readInheritance(folder, new Heads(paths.state), [writer]);
    const history = new History({ paths });
    const read = (await collect(history.events())).map((event) => JSON.stringify(event));
    assert.ok(
      read.every((event) => events.has(event)),
      'every event that is read was written',
    );
    assert.equal(new Set(read).size, read.length, 'no event is read twice');
    const ids = (await collect(history.records())).map(({ call_id }) => call_id);
    assert.deepEqual(
      ids.filter((id) => id.startsWith('b')),
      ['b1', 'b2', 'b3'],
    );
  },
};
