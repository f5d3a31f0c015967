import type { HelperFault } from './fault';
import type { Json } from '../../json/values';

export type RequestId = string | number;
export type HttpHeaders = Record<string, string>;

/** Carries JSON-RPC messages to one helper: a process's pipes, or HTTP. */
export interface HelperTransport {
  readonly pid?: number | undefined;
  /** Whether the folder that its process runs in was deleted or moved aside since it started. */
  isFolderReplaced?(): boolean;
  /** A failure to deliver a request, or to get its reply, is reported through `onFault`. */
  send(message: Json, headers?: HttpHeaders): void | Promise<void>;
  /** Receives the revision that an `initialize` handshake agreed on. */
  setRevision?(revision: string): void;
  /** Stops waiting for a request. True if that is itself the cancellation, as on 2026-07-28 HTTP. */
  abandon?(id: RequestId): boolean;
  /** Resolves after `onClose`. */
  close(): Promise<void>;
}

export interface TransportEvents {
  /** `origin` is the request on whose own stream it came, where there are such streams. */
  onMessage(message: Json, origin?: RequestId): void;
  onFault(id: RequestId, fault: HelperFault): void;
  /** The last event. `fault` is what becomes of the requests in flight. */
  onClose(fault: HelperFault): void;
}

export type OpenTransport = (events: TransportEvents) => Promise<HelperTransport>;

export function requestIdOf(message: Json): RequestId | undefined {
  return message.method === undefined ? undefined : (message.id as RequestId | undefined);
}
