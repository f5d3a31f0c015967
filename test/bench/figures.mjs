// Timing, summing up and wording.
export const MB = 1e6;
export const GiB = 2 ** 30;

export function percentile(values, percent) {
  if (values.length === 0) throw new Error('Nothing was measured.');
  return values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1];
}

export const median = (values) => percentile(values, 50);

/** How long `action` takes, in ms. */
export async function time(action) {
  const began = performance.now();
  await action();
  return performance.now() - began;
}

export async function repeat(count, action) {
  const results = [];
  for (let index = 0; index < count; index++) results.push(await action(index));
  return results;
}

/**
 * The median result of each of several trials. They take turns, and each round starts with the next, so
 * that a change in the machine's pace falls on all alike.
 */
export async function interleave(rounds, trials) {
  const results = trials.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < trials.length; turn++) {
      const index = (round + turn) % trials.length;
      results[index].push(await trials[index]());
    }
  }
  return results.map((values) => median(values.flat()));
}

/** Keeps `width` actions going for as long as `more()` holds. Resolves with how many ran. */
export async function atOnce(width, more, action) {
  let count = 0;
  const work = async () => {
    while (more(count)) await action(count++);
  };
  await Promise.all(Array.from({ length: width }, work));
  return count;
}

export const number = (value) =>
  value.toLocaleString(
    'en',
    Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
  );
export const ms = (value) => (value < 10_000 ? `${number(value)} ms` : `${number(value / 1000)} s`);
export const megabytes = (bytes) => `${number(bytes / MB)} MB`;
export const times = (ratio) => `${number(ratio)}×`;

export const atMost = (limit, unit, value) => ({ target: `at most ${unit(limit)}`, met: value <= limit });
export const under = (limit, unit, value) => ({ target: `under ${unit(limit)}`, met: value < limit });
export const atLeast = (limit, unit, value) => ({ target: `at least ${unit(limit)}`, met: value >= limit });
export const over = (limit, unit, value) => ({ target: `over ${unit(limit)}`, met: value > limit });
export const exactly = (wanted, value) => ({ target: number(wanted), met: value === wanted });
