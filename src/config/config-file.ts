import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { formerSpellings } from '../state/former-spellings';
import type { AcceptanceState } from './acceptance';
import { isSameJson } from '../json/canonical';
import { BrokenFile, FILE_START, type ConfigProblem } from './problem';
import { configSchema, PARSE_ONCE, type Settings } from './schema/config';
import { parseSettings, type ParsedSettings } from './settings';
import { SealedFileStore } from '../secrets/sealed-file-store';
import { readText } from './text-file';
import { sha256 } from '../text/sha256';
import { HOME_STORES } from '../state/stores';

const settingsSchema = z.custom<Settings>((value) => configSchema.safeParse(value, PARSE_ONCE).success);
const acceptanceSchema = z.object({ accepted: settingsSchema, settled: settingsSchema });
const NOTHING_ACCEPTED: AcceptanceState = { accepted: {}, settled: {} };

/** One config file: its last valid settings, and what the user accepted of it, which is stored across runs. */
export class ConfigFile {
  problems: ConfigProblem[] = [];
  acceptance = NOTHING_ACCEPTED;
  /** Whether the file is missing or empty, as it may be for a moment during a save or a checkout. */
  blank = true;
  private namesRestriction = true;
  private lastGood: Settings | undefined;
  private lastNotBlank: Settings | undefined;
  private readonly store: SealedFileStore<AcceptanceState>;
  private readonly key: string;

  constructor(
    readonly path: string,
    home: string,
    /** The workspace folder that its helpers start in. The user's file has none. */
    readonly folder?: string,
  ) {
    // A config may hold credentials that are written out.
    this.store = new SealedFileStore(join(home, HOME_STORES.acceptedConfigs), acceptanceSchema, home);
    const keyOf = (spelling: string) => sha256(spelling).slice(0, 32);
    const formerKeys = formerSpellings(path).map(keyOf);
    const isStored = (key: string) => existsSync(this.store.file(key));
    this.key = (formerKeys.length > 0 && [keyOf(path), ...formerKeys].find(isStored)) || keyOf(path);
  }

  get acceptanceFile(): string {
    return this.store.file(this.key);
  }

  get settings(): Settings {
    return this.lastGood ?? this.acceptance.settled;
  }

  /** What it said before it was deleted or emptied, in this run or an earlier one. */
  get lastContent(): Settings {
    return this.lastNotBlank ?? this.acceptance.settled;
  }

  get error(): ConfigProblem | undefined {
    return this.problems.find(({ severity }) => severity === 'error');
  }

  /** It has been broken since the start, and no earlier run kept a good version. */
  get wasNeverValid(): boolean {
    return this.lastGood === undefined && Object.keys(this.settings).length === 0;
  }

  /** It may have deny or ask rules, and no version of it is in force. */
  get hidesRules(): boolean {
    return this.wasNeverValid && this.namesRestriction;
  }

  refresh(): void {
    const { settings, problems } = this.read();
    this.lastGood = settings ?? this.lastGood;
    if (!this.blank) this.lastNotBlank = this.lastGood;
    this.problems = problems;
    // If the stored copy is lost, the consent in it goes, and the restrictions stay.
    const fallback = { accepted: {}, settled: this.acceptance.settled };
    try {
      this.acceptance = this.store.get(this.key) ?? fallback;
    } catch (error) {
      this.acceptance = fallback;
      this.warn((error as Error).message);
    }
  }

  /** What is stored now, whether or not the file has been read. */
  storedAcceptance(): AcceptanceState {
    return this.store.getIfReadable(this.key) ?? NOTHING_ACCEPTED;
  }

  saveAcceptance(acceptance: AcceptanceState): void {
    if (!isSameJson(acceptance, this.storedAcceptance()))
      this.store.set(this.key, acceptance, { fsync: false });
    this.acceptance = acceptance;
  }

  warn(message: string): void {
    this.problems.push({ file: this.path, ...FILE_START, severity: 'warning', message });
  }

  private read(): ParsedSettings {
    this.namesRestriction = true;
    try {
      const text = readText(this.path) ?? '';
      this.namesRestriction = /\b(deny|ask)\b/i.test(text);
      this.blank = text.trim() === '';
      return parseSettings(this.path, text);
    } catch (error) {
      if (error instanceof BrokenFile) return { problems: [error.problem] };
      throw error;
    }
  }
}
