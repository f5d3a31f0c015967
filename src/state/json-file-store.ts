import { existsSync, mkdirSync, readFileSync, statSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod';
import { whenNotInUseSync } from '../fs/in-use';
import { orNothing } from '../errors/caught';
import { isMissing, namesIn } from '../fs/missing';
import { stringifyJson } from '../json/exact-number';
import { parseJson } from '../json/parse';

const SUFFIX = '.json';
const VERSION = 1;

/**
 * A small store: an owner-only folder with one versioned JSON file for each key. Several processes can
 * share one without a lock, because every change is a single rename or unlink.
 */
export class JsonFileStore<Value> {
  constructor(
    readonly folder: string,
    private readonly schema: z.ZodType<Value>,
  ) {}

  /** Throws, naming the file, if it is damaged or was written by a later release. */
  get(key: string): Value | undefined {
    const file = this.file(key);
    if (!statSync(file, { throwIfNoEntry: false })) return undefined;
    try {
      const stored = parseJson(readFileSync(file, 'utf8')) as { version?: unknown; value?: unknown };
      if (stored.version !== VERSION) throw new Error(`its format version is ${String(stored.version)}`);
      return this.schema.parse(stored.value);
    } catch (cause) {
      if ((cause as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
      const advice = 'Update Callkeeper if a later release wrote it; otherwise restore or delete it.';
      throw new Error(`Cannot read ${file}: ${(cause as Error).message}. ${advice}`, { cause });
    }
  }

  /** `get`, for where a damaged file must not stop the caller. */
  getIfReadable(key: string): Value | undefined {
    return orNothing(() => this.get(key));
  }

  keys(): string[] {
    return namesIn(this.folder)
      .filter((name) => name.endsWith(SUFFIX))
      .map((name) => decodeURIComponent(name.slice(0, -SUFFIX.length)));
  }

  set(key: string, value: Value, { fsync = true } = {}): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const text = stringifyJson({ version: VERSION, value });
    whenNotInUseSync(() => writeFileAtomic.sync(this.file(key), text, { mode: 0o600, fsync }));
  }

  /** For a file that lives a moment, and that may be lost if its writer dies meanwhile. It costs a third of `set`. */
  setInPlace(key: string, value: Value): void {
    if (!existsSync(this.folder)) mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileSync(this.file(key), stringifyJson({ version: VERSION, value }), { mode: 0o600 });
  }

  delete(key: string): void {
    try {
      unlinkSync(this.file(key));
    } catch (error) {
      if (!isMissing(error)) throw error;
    }
  }

  file(key: string): string {
    return join(this.folder, encodeURIComponent(key) + SUFFIX);
  }
}
