import { randomBytes, randomUUID } from 'node:crypto';
import { existsSync, linkSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { JsonFileStore } from '../../state/json-file-store';
import { keyPairSchema, newKeyPair } from './key-pair';
import { HOME_STORES } from '../../state/stores';

const schema = z.object({ signing: keyPairSchema, operations: z.base64url() });

type Keys = z.infer<typeof schema>;

const NAME = 'writing';

/** The keys that sign the journal and hash operations. Neither can read the journal. */
export class WritingKeys {
  private readonly store: JsonFileStore<Keys>;
  private keys: Keys | undefined;

  constructor(home: string) {
    this.store = new JsonFileStore(join(home, HOME_STORES.writingKeys), schema);
  }

  /** Makes them on first use. After that they stay the same in this process, whatever happens to their file. */
  get(): Keys {
    return (this.keys ??=
      this.store.get(NAME) ??
      this.storeOnce({ signing: newKeyPair('Ed25519'), operations: randomBytes(32).toString('base64url') }));
  }

  /** Reads them now if they exist, so that they outlast a deletion of the state folder. */
  preload(): void {
    this.keys ??= this.store.getIfReadable(NAME);
  }

  /** Stores them again if their file is gone. */
  ensureStored(): void {
    const keys = this.get();
    if (!existsSync(this.store.file(NAME))) this.storeOnce(keys);
  }

  /** Returns the keys that are stored, which are another process's if it was first. */
  private storeOnce(keys: Keys): Keys {
    const { store } = this;
    const draft = randomUUID();
    store.set(draft, keys);
    try {
      // Unlike a rename, a link never replaces a file.
      linkSync(store.file(draft), store.file(NAME));
      return keys;
    } catch (error) {
      const theirs = store.get(NAME);
      if (!theirs) throw error;
      return theirs;
    } finally {
      store.delete(draft);
    }
  }
}
