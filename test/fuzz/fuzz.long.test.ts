import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, test } from 'vitest';
import { bundleFixture } from '../fixtures/bundle';
import { scratch } from '../fixtures/workspace';

/** SEED chooses other inputs, and FUZZ_SCALE tries that many times more. */
const SCALE = Number(process.env.FUZZ_SCALE ?? 1);

// A target needs a second or two and a fraction of this memory, so only a hang or a blow-up passes a cap.
const DEADLINE_MS = 60_000 * SCALE;
const HEAP_MB = 192;
/** Buffers lie outside the heap. */
const RESIDENT_MB = 512;

const workspace = scratch();
let fuzzer;
beforeAll(() => void (fuzzer = bundleFixture('../fuzz/fuzzer.ts', workspace.root)));
afterAll(() => workspace.remove());

test.for(['framing', 'event-stream', 'journal', 'shell', 'line-ids', 'output'])(
  '%s takes seeded input within its caps on time and memory',
  { timeout: DEADLINE_MS + 30_000 },
  async (target, { expect }) => {
    const lastInput = join(workspace.root, `${target}.input`);
    const { error, stdout, stderr } = await new Promise((done) => {
      const args = [`--max-old-space-size=${HEAP_MB}`, fuzzer, target, SCALE, lastInput];
      const options = {
        cwd: workspace.folder,
        env: workspace.env,
        timeout: DEADLINE_MS,
        killSignal: 'SIGKILL',
      };
      execFile(process.execPath, args, options, (error, stdout, stderr) => done({ error, stdout, stderr }));
    });
    const ending = error && (error.killed ? 'the deadline' : (error.signal ?? error.code));
    expect(ending, `On ${readFileSync(lastInput, 'utf8')}\n${stderr.slice(0, 2000)}`).toBeNull();
    const { tried, residentMb } = JSON.parse(stdout);
    expect(tried).toBeGreaterThan(0);
    expect(residentMb).toBeLessThan(RESIDENT_MB);
  },
);
