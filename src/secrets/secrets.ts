import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import type { WorkspacePaths } from '../state/workspace-paths';
import { JsonFileStore } from '../state/json-file-store';
import { HOME_STORES } from '../state/stores';
import { KnownSecrets } from './known-secrets';
import { secretFiles, secretsInFiles, type SecretFiles } from './secret-files';

export interface SecretVault {
  get(name: string): Promise<string | undefined>;
  set(name: string, value: string): Promise<void>;
  delete(name: string): Promise<void>;
}

export type SecretStore = 'editor' | 'file';

interface Options {
  paths: Pick<WorkspacePaths, 'home'>;
  editorVault?: SecretVault;
  ask?: (name: string, helper: string) => Promise<string | undefined>;
  chooseStore?: () => Promise<SecretStore | undefined>;
  /** The user wants the file this time, although they chose SecretStorage. */
  storeInFile?: boolean;
}

/**
 * Whether a config may name this secret. Callkeeper's own entries, such as sign-in tokens, have a
 * colon or a slash in their names, so no config can name them.
 */
export function isSecretName(name: string): boolean {
  return /^\w[\w.-]{0,99}$/.test(name);
}

/** The user's stored secrets, in files or in VS Code's SecretStorage. */
export class Secrets {
  /** Every value to mask. The stored secrets are its first sources, and a host adds the others. */
  readonly masked = new KnownSecrets();
  readonly editorVault: SecretVault | undefined;
  private readonly entries: SecretFiles;
  private readonly choices: JsonFileStore<SecretStore>;
  /** The latest value that this process has read or stored under each name. */
  private readonly values = new Map<string, string>();
  private valueList: readonly string[] = [];
  private readonly editorReads = new Set<Promise<unknown>>();
  /** Tokens kept in memory only: the user chose SecretStorage, and this host has no editor to reach it. */
  private readonly unstored = new Map<string, string>();
  private readonly asking = new Map<string, Promise<string>>();
  private dialogs: Promise<unknown> = Promise.resolve();
  private choosing: Promise<SecretStore | undefined> | undefined;

  constructor(private readonly options: Options) {
    this.editorVault = options.editorVault;
    this.entries = secretFiles(options.paths.home);
    this.masked.addSource(() => this.valueList);
    this.masked.addSource(secretsInFiles(this.entries, (name) => this.readFromEditor(name)));
    this.choices = new JsonFileStore(
      join(options.paths.home, HOME_STORES.choices),
      z.enum(['editor', 'file']),
    );
  }

  async get(name: string): Promise<string | undefined> {
    if (this.unstored.has(name)) return this.unstored.get(name);
    const entry = this.entries.get(name);
    const value = entry?.store === 'editor' ? await this.editorVault?.get(name) : entry?.value;
    if (value !== undefined) this.learn(name, value);
    return value;
  }

  /** A stored value, without waiting. One in SecretStorage is known only in the editor, after `load`. */
  peek(name: string): string | undefined {
    const entry = this.entries.get(name);
    return entry?.store === 'file' ? entry.value : entry && this.values.get(name);
  }

  /** Throws, with both ways out, if the store that the user chose cannot be reached from here. */
  requireStore(name?: string): void {
    if (this.canStore(name)) return;
    throw new Error(
      "Nothing was stored: you chose to keep secrets in VS Code's SecretStorage, which only the editor can reach. " +
        'Do this in VS Code, or add --store-in-file to use an owner-only file, which is not encrypted.',
    );
  }

  /** With `unlessChosen`, a user who has yet to choose a store is not asked, and that one is used. */
  async set(name: string, value: string, unlessChosen?: SecretStore): Promise<void> {
    if (isSecretName(name)) this.requireStore(name);
    this.learn(name, value);
    this.unstored.delete(name);
    if (!this.canStore(name)) {
      this.unstored.set(name, value);
    } else if (this.editorVault && (await this.storeToUse(unlessChosen)) === 'editor') {
      await this.editorVault.set(name, value);
      this.entries.set(name, { store: 'editor' });
    } else {
      const moved = this.storeOf(name) === 'editor';
      this.entries.set(name, { store: 'file', value });
      if (moved) await this.editorVault?.delete(name);
    }
  }

  async delete(name: string): Promise<void> {
    await this.editorVault?.delete(name);
    this.entries.delete(name);
    this.unstored.delete(name);
  }

  /** The secrets that a config can name. */
  names(): string[] {
    return this.entries.keys().filter(isSecretName).sort();
  }

  chosenStore(): SecretStore | undefined {
    return this.choices.get('secret-store');
  }

  storeOf(name: string): SecretStore | undefined {
    return this.entries.get(name)?.store;
  }

  /** Helpers that need a missing secret at the same time share one question. */
  async require(name: string, helper: string): Promise<string> {
    const stored = await this.get(name);
    if (stored !== undefined) return stored;
    let answer = this.asking.get(name);
    if (!answer) {
      // One at a time, since a second input box would dismiss the first.
      answer = this.dialogs.then(() => this.askFor(name, helper)).finally(() => this.asking.delete(name));
      this.dialogs = answer.catch(() => undefined);
      this.asking.set(name, answer);
    }
    return answer;
  }

  /** Waits until `known` includes the secrets in SecretStorage, which cannot be read synchronously. */
  async load(maxWaitMs?: number): Promise<void> {
    if (!this.editorVault) return;
    this.masked.current();
    if (this.editorReads.size === 0) return;
    const deadline = maxWaitMs === undefined ? [] : [sleep(maxWaitMs, undefined, { ref: false })];
    await Promise.race([Promise.all(this.editorReads), ...deadline]);
  }

  /** Every value to mask, including what another process stored a moment ago. */
  known(): readonly string[] {
    return this.masked.current();
  }

  remember(value: string): void {
    this.masked.remember(value);
  }

  /** A secret that the user has put in the file may be replaced there. */
  private canStore(name: string | undefined): boolean {
    if (this.editorVault || this.options.storeInFile) return true;
    return this.choices.get('secret-store') !== 'editor' || (!!name && this.storeOf(name) === 'file');
  }

  private learn(name: string, value: string): void {
    if (this.values.get(name) === value) return;
    this.values.set(name, value);
    this.valueList = [...this.values.values()];
    this.masked.current();
  }

  private readFromEditor(name: string): void {
    if (!this.editorVault) return;
    // A secret that cannot be read fails the helper that needs it.
    const read = this.get(name).catch(() => undefined);
    this.editorReads.add(read);
    void read.then(() => this.editorReads.delete(read));
  }

  private async askFor(name: string, helper: string): Promise<string> {
    const value = (await this.get(name)) ?? (await this.options.ask?.(name, helper));
    if (value) {
      await this.set(name, value);
      return value;
    }
    const cause =
      this.storeOf(name) === 'editor' && !this.editorVault
        ? "is in VS Code's SecretStorage, which only the editor can read. Open this folder in VS Code, or run"
        : 'is not set. Run';
    const command = `callkeeper secret set ${name}${this.canStore(name) ? '' : ' --store-in-file'}`;
    throw new Error(`${helper} needs the secret "${name}", which ${cause}: ${command}`);
  }

  private async storeToUse(unlessChosen?: SecretStore): Promise<SecretStore> {
    const chosen = this.chosenStore() ?? unlessChosen;
    if (chosen) return chosen;
    this.choosing ??= this.options.chooseStore?.().finally(() => (this.choosing = undefined));
    const answer = await this.choosing;
    if (answer) this.choices.set('secret-store', answer);
    return answer ?? 'editor';
  }
}
