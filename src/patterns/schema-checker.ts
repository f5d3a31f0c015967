import { once } from 'node:events';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';

const COMPILE_SECONDS = 10;
const VALIDATE_SECONDS = 2;
const IDLE_MS = 30_000;
const SKIP_SLOW_SCHEMA_MS = 60_000;
const HEAP_MEGABYTES = 512;

export interface SchemaJob {
  /** As JSON text, which is also the key of its compiled form. */
  readonly schema: string;
  readonly value?: unknown;
}

export type SchemaVerdict =
  { readonly kind: 'valid' } | { readonly kind: 'invalid' | 'unchecked'; readonly why: string };

/**
 * Runs other people's JSON Schemas on a worker thread, under a deadline. A `pattern`, a `format`,
 * `uniqueItems` or nested `$ref`s can each take hours on a small value.
 */
export class SchemaChecker {
  private thread: { worker: Worker; ready: Promise<unknown> } | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private idleTimer: NodeJS.Timeout | undefined;
  private pending = 0;
  /** Jobs run in turn, so a slow schema is skipped for a while, or its calls would hold up all others. */
  private readonly slowSince = new WeakMap<object, number>();

  /** `dist` is the folder of schema-worker.js. */
  constructor(private readonly dist: string) {}

  /** Starts the thread ahead of a check that is expected. */
  warmUp(): void {
    this.start();
    this.stopWhenIdle();
  }

  /** `valid` if values can be checked against the schema. */
  compile(schema: object): Promise<SchemaVerdict> {
    return this.enqueue(schema, {}, COMPILE_SECONDS);
  }

  validate(schema: object, value: unknown): Promise<SchemaVerdict> {
    return this.enqueue(schema, { value }, VALIDATE_SECONDS);
  }

  private async enqueue(schema: object, subject: { value?: unknown }, seconds: number) {
    this.pending++;
    const verdict = this.queue.then(() => this.run(schema, subject, seconds));
    this.queue = verdict;
    await verdict;
    this.pending--;
    this.stopWhenIdle();
    return verdict;
  }

  /** Never rejects. */
  private async run(schema: object, subject: { value?: unknown }, seconds: number): Promise<SchemaVerdict> {
    if (performance.now() - (this.slowSince.get(schema) ?? -Infinity) < SKIP_SLOW_SCHEMA_MS) {
      return { kind: 'unchecked', why: 'an earlier check against it took too long' };
    }
    const deadline = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    try {
      const { worker, ready } = this.start();
      worker.ref();
      await ready;
      worker.postMessage({ schema: JSON.stringify(schema), ...subject } satisfies SchemaJob);
      timer = setTimeout(() => deadline.abort(), seconds * 1000);
      const [verdict] = (await once(worker, 'message', { signal: deadline.signal })) as [SchemaVerdict];
      worker.unref();
      return verdict;
    } catch (error) {
      this.stop();
      this.slowSince.set(schema, performance.now());
      const why = deadline.signal.aborted ? `it took longer than ${seconds} s` : (error as Error).message;
      return { kind: 'unchecked', why };
    } finally {
      clearTimeout(timer);
    }
  }

  private start() {
    if (this.thread) return this.thread;
    const worker = new Worker(join(this.dist, 'schema-worker.js'), {
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MEGABYTES },
    });
    const ready = once(worker, 'message');
    // The job that waits for it reports the failure.
    ready.catch(() => undefined);
    worker.on('error', () => this.thread?.worker === worker && this.stop()).unref();
    return (this.thread = { worker, ready });
  }

  private stopWhenIdle(): void {
    clearTimeout(this.idleTimer);
    this.idleTimer = setTimeout(() => this.pending === 0 && this.stop(), IDLE_MS).unref();
  }

  private stop(): void {
    void this.thread?.worker.terminate();
    this.thread = undefined;
  }
}
