import { text } from 'node:stream/consumers';
import type { Hello } from '../gateway/socket/hello';
import { describeSilence, type RunningHost } from '../gateway/socket/host-cards';
import { isSuspended } from '../processes/process-table';
import { dial } from '../state/sockets';

const NO_ANSWER = 'The host gave no answer. It has just stopped, or it needs a restart after an update.';

/** Sends a hello that a host answers with one value. `ifEnded` is the error if it goes without answering. */
export async function requestFromHost<Answer>(
  host: RunningHost,
  hello: Hello,
  { timeoutMs = 0, ifEnded = NO_ANSWER } = {},
): Promise<Answer> {
  if (host.process && isSuspended(host.process)) throw new Error(describeSilence(host.process));
  const socket = await dial(host.address);
  let problem = ifEnded;
  socket.setTimeout(timeoutMs, () => {
    problem = describeSilence(host.process);
    socket.destroy();
  });
  socket.write(`${JSON.stringify(hello)}\n`);
  const reply = await text(socket).catch(() => '');
  if (reply === '') throw new Error(problem);
  return JSON.parse(reply) as Answer;
}
