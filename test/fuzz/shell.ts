import assert from 'node:assert/strict';
import { CommandPattern } from '../../src/bash/command-pattern';
import { configSchema } from '../../src/config/schema/config';
import { refuseWastedCall } from '../../src/tools/shell/guard';
import { MAX_SCRIPT_LENGTH } from '../../src/bash/parse';
import { analyzeCommand } from '../../src/bash/analysis';
import { Refusal } from '../../src/contracts/tool';
import { cook, recipes } from './recipes';

const WORDS =
  "a|-e a|-rf|*|{}|$a|a=|git push|grep|sleep 1|top|env|env -S|eval|sudo|sh -c|ssh h|xargs -I a|xargs -I ''|find -exec|watch|if|then|fi|do|case|in|f()";
const MARKS = [
  ...'a\n;|&<>(){}[]"\'`$\\#*!-,',
  '$(',
  '${a:-',
  '$((',
  '<(',
  'a[',
  '{a,',
  '@(',
  '[[ ',
  '&&',
  '<<E\n',
  '\nE\n',
  '<<<',
];

const config = configSchema.parse({});
const patterns = ['git push*', 'rm -rf *', 'a | a'].map((source) => new CommandPattern(source));

export const shell = {
  runs: 60,
  inputs: recipes([...WORDS.split('|').map((word) => `${word} `), ...MARKS], 16_000),
  examples: [
    [
      ["xargs -I '' ", 16],
      ['a', 100_000],
    ],
    [
      ['grep ', 1],
      ['a', 60_000],
      [' a', 30_000],
    ],
  ],
  check(recipe) {
    // A longer line is not analysed at all.
    const line = cook(recipe).slice(0, MAX_SCRIPT_LENGTH);
    const reach = analyzeCommand(line);
    const { script, commands, opaque } = reach;
    assert.ok(commands.length >= script.commands.length);
    assert.ok(!script.opaque || (opaque && script.extra), 'what was not read must be marked, with a reason');
    for (const pattern of patterns) assert.ok(pattern.catches(line, reach) !== 'no' || !opaque);
    try {
      refuseWastedCall(line, { config, viewOffered: true });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
  },
};
