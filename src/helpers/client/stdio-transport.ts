import { identityOf } from '../../state/file-identity';
import type { HelperContext } from '../context';
import { lost, notSent, replyTooLarge } from './fault';
import { LineFramer, type Oversize } from '../../mcp/framing';
import type { Json } from '../../json/values';
import type { RunOutput } from '../lifecycle/run-output';
import { requestIdOf, type HelperTransport, type TransportEvents } from './transport';
import { RPC } from '../../mcp/error-codes';
import type { Launch } from '../../processes/launch';
import { writeMessage } from '../../mcp/write-message';
import { StdoutLines } from './stdout-lines';

const UNREAD_MESSAGES = 4;

/** Starts a helper's process. The transport closes when it has ended and its pipes have been read. */
export async function openStdio(
  { processes, config, channel }: Pick<HelperContext, 'processes' | 'config' | 'channel'>,
  launch: Launch & { readonly sweep: boolean },
  output: RunOutput,
  events: TransportEvents,
): Promise<HelperTransport> {
  const maxBytes = () => config().limits.messageBytes;
  const startedIn = identityOf(launch.cwd);
  const framer = new LineFramer({ maxBytes, onLine, onOversize });
  const lines = new StdoutLines();
  let stopping = false;
  let stdinClosed = false;

  function onLine(line: string): void {
    const { messages, stray } = lines.split(line);
    if (stray !== undefined) output.stray(stray);
    for (const message of messages) events.onMessage(message);
  }

  function onOversize({ bytes, id, hasMethod }: Oversize): void {
    const message = `A message of ${bytes} bytes is past the limit of ${maxBytes()} (limits.messageBytes).`;
    channel.note(`${message} It was dropped.`);
    if (id === undefined) return;
    if (hasMethod) send({ jsonrpc: '2.0', id, error: { code: RPC.invalidParams, message } });
    else events.onFault(id, replyTooLarge(maxBytes()));
  }

  function send(message: Json): void {
    const { stdin } = child;
    const id = requestIdOf(message);
    if (stdin?.writable) {
      // Drop replies to a helper that keeps asking and never reads stdin, or they would fill the memory.
      const unread = message.method === undefined && stdin.writableLength > UNREAD_MESSAGES * maxBytes();
      lines.noteSent(message);
      if (!unread) writeMessage(stdin, message);
      return;
    }
    if (id === undefined) return;
    // A helper whose stdin is closed is useless. Stopping it makes the supervisor restart it.
    stdinClosed = true;
    void child.stop();
    events.onFault(id, notSent('It had just ended.', { staleConnection: true }));
  }

  const child = await processes.spawn({
    ...launch,
    stdin: true,
    onStdout: (chunk) => framer.write(chunk),
    onStderr: (chunk) => output.stderr(chunk),
  });
  output.began();

  const closed = child.ended.then(({ status, signal, streamEnd }) => {
    framer.endLine();
    output.ended(streamEnd);
    const exit = { status, signal };
    const how = signal ? `was ended by ${signal}` : `exited with status ${status ?? 'unknown'}`;
    events.onClose(
      stopping && !stdinClosed
        ? lost('disconnected', 'It was stopped.', { exit })
        : lost('crash', `It ${how}.`, { exit }),
    );
  });

  return {
    pid: child.pid,
    isFolderReplaced: () => identityOf(launch.cwd) !== startedIn,
    send,
    async close() {
      stopping = true;
      await child.stop();
      await closed;
    },
  };
}
