// Runs one target in a process of its own, which fuzz.long.test.ts holds to its caps.
import fc from 'fast-check';
import { writeFileSync } from 'node:fs';
import { eventStream, framing } from './framing';
import { journal } from './journal';
import { lineIds } from './line-ids';
import { output } from './output';
import { shell } from './shell';

const TARGETS = { framing, 'event-stream': eventStream, journal, shell, 'line-ids': lineIds, output };
const [name, scale, lastInput] = process.argv.slice(2);

async function fuzz({ inputs, runs, examples = [], check }) {
  const seeded = fc.sample(inputs, { seed: Number(process.env.SEED ?? 1), numRuns: runs * Number(scale) });
  let tried = 0;
  for (const input of [...examples, ...seeded]) {
    // Beforehand, since a process that is killed cannot say what it was doing.
    writeFileSync(lastInput, fc.stringify(input));
    await check(input);
    tried++;
  }
  console.log(JSON.stringify({ tried, residentMb: process.resourceUsage().maxRSS / 1024 }));
}

fuzz(TARGETS[name]).catch((error) => {
  console.error(error);
  process.exit(1);
});
