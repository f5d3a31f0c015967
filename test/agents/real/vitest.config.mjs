import { defineConfig } from 'vitest/config';
import { checkout } from '../../../scripts/programs.mjs';
import base from '../../../vitest.config.mjs';

export default defineConfig({
  ...base,
  root: checkout,
  test: {
    ...base.test,
    include: ['test/agents/real/*.test.ts'],
    exclude: [],
    maxWorkers: 3,
    // On a busy machine, the slowest agents take over a minute to start.
    testTimeout: 180_000,
    expect: { ...base.test.expect, poll: { timeout: 30_000, interval: 250 } },
  },
});
