import { expect, test, vi } from 'vitest';
import { Alarm } from '../../src/calls/alarm';
import { useFakeClock } from '../fixtures/fake-clock';

useFakeClock();

test.each([1, 50, 51, 45_000])(
  'an alarm of %i ms rings then, once, wherever in a moment it is made',
  (ms) => {
    new Alarm(1000, () => undefined).clear();
    for (const later of [0, 49]) {
      vi.advanceTimersByTime(later);
      const ring = vi.fn();
      new Alarm(ms, ring);
      vi.advanceTimersByTime(ms - 1);
      expect(ring).not.toHaveBeenCalled();
      vi.advanceTimersByTime(1);
      expect(ring).toHaveBeenCalledOnce();
    }
  },
);

test.each([10, 500])('cleared after %i ms it never rings, and restarted it counts afresh', (ms) => {
  const rung = [];
  const [cleared, restarted] = ['cleared', 'restarted'].map((name) => new Alarm(1000, () => rung.push(name)));
  vi.advanceTimersByTime(ms);
  cleared.clear();
  restarted.restart();
  vi.advanceTimersByTime(999);
  expect(rung).toEqual([]);
  vi.advanceTimersByTime(1);
  expect(rung).toEqual(['restarted']);
  expect(vi.getTimerCount()).toBe(0);
});
