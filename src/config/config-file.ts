import { createHash } from 'node:crypto';
import { join } from 'node:path';
import * as z from 'zod';
import type { Memory } from './acceptance';
import { isSameJson } from './jsonc';
import { BrokenFile, FILE_START, type ConfigProblem } from './problem';
import { configSchema, type Settings } from './schema/config';
import { parseSettings, type Reading } from './settings';
import { JsonFileStore } from '../state/json-file-store';
import { readText } from './text-file';
import { HOME_STORES } from '../state/stores';

const settingsSchema = z.custom<Settings>((value) => configSchema.safeParse(value).success);
const memorySchema = z.object({ accepted: settingsSchema, settled: settingsSchema });
const NO_MEMORY: Memory = { accepted: {}, settled: {} };

/** One config file: what it last said without an error, and what is remembered of it across runs. */
export class ConfigFile {
  problems: ConfigProblem[] = [];
  memory = NO_MEMORY;
  /** Whether the file is missing or empty, as it may be for a moment during a save or a checkout. */
  blank = true;
  private lastGood: Settings | undefined;
  private lastNotBlank: Settings | undefined;
  private readonly store: JsonFileStore<Memory>;
  private readonly key: string;

  constructor(
    readonly path: string,
    home: string,
  ) {
    this.store = new JsonFileStore(join(home, HOME_STORES.acceptedConfigs), memorySchema);
    this.key = createHash('sha256').update(path).digest('hex').slice(0, 32);
  }

  get memoryFile(): string {
    return this.store.file(this.key);
  }

  get settings(): Settings {
    return this.lastGood ?? this.memory.settled;
  }

  /** What it said before it was deleted or emptied, in this run or an earlier one. */
  get lastContent(): Settings {
    return this.lastNotBlank ?? this.memory.settled;
  }

  get error(): ConfigProblem | undefined {
    return this.problems.find(({ severity }) => severity === 'error');
  }

  /** It has been broken since the start, and no earlier run kept a good version. */
  get unknown(): boolean {
    return this.lastGood === undefined && Object.keys(this.settings).length === 0;
  }

  refresh(): void {
    const { settings, problems } = this.read();
    this.lastGood = settings ?? this.lastGood;
    if (!this.blank) this.lastNotBlank = this.lastGood;
    this.problems = problems;
    // If the stored copy is lost, the consent in it goes, and the restrictions stay.
    const fallback = { accepted: {}, settled: this.memory.settled };
    try {
      this.memory = this.store.get(this.key) ?? fallback;
    } catch (error) {
      this.memory = fallback;
      this.warn((error as Error).message);
    }
  }

  remember(memory: Memory): void {
    const stored = this.store.getIfReadable(this.key) ?? NO_MEMORY;
    if (!isSameJson(memory, stored)) this.store.set(this.key, memory, { fsync: false });
    this.memory = memory;
  }

  warn(message: string): void {
    this.problems.push({ file: this.path, ...FILE_START, severity: 'warning', message });
  }

  private read(): Reading {
    try {
      const text = readText(this.path) ?? '';
      this.blank = text.trim() === '';
      return parseSettings(this.path, text);
    } catch (error) {
      if (error instanceof BrokenFile) return { problems: [error.problem] };
      throw error;
    }
  }
}
