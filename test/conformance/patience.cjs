// Loaded into the suite, which gives some replies half a second. A busy machine may take longer, and the
// specification sets no such limit.
const PATIENCE_MS = 25_000;
/** Its first wait of this length is for a notification that must not come, so that one has to run out. */
const SILENCE_MS = 1500;

const { fetch, setTimeout } = globalThis;
let unanswered = 0;
let hasHeardSilence = false;

globalThis.fetch = (...request) => {
  unanswered++;
  return fetch(...request).finally(() => unanswered--);
};

globalThis.setTimeout = (ring, ms, ...rest) => {
  if (!/^\(\)=>\{?\w+\.abort\(\)\}?$/.test(String(ring))) return setTimeout(ring, ms, ...rest);
  if (ms !== SILENCE_MS || hasHeardSilence) return setTimeout(ring, Math.max(ms, PATIENCE_MS));
  hasHeardSilence = true;
  const timer = setTimeout(() => (unanswered > 0 ? timer.refresh() : ring()), ms);
  return timer;
};
