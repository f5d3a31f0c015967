import { expect, test } from 'vitest';
import { identify, processorUse } from '../../src/processes/process-table';
import { SilenceClock } from '../../src/processes/silence-clock';

/** The silence after 40 ticks of 250 ms, in each of which the process gets this much of a processor. */
function silenceOf(msPerTick, isRunnable) {
  let usedMs = 0;
  const clock = new SilenceClock({ pid: 1, started: 0 }, () => ({
    usedMs: (usedMs += msPerTick),
    isRunnable,
  }));
  return Array.from({ length: 40 }, () => clock.tick(250)).at(-1);
}

test.each([
  ['is blocked', 0, false, 10_000],
  ['loops on a quiet machine', 250, true, 9750],
  ['loops on several threads', 900, true, 9750],
  ['works on a busy machine', 20, true, 780],
  ['gets no turn at all', 0, true, 0],
])('the silence of a process that %s', (_, msPerTick, isRunnable, silentMs) => {
  expect(silenceOf(msPerTick, isRunnable)).toBe(silentMs);
});

test.runIf(process.platform === 'linux')("a process's use of the processor is read in milliseconds", () => {
  const own = () => (process.cpuUsage().user + process.cpuUsage().system) / 1000;
  const [before, use, after] = [own(), processorUse(identify(process.pid)), own()];
  expect(use?.usedMs).toBeGreaterThan(before - 50);
  expect(use?.usedMs).toBeLessThan(after + 50);
});
