import { EventEmitter } from 'node:events';
import type { Duplex, Readable, Writable } from 'node:stream';
import {
  CONFIRM_DELIVERY,
  HOST_CLOSING,
  MOVING,
  NEW_TERMS,
  RECONNECTING,
  type AgentHello,
  type Welcome,
} from '../../gateway/socket/hello';
import { LineFramer, writeLine } from '../../mcp/framing';
import type { Identity } from '../../processes/process-table';
import { AgentStdio, type Line } from './agent-stdio';
import { encode, HOST_STOPPED, type Message } from './messages';
import { ReplayState } from './replay-state';
import { Watchdog } from './watchdog';
import { parseMessage } from '../../mcp/parse-message';

// Cline gives up on a handshake after about 3 s.
const HANDSHAKE_PATIENCE_MS = 1000;
const HANDSHAKE = ['initialize', 'server/discover'];
/** The default of `limits.callsInFlight`. */
const DELIVERIES_REMEMBERED = 256;

/** Carries messages between the agent and whichever host it has now, as fast as the slower of them. */
export class Relay extends EventEmitter<{ waiting: []; replied: [] }> {
  readonly replay: ReplayState;
  /** From the last host. Before the first, the limit is the default of `limits.messageBytes`. */
  terms: Welcome = { messageBytes: 64 * 1024 * 1024, reconnectSeconds: 0 };
  hasAgentLeft = false;
  /** The last host went without a word, so the agent may have calls to retry. */
  wasCutOff = false;
  private host: Duplex | undefined;
  private watchdog: Watchdog | undefined;
  private queuedBytes = 0;
  private readonly delivered: string[] = [];

  constructor(
    private readonly input: Readable,
    private readonly output: Writable,
    private hello: AgentHello,
  ) {
    super();
    const maxBytes = () => this.terms.messageBytes;
    const onMessage = (message: Message, line: Line) => this.fromAgent(message, line);
    this.replay = new ReplayState(new AgentStdio(input, output, maxBytes, onMessage));
    output.on('drain', () => {
      this.host?.resume();
      this.watchdog?.start();
    });
  }

  /** Relays until the host goes or stalls. Resolves with whether it ever welcomed the agent. */
  serve(stream: Duplex, host?: Identity): Promise<boolean> {
    let welcomed = false;
    return new Promise((resolve) => {
      const leave = (cause: string) => {
        if (this.host === stream) this.unlink(cause);
        watchdog.stop();
        if (this.watchdog === watchdog) this.watchdog = undefined;
        resolve(welcomed);
      };
      const watchdog = new Watchdog({
        host,
        isWaiting: () => !stream.isPaused() && this.replay.awaited().length > 0,
        foregroundSeconds: () => this.terms.foregroundSeconds,
        ping: () => this.replay.ping(),
        onStall: (cause) => {
          if (!welcomed) return this.refuse(`Nothing ran. ${cause}`);
          // If the host wakes, it withdraws these calls or runs them on as jobs, and keeps their results.
          stream.end(`${encode({ method: RECONNECTING })}\n`);
          leave(cause);
        },
      });
      const onLine = (line: Line) => {
        if (welcomed) return this.fromHost(stream, line);
        welcomed = true;
        this.link(stream, JSON.parse(line) as Welcome);
      };
      // The host has applied the limit to what it passes on.
      const framer = new LineFramer({ maxBytes: () => Infinity, onLine, onOversize: () => undefined });
      stream.on('drain', () => this.input.resume());
      stream.on('data', (chunk: Buffer) => {
        watchdog.heard();
        framer.write(chunk);
      });
      for (const event of ['end', 'close', 'error']) {
        stream.on(event, () => {
          stream.destroy();
          leave(HOST_STOPPED);
        });
      }
      writeLine(stream, JSON.stringify({ ...this.hello, delivered: this.delivered } satisfies AgentHello));
      (this.watchdog = watchdog).start();
    });
  }

  /** Tells the host that the agent has left, once it has everything that the agent sent. */
  async leave(): Promise<void> {
    const { host } = this;
    this.hasAgentLeft = true;
    if (host) await new Promise<void>((sent) => host.end(sent));
  }

  moveWhenIdle(): void {
    if (this.host) writeLine(this.host, encode({ method: MOVING }));
  }

  /** Fails every request that waits for a host. */
  refuse(reason: string): void {
    this.answerHandshake();
    this.replay.refuse(reason);
    this.queuedBytes = 0;
    this.input.resume();
    this.emit('replied');
  }

  /** Answers the handshake and pings in place of a host that is absent or slow. */
  answerHandshake(): void {
    this.replay.answerHandshake();
    this.emit('replied');
  }

  private link(stream: Duplex, welcome: Welcome): void {
    if (welcome.warning) process.stderr.write(`callkeeper: ${welcome.warning}\n`);
    this.hello = { ...this.hello, secret: welcome.secret ?? this.hello.secret, isNew: false };
    this.terms = welcome;
    this.host = stream;
    this.queuedBytes = 0;
    this.input.resume();
    this.replay.link((line) => {
      if (stream.writableEnded) return;
      writeLine(stream, line);
      this.watchdog?.sent(line.length);
      if (stream.writableNeedDrain) this.input.pause();
    });
  }

  /** Requests wait for the next host. With a `cause`, calls that this one may have received are cut off. */
  private unlink(cause?: string): void {
    this.host = undefined;
    this.wasCutOff = cause !== undefined;
    this.replay.unlink(cause);
    this.input.resume();
    this.emit('replied');
  }

  private fromAgent(message: Message, line: Line): void {
    this.replay.fromAgent(message, line);
    this.watchdog?.start();
    if (HANDSHAKE.includes(message.method ?? ''))
      setTimeout(() => this.answerHandshake(), HANDSHAKE_PATIENCE_MS);
    if (message.method === 'notifications/cancelled') this.emit('replied');
    if (this.host) return;
    if (message.method === 'ping') return this.answerHandshake();
    if (message.method === undefined || message.id === undefined) return;
    this.queuedBytes += Buffer.byteLength(line);
    if (this.queuedBytes > this.terms.messageBytes) this.input.pause();
    this.emit('waiting');
  }

  private fromHost(stream: Duplex, line: Line): void {
    if (this.host !== stream) return;
    const message = parseMessage(line) as Message;
    const { method, params } = message;
    if (method === NEW_TERMS || method === HOST_CLOSING) this.terms = { ...this.terms, ...params };
    else if (method === CONFIRM_DELIVERY) this.confirmDelivery(String(params?.call), line);
    else this.replay.fromHost(message, line);
    if (method === HOST_CLOSING) return this.unlink();
    if (this.output.writableNeedDrain) stream.pause();
    this.emit('replied');
  }

  /** The call's reply has just been passed on. It counts as delivered once the agent's pipe has taken it. */
  private confirmDelivery(callId: string, line: Line): void {
    if (this.delivered.push(callId) > DELIVERIES_REMEMBERED) this.delivered.shift();
    this.output.write('', (error) => {
      if (!error && this.host?.writable) writeLine(this.host, line);
    });
  }
}
