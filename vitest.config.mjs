import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';
import { leftOut } from './scripts/test-platforms.mjs';

/** These take minutes, so they start first and the rest fill in around them. */
const LONG = /(test\/editor\/[^/]+|\.long)\.test\.ts$/;
/** Vitest goes by a file's size, and these are a few lines each. */
const LONGEST = /(package|crashes)\.long\.test\.ts$/;

class LongestFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => LONGEST.test(moduleId) + LONG.test(moduleId);
    return (await super.sort(files)).toSorted((a, b) => rank(b) - rank(a));
  }
}

export default defineConfig({
  resolve: { extensions: ['.ts', '.mjs', '.js', '.json'] },
  test: {
    include: ['test/**/*.test.ts'],
    // `npm run test:agents` runs these.
    exclude: ['test/agents/real/**', '**/node_modules/**', ...leftOut().globs],
    globalSetup: ['test/fixtures/global-setup.mjs'],
    setupFiles: ['test/fixtures/setup.ts'],
    // Loading the source and the SDKs anew for each file would take a tenth of the run.
    // test/fixtures/setup.ts undoes what a file changes in its worker.
    isolate: false,
    // Tests spend much of their time waiting for processes, so one worker a core leaves cores idle.
    maxWorkers: Math.min(availableParallelism() + 2, 6),
    sequence: { sequencer: LongestFirst },
    // Tests wait for real processes. These limits catch a hang; they measure nothing.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 60_000, interval: 25 }, requireAssertions: true },
  },
});
