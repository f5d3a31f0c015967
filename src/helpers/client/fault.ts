import type { ReplyEvidence, SessionEvidence } from '../../health/evidence';
import type { RpcError } from '../../contracts/tool';

export const RPC = {
  methodNotFound: -32601,
  invalidParams: -32602,
  internalError: -32603,
  headerMismatch: -32020,
  missingCapability: -32021,
  unsupportedRevision: -32022,
} as const;

const ERROR_CLASSES: Record<number, string> = {
  [-32700]: 'parse_error',
  [-32600]: 'invalid_request',
  [RPC.methodNotFound]: 'method_not_found',
  [RPC.invalidParams]: 'invalid_params',
  [RPC.internalError]: 'internal_error',
  [RPC.headerMismatch]: 'header_mismatch',
  [RPC.missingCapability]: 'missing_capability',
  [RPC.unsupportedRevision]: 'unsupported_revision',
};

const QUOTED_CHARACTERS = 500;

export type Loss = Extract<ReplyEvidence, { kind: 'lost' }>['cause'];

export interface Exit {
  readonly status: number | null;
  readonly signal: string | null;
}

interface Facts {
  /** What the user can do about it. */
  readonly fix?: string;
  /** The helper's own error. */
  readonly rpc?: RpcError;
  readonly exit?: Exit;
  readonly httpStatus?: number;
  /** The end of its stderr, masked. */
  readonly lastWords?: string;
  /** What it shows about authorization or compatibility. */
  readonly session?: Partial<SessionEvidence>;
  /** The connection had gone before the request reached the helper, so a new one may carry it. */
  readonly staleConnection?: true;
}

/** Why a helper did not start, or a request has no result. The message is a whole sentence. */
export class Fault extends Error {
  constructor(
    message: string,
    readonly reply: ReplyEvidence,
    readonly facts: Facts = {},
  ) {
    super(message);
  }

  /** With `message`, these make it a JSON-RPC error for an agent. */
  get code(): number {
    return this.facts.rpc?.code ?? RPC.internalError;
  }

  get data(): unknown {
    return this.facts.rpc?.data;
  }
}

export const notSent = (message: string, facts?: Facts) => new Fault(message, { kind: 'not_sent' }, facts);

export const lost = (cause: Loss, message: string, facts?: Facts) =>
  new Fault(message, { kind: 'lost', cause }, facts);

export const broken = (errorClass: string, message: string, facts?: Facts) =>
  new Fault(message, { kind: 'protocol_error', error_class: errorClass }, facts);

export function refused(rpc: RpcError): Fault {
  const error_class = ERROR_CLASSES[rpc.code] ?? 'server_error';
  return new Fault(rpc.message, { kind: 'protocol_error', error_class, code: rpc.code }, { rpc });
}

export function tooLarge(limit: number): Fault {
  return lost('too_large', `Its reply was larger than the limit of ${limit} bytes.`, {
    fix: 'Ask for less at a time, or raise limits.messageBytes.',
  });
}

export function asFault(error: unknown): Fault {
  return error instanceof Fault ? error : notSent(error instanceof Error ? error.message : String(error));
}

export function needsSignIn({ facts }: Fault): boolean {
  return facts.session?.authorization === 'missing' || facts.session?.authorization === 'insufficient_scope';
}

/** Bounds a helper's own words, for use inside one of our sentences. */
export function clip(text: string): string {
  return text.length > QUOTED_CHARACTERS ? `${text.slice(0, QUOTED_CHARACTERS)}…` : text;
}

export function causeOf({ message, facts }: Fault): string {
  return facts.rpc ? `It answered with error ${facts.rpc.code}: ${clip(message)}` : message;
}

export function describeFault(fault: Fault): string {
  const [cause, { facts }] = [causeOf(fault), fault];
  const stderr = facts.lastWords ? `\nIts stderr:\n${facts.lastWords}` : '';
  return `${cause}${facts.fix ? ` ${facts.fix}` : ''}${stderr}`;
}
