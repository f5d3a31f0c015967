import type { ReplyEvidence, SessionEvidence } from '../../health/evidence';
import type { RpcError } from '../../contracts/tool';
import { RPC } from '../../mcp/error-codes';
import { messageOf } from '../../errors/caught';

const ERROR_CLASSES: Record<number, string> = {
  [RPC.parseError]: 'parse_error',
  [RPC.invalidRequest]: 'invalid_request',
  [RPC.methodNotFound]: 'method_not_found',
  [RPC.invalidParams]: 'invalid_params',
  [RPC.internalError]: 'internal_error',
  [RPC.headerMismatch]: 'header_mismatch',
  [RPC.missingCapability]: 'missing_capability',
  [RPC.unsupportedRevision]: 'unsupported_revision',
};

const QUOTED_CHARACTERS = 500;

type Loss = Extract<ReplyEvidence, { kind: 'lost' }>['cause'];

interface FaultDetails {
  /** What the user can do about it. */
  readonly fix?: string;
  /** The helper's own error. */
  readonly rpc?: RpcError;
  readonly exit?: { readonly status: number | null; readonly signal: string | null };
  readonly httpStatus?: number;
  /** The end of its stderr, masked. */
  readonly stderrTail?: string;
  /** What it shows about authorization or compatibility. */
  readonly session?: Partial<SessionEvidence>;
  /** It refused a token that its config gave, which no sign-in replaces. */
  readonly refusedToken?: true;
  /** The connection had gone before the request reached the helper, so a new one may carry it. */
  readonly staleConnection?: true;
}

/** Why a helper did not start, or a request has no result. The message is a whole sentence. */
export class HelperFault extends Error {
  constructor(
    message: string,
    readonly reply: ReplyEvidence,
    readonly facts: FaultDetails = {},
  ) {
    super(message);
  }

  /** `code`, `data` and `message` let it be passed on to an agent as a JSON-RPC error. */
  get code(): number {
    return this.facts.rpc?.code ?? RPC.internalError;
  }

  get data(): unknown {
    return this.facts.rpc?.data;
  }
}

export const notSent = (message: string, facts?: FaultDetails) =>
  new HelperFault(message, { kind: 'not_sent' }, facts);

export const lost = (cause: Loss, message: string, facts?: FaultDetails) =>
  new HelperFault(message, { kind: 'lost', cause }, facts);

export const protocolError = (errorClass: string, message: string, facts?: FaultDetails) =>
  new HelperFault(message, { kind: 'protocol_error', error_class: errorClass }, facts);

export function rpcFault(rpc: RpcError): HelperFault {
  const error_class = ERROR_CLASSES[rpc.code] ?? 'server_error';
  return new HelperFault(rpc.message, { kind: 'protocol_error', error_class, code: rpc.code }, { rpc });
}

export function replyTooLarge(limit: number): HelperFault {
  return lost('too_large', `Its reply was larger than the limit of ${limit} bytes.`, {
    fix: 'Ask for less at a time, or raise limits.messageBytes.',
  });
}

export function asFault(error: unknown): HelperFault {
  return error instanceof HelperFault ? error : notSent(messageOf(error));
}

export function needsSignIn({ facts }: HelperFault): boolean {
  return facts.session?.authorization === 'missing' || facts.session?.authorization === 'insufficient_scope';
}

/** Shortens a helper's text, for quoting in one of our messages. */
export function clip(text: string): string {
  return text.length > QUOTED_CHARACTERS ? `${text.slice(0, QUOTED_CHARACTERS)}…` : text;
}

export function causeOf({ message, facts }: HelperFault): string {
  return facts.rpc ? `It answered with error ${facts.rpc.code}: ${clip(message)}` : message;
}

export function describeFault(fault: HelperFault): string {
  const [cause, { facts }] = [causeOf(fault), fault];
  const stderr = facts.stderrTail ? `\nIts stderr:\n${facts.stderrTail}` : '';
  return `${cause}${facts.fix ? ` ${facts.fix}` : ''}${stderr}`;
}
