import { randomBytes, scrypt } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import * as z from 'zod';
import { tryParseJson } from '../../json/values';
import { decrypt, encrypt } from '../journal/cipher';
import { type KeyPair, keyPairSchema } from './key-pair';
import type { ReadingKeys } from './reading-keys';

export const SHORTEST_PASSPHRASE = 8;

const FORMAT = 'callkeeper-reading-key';
const schema = z.object({
  format: z.literal(FORMAT),
  version: z.literal(1),
  salt: z.base64(),
  keys: z.base64(),
});

/** Writes the reading key to a new file, under a passphrase, and checks that the file opens. */
export async function backUpKey(keys: ReadingKeys, file: string, passphrase: string): Promise<KeyPair[]> {
  if (passphrase.length < SHORTEST_PASSPHRASE) {
    throw new Error(`The passphrase needs at least ${SHORTEST_PASSPHRASE} characters.`);
  }
  // Makes the key if nothing has been recorded yet.
  keys.recipients();
  const pairs = await keys.available();
  if (pairs.length === 0) throw new Error('The reading key is not here, so it cannot be backed up.');

  const salt = randomBytes(16);
  const sealed = encrypt(await keyFromPassphrase(passphrase, salt), JSON.stringify(pairs)).toString('base64');
  const backup = { format: FORMAT, version: 1, salt: salt.toString('base64'), keys: sealed };
  try {
    await writeFile(file, `${JSON.stringify(backup, null, 2)}\n`, { flag: 'wx', mode: 0o600, flush: true });
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'EEXIST') throw cause;
    throw new Error(`${file} exists, and may be the only copy of another key. Choose a new name.`, { cause });
  }
  return openBackup(file, passphrase);
}

export async function openBackup(file: string, passphrase: string): Promise<KeyPair[]> {
  const text = new TextDecoder().decode(await readFile(file));
  const backup = schema.safeParse(tryParseJson(text)).data;
  if (!backup) throw new Error(`${file} is not a backup of a reading key that this release can open.`);
  const key = await keyFromPassphrase(passphrase, Buffer.from(backup.salt, 'base64'));
  const plain = decrypt(key, Buffer.from(backup.keys, 'base64'));
  if (!plain) throw new Error(`The passphrase is wrong, or ${file} is damaged.`);
  return z.array(keyPairSchema).parse(JSON.parse(plain.toString()));
}

function keyFromPassphrase(passphrase: string, salt: Buffer): Promise<Buffer> {
  // One of OWASP's equivalent settings for scrypt: 32 MiB, three times over.
  const cost = { N: 2 ** 15, r: 8, p: 3, maxmem: 2 ** 26 };
  return new Promise((resolve, reject) => {
    // Keyboards differ in how they compose an accent.
    scrypt(passphrase.normalize('NFKC'), salt, 32, cost, (error, key) =>
      error ? reject(error) : resolve(key),
    );
  });
}
