// What one agent's large edit costs the others.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { atMost, MB, ms, time } from '../figures.mjs';
import { echo, hostFor, PATIENT, succeed, TINY, UNHURRIED } from '../hosts.mjs';

export const seconds = 20;

export async function measure(bench) {
  const host = await hostFor(bench, { ...UNHURRIED, mcpServers: { tiny: TINY } });
  const [editor, other] = [await host.agent(), await host.agent()];
  const path = join(host.folder, 'one-line.txt');
  writeFileSync(path, 'a,'.repeat(7 * MB));
  await echo(other, 'tiny__echo');

  let [isEditing, longest] = [true, 0];
  const edit = { command: 'str_replace', path, old_text: 'a', new_text: 'b', replace_all: true };
  const editing = time(() => succeed(editor, 'text_editor', edit, PATIENT)).finally(
    () => (isEditing = false),
  );
  while (isEditing) longest = Math.max(longest, await time(() => echo(other, 'tiny__echo')));
  const whole = await editing;
  if (readFileSync(path, 'latin1') !== 'b,'.repeat(7 * MB)) throw new Error('The edit is wrong.');
  bench.figure(
    "Another agent's longest wait during a `replace_all` in a 14 MB line",
    `${ms(longest)} (the edit: ${ms(whole)})`,
    atMost(1000, ms, longest),
  );
}
