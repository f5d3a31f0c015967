import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { Sealer } from '../../secrets/sealer';

const VERSION = 1;

export function sealJson(sealer: Sealer, value: unknown): Buffer {
  return sealer.seal(deflateRawSync(JSON.stringify({ version: VERSION, value }), { level: 1 }));
}

export function openJson(sealer: Sealer, bytes: Buffer): unknown {
  const stored = JSON.parse(inflateRawSync(sealer.open(bytes)).toString()) as Record<string, unknown>;
  if (stored.version !== VERSION) throw new Error('A later release of Callkeeper wrote it.');
  return stored.value;
}
