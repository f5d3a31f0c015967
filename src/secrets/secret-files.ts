import { join } from 'node:path';
import * as z from 'zod';
import { JsonFileStore } from '../state/json-file-store';
import { HOME_STORES } from '../state/stores';
import { cachedRead } from '../state/cached-read';
import type { SecretSource } from './known-secrets';

// SecretStorage cannot be listed, or read from a terminal, so a secret kept there leaves its name here.
const entrySchema = z.discriminatedUnion('store', [
  z.object({ store: z.literal('file'), value: z.string() }),
  z.object({ store: z.literal('editor') }),
]);

export type SecretFiles = JsonFileStore<z.infer<typeof entrySchema>>;

export function secretFiles(home: string): SecretFiles {
  return new JsonFileStore(join(home, HOME_STORES.secrets), entrySchema);
}

/**
 * The secrets that are stored in files, whichever process stored them. After each change to the store,
 * `onInEditor` is given the name of every secret that is in SecretStorage instead.
 */
export function secretsInFiles(files: SecretFiles, onInEditor?: (name: string) => void): SecretSource {
  const valueOf = (name: string) => {
    // A damaged entry must not unmask the others. It fails the helper that needs it.
    const entry = files.getIfReadable(name);
    if (entry?.store === 'editor') onInEditor?.(name);
    return entry?.store === 'file' ? [entry.value] : [];
  };
  return cachedRead(files.folder, () => files.keys().flatMap(valueOf), []);
}
