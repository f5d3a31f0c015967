import { randomBytes, randomUUID } from 'node:crypto';
import { linkSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { JsonFileStore } from '../../state/json-file-store';
import { keyPairSchema, newKeyPair } from './key-pair';
import { HOME_STORES } from '../../state/stores';

const schema = z.object({ signing: keyPairSchema, operations: z.base64url() });

/** What a writer holds. None of it can read the journal. */
export type WritingKeys = z.infer<typeof schema>;

const NAME = 'writing';

/** Makes them on first use. Hosts that start together all end up with the same ones. */
export function writingKeys(home: string): WritingKeys {
  const store = new JsonFileStore(join(home, HOME_STORES.writingKeys), schema);
  const stored = store.get(NAME);
  if (stored) return stored;

  const draft = randomUUID();
  const fresh = { signing: newKeyPair('Ed25519'), operations: randomBytes(32).toString('base64url') };
  store.set(draft, fresh);
  try {
    // Unlike a rename, a link never replaces what another host stored first.
    linkSync(store.file(draft), store.file(NAME));
    return fresh;
  } catch (error) {
    const theirs = store.get(NAME);
    if (!theirs) throw error;
    return theirs;
  } finally {
    store.delete(draft);
  }
}
