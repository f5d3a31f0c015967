// Desktop VS Code's Node is built on BoringSSL, which lacks much that the tests' Node has, such as ChaCha20 as a
// cipher, SHA-3 and X448. So the source may use only what was looked up for Electron 35.5 (VS Code 1.101) and 43.4.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';

/** In BoringSSL's table of digests. Electron's patches/boringssl/ only add to it. */
const HASHES = ["'sha1'", "'sha256'", "'sha512'"];
/** In its table of ciphers, likewise. */
const CIPHERS = ["'aes-256-gcm'", "'aes-256-ctr'"];

/**
 * The functions, each with the first arguments that it may have if that names an algorithm. Electron's
 * patches/node/ leave all of them in. Check a new one there, in script/node-disabled-tests.json, and in BoringSSL.
 */
const CHECKED = {
  createHash: HASHES,
  createHmac: HASHES,
  hash: HASHES,
  // Electron runs Node's tests of these two. BoringSSL's scrypt needs N + p + 1 blocks within `maxmem`.
  hkdfSync: HASHES,
  scrypt: undefined,
  createCipheriv: CIPHERS,
  createDecipheriv: CIPHERS,
  // crypto/evp/ makes, encodes and imports both kinds of key, and derives with the one and signs with the other.
  generateKeyPairSync: ["'x25519'", "'ed25519'"],
  createPublicKey: undefined,
  createPrivateKey: undefined,
  diffieHellman: undefined,
  sign: ['null'],
  verify: ['null'],
  randomBytes: undefined,
  randomInt: undefined,
  randomUUID: undefined,
  timingSafeEqual: undefined,
};

const NAMED = /import (type )?\{([^}]*)\} from '(?:node:)?crypto'|getBuiltinModule\('node:crypto'\)\.(\w+)/g;

function uncheckedIn(source) {
  const names = [...source.matchAll(NAMED)]
    .flatMap(([, isType, list, member]) => (isType ? [] : (member ?? list.split(','))))
    .map((name) => name.trim())
    .filter((name) => name && !name.startsWith('type '));
  const otherWays = source.replace(NAMED, '').match(/'(node:)?crypto'|\bcrypto\.\w+|\bsubtle\./g) ?? [];
  const unchecked = names.flatMap((name) => {
    if (!(name in CHECKED)) return name;
    const calls = CHECKED[name] ? [...source.matchAll(new RegExp(`\\b${name}\\(\\s*([^,)]*)`, 'g'))] : [];
    // Both sides of a condition count.
    const algorithms = calls.flatMap(([, first]) => first.replace(/.*\? /, '').split(' : '));
    return algorithms.filter((one) => !CHECKED[name].includes(one)).map((one) => `${name}(${one})`);
  });
  return [...otherWays, ...unchecked];
}

test('the source uses only the cryptography that desktop VS Code has', () => {
  const files = readdirSync('src', { recursive: true, encoding: 'utf8' }).filter((name) =>
    name.endsWith('.ts'),
  );
  const found = files.flatMap((file) =>
    uncheckedIn(readFileSync(join('src', file), 'utf8')).map((what) => `${file}: ${what}`),
  );
  expect(found).toEqual([]);
});

test.each([
  "import { createHash } from 'node:crypto'; createHash(isLong ? 'sha3-256' : 'sha1')",
  "import { createCipheriv } from 'node:crypto'; createCipheriv(cipher, key, nonce)",
  "import { argon2 } from 'node:crypto'",
  "import * as all from 'node:crypto'",
  "process.getBuiltinModule('node:crypto').createHash('blake2b512')",
  'await crypto.subtle.generateKey(kind)',
])('this would be refused: %s', (source) => expect(uncheckedIn(source)).not.toEqual([]));
