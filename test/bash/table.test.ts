import { afterAll, expect, test } from 'vitest';
import { Disk } from '../../src/bash/disk';
import { TABLE } from '../../src/bash/programs';
import { lookUp, spellings } from '../../src/bash/table/lookup';
import { expandWord } from '../../src/bash/expansion/expand';
import { parse } from 'unbash';
import { covers, scratchWorkspace } from './scratch';

const scratch = scratchWorkspace();
scratch.put('.venv/bin/activate');
afterAll(scratch.remove);

const entries = TABLE.filter((row) => 'match' in row);
const forms = entries.flatMap((entry) => [
  { entry, own: entry },
  ...(entry.cases ?? []).map((special) => ({ entry, special, own: special })),
]);

/** The entry and the case that the table picks for the line's first command. */
function pick(line) {
  const { folder, env } = scratch;
  const place = { folder, env, disk: new Disk([folder]), variables: env };
  const { name, args } = parse(line).commands[0].command;
  const words = [name, ...args].flatMap((word) => expandWord(word, place));
  return lookUp(words[0].text.replace(/3$/, ''), words.slice(1), place);
}

test('no command has two entries', () => {
  const commands = entries.flatMap(({ match }) => spellings(match));
  expect(commands.filter((command, at) => commands.indexOf(command) !== at)).toEqual([]);
});

test.each(forms.map((form) => [form.own.examples[0], form]))('%s', (_, { entry, special, own }) => {
  const form = { ...entry, ...special };
  const assessed = own.examples.map((line) => scratch.assess(line));
  for (const [at, line] of own.examples.entries()) {
    const found = pick(line.replace(/^python -m (?=unittest|venv|http)/, ''));
    expect([found.entry?.match, found.special], line).toEqual([form.match, special]);
    const { risk, harmless, summary, commands, userDecision, network } = assessed[at];
    expect({ risk, harmless, decides: userDecision !== undefined }, `${line}: ${summary}`).toEqual({
      risk: own.risk,
      harmless: own.risk === 'reads' && !form.network && !form.looksOutside,
      decides: form.userDecision ?? false,
    });
    expect(network, line).toBe(form.network ?? false);
    expect(summary, line).toMatch(/^[A-Z](?!.*(%s|undefined| {2})).*[^ :]$/);
    if (!harmless)
      expect(commands.at(-1).grant !== undefined, line).toBe(risk === 'reads' || risk === 'changes');
  }
  for (const line of own.counterexamples ?? []) {
    expect(
      assessed.some((shown) => covers(shown, scratch.assess(line))),
      line,
    ).toBe(false);
  }
});
