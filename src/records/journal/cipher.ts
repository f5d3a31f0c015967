import { createCipheriv, createDecipheriv, diffieHellman, hash, hkdfSync } from 'node:crypto';
import { keyId, type KeyPair, newKeyPair, privateKeyOf, publicKeyOf } from '../keys/key-pair';

/** A fixed nonce is sound only because no key here encrypts twice. */
const NONCE = Buffer.alloc(12);
const TAG_BYTES = 16;

/** AES-256-GCM. `key` must never be used for another message. */
export function encrypt(key: Buffer, plain: string | Buffer): Buffer {
  const cipher = createCipheriv('aes-256-gcm', key, NONCE);
  return Buffer.concat([cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
}

/** Undefined if the key is wrong or the bytes were changed. */
export function decrypt(key: Buffer, sealed: Buffer): Buffer | undefined {
  try {
    const decipher = createDecipheriv('aes-256-gcm', key, NONCE, { authTagLength: TAG_BYTES });
    const plain = decipher.setAuthTag(sealed.subarray(-TAG_BYTES)).update(sealed.subarray(0, -TAG_BYTES));
    decipher.final();
    return plain;
  } catch {
    return undefined;
  }
}

export function deriveKey(secret: Buffer, salt: string | Buffer, purpose: string): Buffer {
  return Buffer.from(hkdfSync('sha256', secret, salt, `callkeeper ${purpose}`, 32));
}

/** A segment's seed, encrypted for one reading key. */
export interface SealedSeed {
  key: string;
  ephemeral: string;
  seed: string;
}

export function sealSeed(seed: Buffer, recipient: string): SealedSeed {
  const ephemeral = newKeyPair('X25519');
  const key = deriveKey(agree(ephemeral, recipient), ephemeral.public + recipient, 'seed');
  return { key: keyId(recipient), ephemeral: ephemeral.public, seed: encrypt(key, seed).toString('base64') };
}

export function openSeed({ ephemeral, seed }: SealedSeed, pair: KeyPair): Buffer | undefined {
  const key = deriveKey(agree(pair, ephemeral), ephemeral + pair.public, 'seed');
  return decrypt(key, Buffer.from(seed, 'base64'));
}

function agree(ours: KeyPair, theirs: string): Buffer {
  return diffieHellman({
    privateKey: privateKeyOf('X25519', ours),
    publicKey: publicKeyOf('X25519', theirs),
  });
}

/** Derives each entry's key from the one before, by a hash. Its state never reveals a key that it has given out. */
export class Ratchet {
  private state: Buffer;
  /** The last entry whose key was used or skipped. */
  private position = 0;

  constructor(seed: Buffer) {
    this.state = Buffer.from(seed);
  }

  /** Calls `use` with the key of entry `seq`, and then wipes that key. `seq` must rise from call to call. */
  withKey<Result>(seq: number, use: (key: Buffer) => Result): Result {
    if (seq <= this.position) throw new Error(`The key of entry ${seq} is spent.`);
    for (; this.position < seq; this.position++) {
      const next = hash('sha512', this.state.subarray(0, 32), 'buffer');
      this.state.fill(0);
      this.state = next;
    }
    const result = use(this.state.subarray(32));
    this.state.fill(0, 32);
    return result;
  }
}
