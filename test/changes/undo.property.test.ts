import { chmodSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { merge } from '../../src/changes/undo/merge';
import { tracking } from './harness';

let own;
beforeAll(async () => void (own = await tracking()));
afterAll(() => own.stop());

// In the model a file is a mode and a fixed number of slots. Each slot is one line, between lines that never
// change, and each write is unique. So an undo is right if it puts back the slots that its call wrote.
const NAMES = ['a', 'b c', 'd/é', 'd/e/f'];
const SLOTS = 3;
const textOf = (name, { slots }) =>
  Buffer.from(
    slots.map((slot, at) => `fixed ${at}\n${slot}${name === 'a' ? '\r\n' : '\n'}`).join(''),
  ).toString('latin1');
const isSameText = (a, b) => JSON.stringify(a?.slots) === JSON.stringify(b?.slots);

/** What a file should be once the change from `before` to `after` is taken back. */
function undone(now, before, after) {
  const mode = now && before && (now.mode === after?.mode ? before.mode : now.mode);
  if (isSameText(before, after) || isSameText(now, before)) return now && { ...now, mode: mode ?? now.mode };
  if (isSameText(now, after)) return before && { ...before, mode: mode ?? before.mode };
  if (!now || !before || !after) return 'conflict';
  const slots = now.slots.map((slot, at) => {
    if (before.slots[at] === after.slots[at] || slot === before.slots[at]) return slot;
    return slot === after.slots[at] ? before.slots[at] : undefined;
  });
  return slots.includes(undefined) ? 'conflict' : { slots, mode };
}

const write = fc.record({
  name: fc.constantFrom(...NAMES),
  kind: fc.constantFrom('slot', 'slot', 'slot', 'slot', 'delete', 'chmod'),
  slot: fc.nat(SLOTS - 1),
});
const action = fc.oneof(
  {
    weight: 3,
    arbitrary: fc.record({
      by: fc.constant('command'),
      writes: fc.array(write, { minLength: 1, maxLength: 3 }),
    }),
  },
  { weight: 1, arbitrary: fc.record({ by: fc.constantFrom('user', 'tool'), writes: fc.tuple(write) }) },
  { weight: 3, arbitrary: fc.record({ by: fc.constant('undo'), pick: fc.nat() }) },
);

test('random commands, edits and undos leave exactly the bytes and modes of a model', async () => {
  const seen = { undos: 0, conflicts: 0, merges: 0 };
  const run = async (actions) => {
    let serial = 0;
    const fresh = () => ({ mode: 0o644, slots: Array.from({ length: SLOTS }, () => `v${serial++}`) });
    let model = Object.fromEntries(NAMES.slice(0, 3).map((name) => [name, fresh()]));
    const { sh, replace, at, tree, folder } = own.project();
    const save = (name) => {
      if (!model[name]) return rmSync(at(name), { force: true });
      mkdirSync(dirname(at(name)), { recursive: true });
      writeFileSync(at(name), textOf(name, model[name]), 'latin1');
      chmodSync(at(name), model[name].mode);
    };
    NAMES.forEach(save);
    /** Each has the files before and after it, and for each file the undo that stands against it. */
    const calls = [];
    const isUndone = (call, name) =>
      calls.some((undo) => undo.of === call && undo.names.includes(name) && !isUndone(undo, name));
    const differing = (a, b) => NAMES.filter((name) => JSON.stringify(a[name]) !== JSON.stringify(b[name]));

    for (const { by, writes, pick } of actions) {
      const before = model;
      if (by === 'undo') {
        const call = calls[pick % calls.length];
        if (!call) continue;
        const names = call.names.filter((name) => !isUndone(call, name));
        const wanted = Object.fromEntries(
          names.map((name) => [name, undone(model[name], call.before[name], call.after[name])]),
        );
        const conflicts = names.filter((name) => wanted[name] === 'conflict');
        const plan = await own.undo(call.id);
        expect(plan.conflicts.map(({ path }) => path).sort()).toEqual(conflicts.map(at).sort());
        seen[conflicts.length > 0 ? 'conflicts' : 'undos']++;
        if (conflicts.length === 0) model = { ...model, ...wanted };
        if (plan.callId && names.some((name) => !isSameText(model[name], call.before[name]))) seen.merges++;
        if (plan.callId)
          calls.push({ id: plan.callId, of: call, before, after: model, names: differing(before, model) });
      } else {
        for (const { name, kind, slot } of writes) {
          const file = model[name];
          const next = () => {
            if (!file) return fresh();
            if (by === 'tool' || kind === 'slot')
              return { ...file, slots: file.slots.with(slot, `v${serial++}`) };
            return kind === 'chmod' ? { ...file, mode: file.mode ^ 0o111 } : undefined;
          };
          model = { ...model, [name]: next() };
        }
        const names = differing(before, model);
        const [{ name, slot }] = writes;
        const scriptFor = (each) =>
          model[each]
            ? `mkdir -p "${dirname(each)}"; printf '${textOf(each, model[each])}' > "${each}"; chmod ${model[each].mode.toString(8)} "${each}"`
            : `rm "${each}"`;
        let reply;
        if (by === 'command') reply = await sh([':', ...names.map(scriptFor)].join('; '));
        else if (by === 'tool' && before[name])
          reply = await replace(
            name,
            `fixed ${slot}\n${before[name].slots[slot]}`,
            `fixed ${slot}\n${model[name].slots[slot]}`,
          );
        else save(name);
        if (reply) calls.push({ id: reply.callId, before, after: model, names });
        if (reply)
          expect(reply.files.map((file) => file.replace(/^\w+ /, '')).sort()).toEqual(names.toSorted());
      }
      const files = Object.entries(tree()).filter(([, held]) => !held.startsWith('folder'));
      const expected = NAMES.flatMap((name) =>
        model[name] ? [[name, `${model[name].mode.toString(8)} ${textOf(name, model[name])}`]] : [],
      );
      expect(Object.fromEntries(files)).toEqual(Object.fromEntries(expected));
    }
    rmSync(folder, { recursive: true });
  };
  const numRuns = Number(process.env.RUNS ?? 6);
  await fc.assert(fc.asyncProperty(fc.array(action, { minLength: 25, maxLength: 25 }), run), {
    seed: 17,
    numRuns,
    endOnFailure: true,
  });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(0);
});

test.each([
  ['neighbouring lines', 'a\nb\n', 'A\nb\n', 'a\nB\n', 'A\nB\n'],
  ['a line that was appended after the one taken back', 'a\nb\n', 'a\nb\nc\n', 'a\n', 'a\nc\n'],
  ['the same change on both sides', 'a\nb\nc\n', 'A\nb\nC\n', 'A\nb\nc\n', 'A\nb\nC\n'],
  ['bytes that are not UTF-8', '\xff\n-\n\xfe', '\xfd\n-\n\xfe', '\xff\n-\n\xfc', '\xfd\n-\n\xfc'],
  ['the same line', 'a\n', 'b\n', 'c\n', undefined],
  ['two insertions at one place', 'a\n', 'a\nb\n', 'a\nc\n', undefined],
  ['a line that was restored by hand beside another edit', 'a\nc\n', 'a\nb\nC\n', 'a\nb\nc\n', undefined],
  ['a line after one that loses its ending', 'a\n', 'a\nb\n', 'a', undefined],
  ['binary files', 'a\n\0\nb\n', 'A\n\0\nb\n', 'a\n\0\nB\n', undefined],
])('merging %s', (_, base, ours, theirs, merged) => {
  expect(merge(...[base, ours, theirs].map((text) => Buffer.from(text, 'latin1')))?.toString('latin1')).toBe(
    merged,
  );
});
