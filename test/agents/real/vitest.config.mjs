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
    expect: { ...base.test.expect, poll: { timeout: 60_000, interval: 250 } },
  },
});
