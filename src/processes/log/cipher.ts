import { createCipheriv, randomBytes } from 'node:crypto';
import * as z from 'zod';
import { SealedFileStore } from '../../secrets/sealed-file-store';
import type { Track } from './segments';

const KEY_NAME = 'key';
const KEY_BYTES = 32;
const BLOCK_BYTES = 16;
/** The first byte of a track's counter, so that no two tracks share a key stream. */
const TRACK_NUMBERS: Record<Track, number> = { all: 0, stdout: 1, stderr: 2 };

const keyStore = (folder: string, home: string) => new SealedFileStore(folder, z.base64(), home);

/**
 * Encrypts one log. An agent must be able to read back a token that its command printed, so a log cannot be
 * masked as the journal is. AES-256-CTR keeps every byte at its offset, and any range can be read by itself.
 */
export class LogCipher {
  private constructor(private readonly key: Buffer) {}

  /** Creates the log's folder, with a new key in it. */
  static create(folder: string, home: string): LogCipher {
    const key = randomBytes(KEY_BYTES);
    keyStore(folder, home).setInPlace(KEY_NAME, key.toString('base64'));
    return new LogCipher(key);
  }

  static open(folder: string, home: string): LogCipher {
    const key = keyStore(folder, home).get(KEY_NAME);
    if (key === undefined) throw new Error(`The log ${folder} has lost its key.`);
    return new LogCipher(Buffer.from(key, 'base64'));
  }

  /** Encrypts, or decrypts, the bytes that start at `offset` of a track. */
  apply(track: Track, offset: number, bytes: Buffer): Buffer {
    const counter = Buffer.alloc(BLOCK_BYTES);
    counter[0] = TRACK_NUMBERS[track];
    counter.writeBigUInt64BE(BigInt(Math.floor(offset / BLOCK_BYTES)), BLOCK_BYTES / 2);
    const cipher = createCipheriv('aes-256-ctr', this.key, counter);
    cipher.update(Buffer.alloc(offset % BLOCK_BYTES));
    return cipher.update(bytes);
  }
}
