import fc from 'fast-check';
import { expect, test } from 'vitest';
import { configSchema } from '../../src/config/schema/config';
import { refuseWastedCall } from '../../src/tools/shell/guard';
import { MAX_NESTING_WORK, MAX_SCRIPT_LENGTH } from '../../src/bash/parse';
import { MAX_WRAPPER_DEPTH, analyzeCommand } from '../../src/bash/analysis';
import { Refusal } from '../../src/contracts/tool';

test('a script is read up to the length limit, and is opaque past it', () => {
  const line = 'ls;'.repeat(1000).padEnd(MAX_SCRIPT_LENGTH);
  expect(analyzeCommand(line).opaque).toBe(false);
  expect(analyzeCommand(`${line} `)).toMatchObject({ opaque: true, commands: [] });
});

test('a long script is read up to the limit on its expansions, and is opaque past it', () => {
  const line = (expansions) => 'ls $(pwd);'.repeat(expansions).padEnd(MAX_SCRIPT_LENGTH);
  const most = MAX_NESTING_WORK / MAX_SCRIPT_LENGTH;
  expect([analyzeCommand(line(most)).opaque, analyzeCommand(line(most + 1)).opaque]).toEqual([false, true]);
});

test('wrappers are followed up to the depth limit, and are opaque past it', () => {
  const wrapped = (depth) => analyzeCommand(`${'env '.repeat(depth)}ls`);
  expect(wrapped(MAX_WRAPPER_DEPTH).opaque).toBe(false);
  expect(wrapped(MAX_WRAPPER_DEPTH).commands.at(-1).words[0].text).toBe('ls');
  expect(wrapped(MAX_WRAPPER_DEPTH + 1).opaque).toBe(true);
});

test('a grep is turned into view calls for ten paths, and runs with eleven', () => {
  const grep = (paths) => () =>
    refuseWastedCall(`grep text${' file'.repeat(paths)}`, {
      config: configSchema.parse({}),
      viewOffered: true,
    });
  expect(grep(10)).toThrow('search with the view tool');
  expect(grep(11)).not.toThrow();
});

test.each(['$(', '( ', '{ ', '"${a:-', '$((', 'eval $(', 'if ', '<(', 'a[', 'sudo '])(
  'a flood of %j ends, with its result marked or bounded',
  (piece) => {
    const { opaque, commands } = analyzeCommand(piece.repeat(1000));
    expect(opaque || commands.length === 1).toBe(true);
  },
);

test('substitutions nested in eval cost no exponential work', () => {
  const { opaque, commands } = analyzeCommand(`${'eval $('.repeat(60)}ls${')'.repeat(60)}`);
  expect(opaque).toBe(true);
  expect(commands.length).toBeLessThan(100_000);
});

test('any text is analysed without a fault', () => {
  const config = configSchema.parse({});
  const words =
    'sh -c ssh env -S xargs -I find -exec grep -e sleep top eval sudo -- if then fi do done case in a=';
  const marks = [...' \n;|&<>(){}[]"\'`$\\#*!-', '$(', '${', '<<', '((', '[[ ', ' ]]'];
  const piece = fc.oneof(
    fc.constantFrom(...words.split(' ').map((word) => `${word} `)),
    fc.constantFrom(...marks),
    fc.string({ unit: 'binary', maxLength: 2 }),
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 25, size: 'max' }), (pieces) => {
      const line = pieces.join('');
      const { script, commands, opaque } = analyzeCommand(line);
      expect(commands.length).toBeGreaterThanOrEqual(script.commands.length);
      if (script.opaque) expect([opaque, typeof script.extra]).toEqual([true, 'string']);
      try {
        refuseWastedCall(line, { config, viewOffered: true });
      } catch (error) {
        expect(error).toBeInstanceOf(Refusal);
      }
    }),
    { numRuns: Number(process.env.FUZZ_RUNS ?? 3000) },
  );
});
