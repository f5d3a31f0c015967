import { createCipheriv, createDecipheriv, randomBytes, randomUUID } from 'node:crypto';
import { existsSync, linkSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { JsonFileStore } from '../state/json-file-store';
import { HOME_STORES } from '../state/stores';

// Sealed bytes are a version byte, a nonce, the AES-256-GCM ciphertext and its tag.
const VERSION = 1;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const KEY_BYTES = 32;
const KEY_NAME = 'sealing';

const keySchema = z.base64().check(z.refine((key) => Buffer.byteLength(key, 'base64') === KEY_BYTES));

/**
 * Encrypts what must be stored exactly, and so cannot be masked. The key is in the state folder's `keys`, apart
 * from every workspace's data, so a copy of that data or a search through it shows no secret.
 */
export class Sealer {
  private cachedKey: { bytes: Buffer; file: string } | undefined;

  constructor(private readonly home: string) {}

  seal(plain: Buffer): Buffer {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.storedKey() ?? this.createKey(), nonce);
    return Buffer.concat([
      Buffer.of(VERSION),
      nonce,
      cipher.update(plain),
      cipher.final(),
      cipher.getAuthTag(),
    ]);
  }

  /** Throws, with the cause, unless it can return exactly the bytes that were sealed. */
  open(sealed: Buffer): Buffer {
    if (sealed[0] !== VERSION) throw new Error('It is damaged, or a later release of Callkeeper wrote it.');
    const key = this.storedKey();
    if (!key) throw new Error(`It is encrypted, and its key ${this.keys.file(KEY_NAME)} is missing.`);
    try {
      const nonce = sealed.subarray(1, 1 + NONCE_BYTES);
      const decipher = createDecipheriv('aes-256-gcm', key, nonce, { authTagLength: TAG_BYTES });
      decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(sealed.subarray(1 + NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
    } catch (cause) {
      throw new Error(`It is damaged, or its key ${this.keys.file(KEY_NAME)} was replaced.`, { cause });
    }
  }

  private get keys(): JsonFileStore<string> {
    return new JsonFileStore(join(this.home, HOME_STORES.writingKeys), keySchema);
  }

  private storedKey(): Buffer | undefined {
    // If the user has cleared the state folder, the next host could not open what the old key sealed.
    if (this.cachedKey && existsSync(this.cachedKey.file)) return this.cachedKey.bytes;
    const { keys } = this;
    const stored = keys.get(KEY_NAME);
    this.cachedKey = stored ? { bytes: Buffer.from(stored, 'base64'), file: keys.file(KEY_NAME) } : undefined;
    return this.cachedKey?.bytes;
  }

  private createKey(): Buffer {
    const { keys } = this;
    const [draft, key] = [randomUUID(), randomBytes(KEY_BYTES)];
    keys.set(draft, key.toString('base64'));
    try {
      // Unlike a rename, a link never replaces the key that another process stored first.
      linkSync(keys.file(draft), keys.file(KEY_NAME));
      return key;
    } catch (error) {
      const theirs = this.storedKey();
      if (!theirs) throw error;
      return theirs;
    } finally {
      keys.delete(draft);
    }
  }
}
