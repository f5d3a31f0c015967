import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { conformance } from '../conformance/suite.mjs';
import { loopback } from '../fixtures/helpers/remote';
import { hosted } from '../fixtures/own-host';
import { play } from './play';

let own, player;

beforeAll(async () => {
  own = await hosted({}, { prompts: { openUrl: (address) => fetch(address) } });
  let turn = Promise.resolve();
  player = await loopback(async (request, response) => {
    const scenario = await json(request);
    turn = turn
      .then(() => play(own, scenario))
      .then(
        () => void response.end(),
        (error) => void response.writeHead(500).end(error.message),
      );
  });
});
afterAll(async () => {
  await player.close();
  await own.stop();
});

// docs/reference/tested.md has these counts, and the reason for each miss.
const RUNS = [
  {
    version: '0.1.16',
    selection: ['--suite', 'all'],
    passed: 26,
    missed: [],
  },
  {
    version: '0.2.0-alpha.12',
    selection: ['--requirements', '2026-07-28'],
    passed: 37,
    missed: ['auth/dpop', 'auth/dpop-nonce'],
  },
];

/** How late a reconnection is depends on the machine, so only an early one counts against us. */
const fails = ({ status, id, details }) =>
  status === 'FAILURE' && !(id === 'client-sse-retry-timing' && !details?.tooEarly);

test.each(RUNS)('the client scenarios of $version', async ({ version, selection, passed, missed }) => {
  const run = await conformance(version);
  const results = join(own.root, version);
  const command = `${process.execPath} ${join(import.meta.dirname, 'forward.mjs')} ${player.origin}`;
  const flags = [...selection, '--timeout', '80000', '--output-dir', results];
  const { output } = await run(['client', '--command', command, ...flags], { cwd: own.root });

  const scenarios = readdirSync(results, { recursive: true })
    .filter((path) => path.endsWith('checks.json'))
    .map((path) => ({
      name: path.replace(/-\d{4}-\d\d-\d\dT.*/, ''),
      failed: JSON.parse(readFileSync(join(results, path), 'utf8')).some(fails),
    }));
  const misses = scenarios.flatMap(({ name, failed }) => (failed ? name : [])).sort();
  expect({ passed: scenarios.length - misses.length, missed: misses }, output.slice(-3000)).toEqual({
    passed,
    missed,
  });
});
