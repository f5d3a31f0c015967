import { randomUUID } from 'node:crypto';
import { choose, type Option } from '../choose';
import { plainLine } from '../plain-text';
import { ROOM_FOR_A_PICK, type Previews } from '../previews';

interface Plan {
  changes: readonly { diff: string }[];
  notes?: readonly string[];
}

/** Narrow enough to be read beside the sidebar, in an editor that does not wrap. */
const LINE = /\S.{0,84}(?=\s|$)|\S+/g;

function commented(note: string): string {
  const indent = /^ */.exec(note)?.[0] ?? '';
  const [first = '', ...rest] = plainLine(note, Infinity).match(LINE) ?? [];
  return [`# ${indent}${first}`, ...rest.map((line) => `# ${indent}    ${line}`), ''].join('\n');
}

/** Shows a plan's notes and its diffs, in which tokens are masked, and asks what to do. Undefined is nothing. */
export async function chooseAboutChanges<Value>(
  previews: Previews,
  title: string,
  { changes, notes = [] }: Plan,
  options: readonly Option<Value>[],
): Promise<Value | undefined> {
  const owner = randomUUID();
  const parts = [notes.map(commented).join(''), ...changes.map(({ diff }) => diff)].filter(Boolean);
  const room = ROOM_FOR_A_PICK + '\n'.repeat(options.length - 1);
  await previews.show(owner, `${title}.diff`, room + (parts.join('\n') || '# No file changes.\n'));
  // The first row is what a stray Enter picks.
  const chosen = await choose<Value | undefined>(
    { title, placeholder: 'The changes are shown in the editor' },
    [{ value: undefined, icon: 'close', label: 'Change nothing' }, ...options],
  );
  previews.close(owner);
  return chosen;
}

export async function confirmChanges(
  previews: Previews,
  title: string,
  action: string,
  plan: Plan,
): Promise<boolean> {
  const goAhead = { value: true, icon: 'check', label: action };
  return (await chooseAboutChanges(previews, title, plan, [goAhead])) === true;
}
