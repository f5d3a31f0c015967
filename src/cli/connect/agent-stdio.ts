import type { Readable, Writable } from 'node:stream';
import { TOO_DEEP, tooLarge } from '../../gateway/socket/hello';
import { LineFramer, writeLine, type Oversize } from '../../mcp/framing';
import { asJson, asRequestId, isTooDeep } from '../../json/values';
import { RPC } from '../../mcp/error-codes';
import { encode, failure, isMessage, type Id, type Message } from './messages';
import { stringifyJson } from '../../json/exact-number';
import { parseMessage } from '../../mcp/parse-message';

/** A message as it arrived, so that passing it on costs no second `JSON.stringify`. */
export type Line = string;

interface Batch {
  open: number;
  readonly replies: string[];
}

const NOT_JSON = 'This line is not JSON. Send one JSON-RPC message on each line.';

/** The agent's end of `connect`. What is not a message is answered here, and goes no further. */
export class AgentStdio {
  /** Revision 2025-03-26 allows batches. The host sees their members one by one. */
  private readonly batches = new Map<Id, Batch>();

  constructor(
    input: Readable,
    private readonly output: Writable,
    maxBytes: () => number,
    private readonly onMessage: (message: Message, line: Line) => void,
  ) {
    const framer = new LineFramer({
      maxBytes,
      onLine: (line) => this.read(line),
      onOversize: (oversize) => this.refuse(oversize, tooLarge(maxBytes())),
    });
    input.on('data', (chunk: Buffer) => framer.write(chunk)).on('end', () => framer.endLine());
  }

  send(line: Line): void {
    writeLine(this.output, line);
  }

  /** Ends a request, with its reply or, if it was cancelled, with none. */
  reply(id: Id, line?: Line): void {
    const batch = this.batches.get(id);
    if (!batch) return line === undefined ? undefined : this.send(line);
    this.batches.delete(id);
    if (line !== undefined) batch.replies.push(line);
    this.release(batch);
  }

  private read(line: Line): void {
    const value = parseMessage(line);
    if (value === undefined) this.send(encode(failure(null, RPC.parseError, NOT_JSON)));
    else if (isMessage(value)) this.pass(value, line);
    else if (Array.isArray(value) && value.length > 0) this.readBatch(value);
    else this.send(invalid(value));
  }

  private readBatch(members: unknown[]): void {
    const batch: Batch = { open: 1, replies: members.filter((member) => !isMessage(member)).map(invalid) };
    for (const message of members.filter(isMessage)) {
      const { id, method } = message;
      if (method !== undefined && id !== undefined && id !== null && !this.batches.has(id)) {
        batch.open++;
        this.batches.set(id, batch);
      }
      this.pass(message);
    }
    this.release(batch);
  }

  private pass(message: Message, line?: Line): void {
    if (isTooDeep(message))
      this.refuse({ id: asRequestId(message.id), hasMethod: message.method !== undefined }, TOO_DEEP);
    else this.onMessage(message, line ?? stringifyJson(message));
  }

  private release(batch: Batch): void {
    if (--batch.open === 0 && batch.replies.length > 0) this.send(`[${batch.replies.join(',')}]`);
  }

  private refuse({ id, hasMethod }: Omit<Oversize, 'bytes'>, reason: string): void {
    const refusal = failure(id ?? null, RPC.invalidRequest, reason);
    if (id === undefined) this.send(encode(refusal));
    else if (hasMethod) this.reply(id, encode(refusal));
    // An answer that is refused fails the host's question in its place.
    else this.onMessage(refusal, encode(refusal));
  }
}

function invalid(value: unknown): string {
  const id = asRequestId(asJson(value).id) ?? null;
  return encode(failure(id, RPC.invalidRequest, 'This is not a JSON-RPC request, notification or reply.'));
}
