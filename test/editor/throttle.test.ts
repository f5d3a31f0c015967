import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Throttle } from '../../src/editor/throttle';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function paced(takesMs, againIn?) {
  const starts = [];
  const throttle = new Throttle(async () => {
    starts.push(performance.now());
    await new Promise((resolve) => setTimeout(resolve, takesMs));
    return againIn;
  });
  return { throttle, starts };
}

test('a thousand requests a second take a sixth of the time, and the last is not lost', async () => {
  const { throttle, starts } = paced(100);
  for (let count = 0; count < 3000; count++) {
    throttle.request();
    await vi.advanceTimersByTimeAsync(1);
  }
  throttle.request();
  const last = performance.now();
  await vi.runAllTimersAsync();
  expect(starts.length).toBeLessThanOrEqual(7);
  expect(starts.at(-1)).toBeGreaterThanOrEqual(last);
});

test('hurry skips the rest, but never overlaps', async () => {
  const { throttle, starts } = paced(100);
  throttle.request();
  throttle.runNow();
  await vi.advanceTimersByTimeAsync(250);
  throttle.runNow();
  expect(starts.map((at) => at - starts[0])).toEqual([0, 100, 250]);
});

test('it runs again when the work says so, and leaves no timer once disposed', async () => {
  const { throttle, starts } = paced(10, 1000);
  throttle.request();
  await vi.advanceTimersByTimeAsync(2025);
  throttle.dispose();
  await vi.advanceTimersByTimeAsync(10);
  expect(starts).toHaveLength(3);
  expect(vi.getTimerCount()).toBe(0);
});
