import { EventEmitter } from 'node:events';
import type { Duplex, Readable, Writable } from 'node:stream';
import { NEW_TERMS, type AgentHello, type Welcome } from '../../gateway/socket/hello';
import { LineFramer, writeLine } from '../../mcp/framing';
import { AgentStdio } from './agent-stdio';
import { ReplayState, type Line } from './replay-state';
import type { Message } from './messages';

// Cline gives up on a handshake after about 3 s.
const HANDSHAKE_PATIENCE_MS = 1000;
const HANDSHAKE = ['initialize', 'server/discover'];

/** Carries messages between the agent and whichever host it has now, as fast as the slower of them. */
export class Relay extends EventEmitter<{ waiting: []; replied: [] }> {
  readonly replay: ReplayState;
  /** From the last host. Before the first, the limit is the default of `limits.messageBytes`. */
  terms: Welcome = { messageBytes: 64 * 1024 * 1024, reconnectSeconds: 0 };
  private host: Duplex | undefined;
  private queuedBytes = 0;

  constructor(
    private readonly input: Readable,
    private readonly output: Writable,
    private readonly hello: AgentHello,
  ) {
    super();
    const maxBytes = () => this.terms.messageBytes;
    const onMessage = (message: Message, line: Line) => this.fromAgent(message, line);
    this.replay = new ReplayState(new AgentStdio({ input, output, maxBytes, onMessage }));
    output.on('drain', () => this.host?.resume());
  }

  /** Relays until the stream ends. Resolves with whether the host ever welcomed the agent. */
  serve(stream: Duplex): Promise<boolean> {
    let welcomed = false;
    const onLine = (line: Line) => {
      if (welcomed) return this.fromHost(stream, line);
      welcomed = true;
      this.link(stream, JSON.parse(line) as Welcome);
    };
    // The host has applied the limit to what it passes on.
    const framer = new LineFramer({ maxBytes: () => Infinity, onLine, onOversize: () => undefined });
    stream.on('data', (chunk: Buffer) => framer.write(chunk)).on('drain', () => this.input.resume());
    writeLine(stream, JSON.stringify(this.hello));
    return new Promise((resolve) => {
      const lost = () => {
        if (this.host === stream) this.unlink();
        stream.destroy();
        resolve(welcomed);
      };
      stream.on('end', lost).on('close', lost).on('error', lost);
    });
  }

  /** Stops using the present host. Requests wait for the next one. */
  unlink(): void {
    this.host = undefined;
    this.replay.unlink();
    this.input.resume();
  }

  /** Tells the host that the agent has left, once it has everything that the agent sent. */
  async leave(): Promise<void> {
    const { host } = this;
    if (host) await new Promise<void>((sent) => host.end(sent));
  }

  refuse(reason: string): void {
    this.replay.refuse(reason);
    this.queuedBytes = 0;
    this.input.resume();
    this.emit('replied');
  }

  standIn(): void {
    this.replay.standIn();
    this.emit('replied');
  }

  private link(stream: Duplex, welcome: Welcome): void {
    if (welcome.warning) process.stderr.write(`callkeeper: ${welcome.warning}\n`);
    this.terms = welcome;
    this.host = stream;
    this.queuedBytes = 0;
    this.input.resume();
    this.replay.link((line) => {
      if (stream.writableEnded) return;
      writeLine(stream, line);
      if (stream.writableNeedDrain) this.input.pause();
    });
  }

  private fromAgent(message: Message, line: Line): void {
    this.replay.fromAgent(message, line);
    if (HANDSHAKE.includes(message.method ?? '')) setTimeout(() => this.standIn(), HANDSHAKE_PATIENCE_MS);
    if (message.method === 'notifications/cancelled') this.emit('replied');
    if (this.host) return;
    if (message.method === 'ping') return this.standIn();
    if (message.method === undefined || message.id === undefined) return;
    this.queuedBytes += Buffer.byteLength(line);
    if (this.queuedBytes > this.terms.messageBytes) this.input.pause();
    this.emit('waiting');
  }

  private fromHost(stream: Duplex, line: Line): void {
    if (this.host !== stream) return;
    const message = JSON.parse(line) as Message;
    if (message.method === NEW_TERMS) this.terms = { ...this.terms, ...message.params };
    else this.replay.fromHost(message, line);
    if (this.output.writableNeedDrain) stream.pause();
    this.emit('replied');
  }
}
