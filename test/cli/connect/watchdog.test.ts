import { expect, onTestFinished, test, vi } from 'vitest';
import { Watchdog } from '../../../src/cli/connect/watchdog';

test.each([
  [0, 20],
  [50_000_000, 45],
])('after a request of %i bytes, a silent host has %i s', (bytes, seconds) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const [onStall, ping] = [vi.fn(), vi.fn()];
  const waiting = { isWaiting: () => true, foregroundSeconds: () => undefined };
  const watchdog = new Watchdog({ host: undefined, ...waiting, ping, onStall });
  watchdog.sent(bytes);
  watchdog.start();
  vi.advanceTimersByTime(seconds * 1000 - 1);
  expect([ping.mock.calls.length, onStall.mock.calls.length]).toEqual([1, 0]);
  vi.advanceTimersByTime(1);
  expect(onStall).toHaveBeenCalledOnce();
});
