import fc from 'fast-check';
import { expect, test } from 'vitest';
import { abortSignalOf, Stopper } from '../../src/contracts/signal';

test('a stopper does what a real signal does, whatever its listeners do meanwhile', () => {
  const listener = fc.nat(3);
  const step = fc.tuple(fc.constantFrom('addEventListener', 'removeEventListener', 'abort'), listener);
  fc.assert(
    fc.property(fc.array(step), fc.array(listener, { minLength: 4, maxLength: 4 }), (steps, removes) => {
      const play = (controller, signal) => {
        const heard = [];
        const listeners = removes.map((other, index) => () => {
          heard.push([index, signal.aborted, signal.reason]);
          signal.removeEventListener('abort', listeners[other]);
        });
        for (const [action, index] of steps) {
          if (action === 'abort') controller.abort(`reason ${index}`);
          else signal[action]('abort', listeners[index]);
        }
        return heard;
      };
      const [real, light] = [new AbortController(), new Stopper()];
      expect(play(light, light)).toEqual(play(real, real.signal));
    }),
    { numRuns: 1000 },
  );
});

test('its real signal is made once, and aborts with it, before or after', () => {
  const [early, late] = [new Stopper(), new Stopper()];
  const real = abortSignalOf(late);
  expect([real.aborted, abortSignalOf(late) === real, abortSignalOf(real) === real]).toEqual([
    false,
    true,
    true,
  ]);
  early.abort('cancelled');
  late.abort('host_ended');
  expect([abortSignalOf(early).reason, real.reason]).toEqual(['cancelled', 'host_ended']);
});
