import type { KeyObject } from 'node:crypto';
import { join } from 'node:path';
import * as z from 'zod';
import { JsonFileStore } from '../../state/json-file-store';
import { isSigned, type Position, positionSchema, signFields } from './entry';
import { WORKSPACE_STORES } from '../../state/stores';

const headSchema = positionSchema.extend({ signature: z.string() });
export type Head = z.infer<typeof headSchema>;

export interface Signer {
  key: KeyObject;
  public: string;
}

const fieldsOf = ({ segment, seq, hash, closed }: Position) => ['head', segment, seq, hash, closed];

export function isSignedHead(head: Head, signer: KeyObject): boolean {
  return isSigned(signer, fieldsOf(head), head.signature);
}

/**
 * The signed position of each segment's last entry, kept outside the journal folder so that `verify` can
 * tell if a segment was cut short. A closed head is deleted once a later header has a copy of it.
 */
export class Heads extends JsonFileStore<Head> {
  constructor(state: string) {
    super(join(state, WORKSPACE_STORES.heads), headSchema);
  }

  /** `position` must be on disk already, or a power cut would look like tampering. */
  record(position: Position, signer: KeyObject, { fsync = true } = {}): void {
    this.set(position.segment, { ...position, signature: signFields(signer, fieldsOf(position)) }, { fsync });
  }

  /** A damaged head must not stop the recording. It stays where it is, for `verify` to report. */
  readable(): Head[] {
    return this.keys().flatMap((segment) => this.getIfReadable(segment) ?? []);
  }
}
