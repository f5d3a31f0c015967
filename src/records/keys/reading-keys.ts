import { join } from 'node:path';
import * as z from 'zod';
import type { SecretVault } from '../../secrets/secrets';
import { JsonFileStore } from '../../state/json-file-store';
import { keyId, type KeyPair, keyPairSchema, newKeyPair } from './key-pair';
import { HOME_STORES } from '../../state/stores';

/** A secret's name cannot have a colon, so no `${secret:...}` in a config can read this. */
const VAULT_NAME = 'journal:reading-keys';

/**
 * The keys that read a state folder's journals. There is usually one, and there are more only after
 * a backup from elsewhere was restored or two processes made one at the same moment.
 */
export class ReadingKeys {
  private readonly publicHalves: JsonFileStore<string>;
  private readonly files: JsonFileStore<KeyPair>;

  constructor(
    home: string,
    private readonly vault?: SecretVault,
  ) {
    this.publicHalves = new JsonFileStore(join(home, HOME_STORES.publicKeys), keyPairSchema.shape.public);
    this.files = new JsonFileStore(join(home, HOME_STORES.readingKeys), keyPairSchema);
  }

  /** The public halves, which are all that a writer needs. The first use makes a key. */
  recipients(): string[] {
    const known = valuesOf(this.publicHalves);
    if (known.length > 0) return known;
    const stored = valuesOf(this.files);
    const pairs = stored.length > 0 ? stored : [newKeyPair('X25519')];
    for (const pair of pairs) this.storeInFile(pair);
    return pairs.map((pair) => pair.public);
  }

  publicFile(publicHalf: string): string {
    return this.publicHalves.file(keyId(publicHalf));
  }

  /** The key pairs whose private half this process can reach. */
  async available(): Promise<KeyPair[]> {
    return distinct([...valuesOf(this.files), ...(await this.inVault())]);
  }

  /** `none` is a state folder in which nothing was recorded yet. */
  async location(): Promise<'file' | 'editor' | 'missing' | 'none'> {
    if (this.files.keys().length > 0) return 'file';
    if ((await this.inVault()).length > 0) return 'editor';
    return this.publicHalves.keys().length > 0 ? 'missing' : 'none';
  }

  /** Adds keys to those that are there, and replaces none. */
  async store(pairs: KeyPair[], place: 'file' | 'editor'): Promise<void> {
    if (place === 'file') return pairs.forEach((pair) => this.storeInFile(pair));
    if (!this.vault) throw new Error('SecretStorage can be reached only from the editor.');
    const all = distinct([...(await this.inVault()), ...pairs]);
    await this.vault.set(VAULT_NAME, JSON.stringify({ version: 1, value: all }));
    if ((await this.inVault()).length !== all.length) {
      throw new Error('SecretStorage did not keep the reading key, so nothing was moved.');
    }
    for (const pair of pairs) {
      this.publicHalves.set(keyId(pair.public), pair.public);
      this.files.delete(keyId(pair.public));
    }
  }

  private storeInFile(pair: KeyPair): void {
    // In this order, nothing is ever encrypted for a key whose private half was not stored.
    this.files.set(keyId(pair.public), pair);
    this.publicHalves.set(keyId(pair.public), pair.public);
  }

  private async inVault(): Promise<KeyPair[]> {
    const stored = await this.vault?.get(VAULT_NAME);
    const schema = z.object({ version: z.literal(1), value: z.array(keyPairSchema) });
    return stored === undefined ? [] : schema.parse(JSON.parse(stored)).value;
  }
}

const valuesOf = <Value>(store: JsonFileStore<Value>) => store.keys().flatMap((key) => store.get(key) ?? []);
const distinct = (pairs: KeyPair[]) => [...new Map(pairs.map((pair) => [pair.public, pair])).values()];
