// The editor with 100,000 calls on record, and under a burst of them.
import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { workspacePaths } from '../../../src/state/workspace-paths.ts';
import { Sidebar } from '../../editor/harness/sidebar.mjs';
import { editorFor, reloads, settle, untilShown } from '../editor.mjs';
import {
  atLeast,
  atMost,
  MB,
  median,
  megabytes,
  ms,
  number,
  percentile,
  repeat,
  time,
  under,
} from '../figures.mjs';
import { liveBytes } from '../gauges.mjs';
import { echo, recordCalls, tinyHelpers } from '../hosts.mjs';

export const seconds = 400;

const CALLS = 100_000;
const FEW = 10_000;
const OLDEST = 'the oldest call';
/** Long enough that the p99 is not one of the two worst answers. */
const BURST_MS = 20_000;
const ROWS = '.sidebar .customview-tree .monaco-list-row';
/** What one activation differs from the next by, with nothing changed. */
const NOISE_MS = 20;

async function record(editor, count) {
  const agent = await editor.agent();
  await agent.listTools();
  if (count === FEW) await echo(agent, 'tiny0__echo', OLDEST);
  await recordCalls(agent, count);
  await agent.close();
  // The editor indexes calls a few seconds after them.
  await sleep(5000);
}

/** Five new windows with the history, in turns with five without: a machine's speed drifts by more than the difference. */
async function newWindows({ folder, home }, window) {
  const { state } = workspacePaths([folder], home);
  const move = (from, to) => {
    for (const part of ['journal', 'heads', 'index']) {
      rmSync(join(state, part + to), { recursive: true, force: true });
      renameSync(join(state, part + from), join(state, part + to));
    }
  };
  const setAside = () => {
    move('', '-aside');
    for (const part of ['journal', 'heads', 'index']) mkdirSync(join(state, part));
  };
  return repeat(5, async () => {
    const [withNone] = await reloads(window, 1, setAside);
    const [withAll] = await reloads(window, 1, () => move('-aside', ''));
    return { withNone, withAll, ...(await browse(window)) };
  });
}

/** In a new window with the sidebar closed, so that nothing of the history is in memory. */
async function browse(window) {
  const sidebar = new Sidebar(window);
  await settle();
  const firstRows = await untilShown(window, ROWS, 'call number', () => sidebar.open());
  const asking = window.execute('callkeeper.filterCalls');
  await window.pick('Text');
  const input = window.quickInput.filter({ hasText: 'Words that must' }).locator('.quick-input-box input');
  await input.fill(OLDEST);
  const filter = await untilShown(window, ROWS, OLDEST, () => window.page.keyboard.press('Enter'));
  await asking;
  await window.execute('callkeeper.clearFilter');
  await settle();
  const memory = await liveBytes((action) => window.evaluate(action));
  await window.execute('workbench.view.explorer');
  return { firstRows, filter, memory };
}

/** A round trip through the extension host and the window's own thread, again and again. */
async function measureBurst(bench, editor, window) {
  await new Sidebar(window).open();
  const agent = await editor.agent();
  await recordCalls(agent, 1000);
  const began = performance.now();
  const elapsed = () => performance.now() - began;
  const calls = [];
  const trips = [];
  async function send() {
    while (calls.length < BURST_MS) {
      // One call for each ms, but never so many unanswered that the host would refuse them.
      while (calls.length < elapsed()) {
        await calls.at(-200);
        calls.push(echo(agent, 'tiny0__echo'));
        if (calls.length === BURST_MS) break;
      }
      await sleep(1);
    }
    await Promise.all(calls);
    return (calls.length * 1000) / elapsed();
  }
  async function poke() {
    while (elapsed() < BURST_MS) {
      trips.push(await time(() => window.execute('setContext', 'bench.poked', trips.length)));
      await sleep(30);
    }
  }
  const [rate] = await Promise.all([send(), poke()]);
  bench.figure(
    'Calls a second kept up in a burst of 1,000, sidebar open',
    number(rate),
    atLeast(980, number, rate),
  );
  const slow = percentile(trips, 99);
  bench.figure(
    "The editor's answer to a command meanwhile, p99",
    `${ms(slow)} (median ${ms(median(trips))}, slowest ${ms(Math.max(...trips))})`,
    under(100, ms, slow),
  );
}

export async function measure(bench) {
  const { editor, window } = await editorFor(bench, {
    approvals: { default: 'allow' },
    mcpServers: tinyHelpers(1),
  });
  await record(editor, FEW);
  await reloads(window, 1);
  const few = await browse(window);

  await record(editor, CALLS - FEW);
  const windows = await newWindows(editor, window);
  const each = (figure) => windows.map((figures) => figures[figure]);
  const slowest = (figure) => `slowest ${ms(Math.max(...each(figure)))}`;
  const [withNone, withAll, firstRows, filter, memory] = [
    'withNone',
    'withAll',
    'firstRows',
    'filter',
    'memory',
  ].map((figure) => median(each(figure)));
  bench.figure(
    `Activation with ${number(CALLS)} calls on record`,
    `${ms(withAll)} (${ms(withNone)} with none)`,
    {
      target: `no slower, within ${ms(NOISE_MS)}`,
      met: withAll <= withNone + NOISE_MS,
    },
  );
  bench.figure(
    'Opening the sidebar to its first rows',
    `${ms(firstRows)} (${slowest('firstRows')}; ${ms(few.firstRows)} with ${number(FEW)} calls)`,
    atMost(300, ms, firstRows),
  );
  bench.figure(
    'A filter that only the oldest call matches',
    `${ms(filter)} (${slowest('filter')})`,
    atMost(1000, ms, filter),
  );
  const grown = memory - few.memory;
  bench.figure(
    `Memory in use after that, beyond that with ${number(FEW)} calls`,
    megabytes(grown),
    atMost(10 * MB, megabytes, grown),
  );
  await measureBurst(bench, editor, window);
}
