import { join } from 'node:path';
import * as z from 'zod';
import { SealedFileStore } from '../secrets/sealed-file-store';
import { HOME_STORES } from '../state/stores';

const schema = z.object({
  proxy: z.string().optional(),
  noProxy: z.array(z.string()).optional(),
  proxyAuthorization: z.string().optional(),
});
const KEY = 'editor';

/** VS Code's `http.*` settings of these names. */
export type EditorProxySettings = z.infer<typeof schema>;

// Sealed, because a proxy's address may hold a password.
const storeIn = (home: string) => new SealedFileStore(join(home, HOME_STORES.network), schema, home);

/** What a window last saved, for hosts that run outside the editor. */
export function savedProxySettings(home: string): EditorProxySettings {
  return storeIn(home).getIfReadable(KEY) ?? {};
}

export function saveProxySettings(home: string, settings: EditorProxySettings): void {
  if (JSON.stringify(settings) !== JSON.stringify(savedProxySettings(home))) storeIn(home).set(KEY, settings);
}
