import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import * as z from 'zod';
import { sha256 } from '../../text/sha256';

type Curve = 'X25519' | 'Ed25519';

/** Both halves are 32 bytes in base64url, as in a JWK (RFC 8037). */
export const keyPairSchema = z.object({
  public: z.base64url().length(43),
  private: z.base64url().length(43),
});
export type KeyPair = z.infer<typeof keyPairSchema>;

export function newKeyPair(curve: Curve): KeyPair {
  // Node 20 can deadlock if a new KeyObject is exported while its generation job is garbage-collected.
  // Asking for DER makes no KeyObject.
  const publicKeyEncoding = { type: 'spki', format: 'der' } as const;
  const privateKeyEncoding = { type: 'pkcs8', format: 'der' } as const;
  const { publicKey, privateKey } =
    curve === 'X25519'
      ? generateKeyPairSync('x25519', { publicKeyEncoding, privateKeyEncoding })
      : generateKeyPairSync('ed25519', { publicKeyEncoding, privateKeyEncoding });
  const raw = (der: Buffer) => der.subarray(-32).toString('base64url');
  return { public: raw(publicKey), private: raw(privateKey) };
}

export function publicKeyOf(curve: Curve, publicHalf: string): KeyObject {
  return createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: curve, x: publicHalf } });
}

export function privateKeyOf(curve: Curve, pair: KeyPair): KeyObject {
  const key = { kty: 'OKP', crv: curve, x: pair.public, d: pair.private };
  return createPrivateKey({ format: 'jwk', key });
}

/** A short name for a key, from its public half. */
export function keyId(publicHalf: string): string {
  return sha256(publicHalf).slice(0, 16);
}
