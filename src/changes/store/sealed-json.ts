import { setImmediate as nextTurn } from 'node:timers/promises';
import { promisify } from 'node:util';
import { deflateRaw, deflateRawSync, inflateRawSync } from 'node:zlib';
import type { Sealer } from '../../secrets/sealer';
import type { ChangeSet } from '../change-set';

const VERSION = 1;
const STEPS_IN_A_SLICE = 1000;

export function sealJson(sealer: Sealer, value: unknown): Buffer {
  return sealer.seal(deflateRawSync(JSON.stringify({ version: VERSION, value }), { level: 1 }));
}

/** The same for a change set, which may have too many steps to serialize in one turn. */
export async function sealInSlices(sealer: Sealer, { steps, ...rest }: ChangeSet): Promise<Buffer> {
  const empty = JSON.stringify({ version: VERSION, value: { ...rest, steps: [] } });
  const tail = ']}}';
  const parts = [Buffer.from(empty.slice(0, -tail.length))];
  for (let from = 0; from < steps.length; from += STEPS_IN_A_SLICE) {
    const slice = JSON.stringify(steps.slice(from, from + STEPS_IN_A_SLICE)).slice(1, -1);
    parts.push(Buffer.from(from > 0 ? `,${slice}` : slice));
    await nextTurn();
  }
  return sealer.seal(await promisify(deflateRaw)(Buffer.concat([...parts, Buffer.from(tail)]), { level: 1 }));
}

export function openJson(sealer: Sealer, bytes: Buffer): unknown {
  const stored = JSON.parse(inflateRawSync(sealer.open(bytes)).toString()) as Record<string, unknown>;
  if (stored.version !== VERSION) throw new Error('A later release of Callkeeper wrote it.');
  return stored.value;
}
