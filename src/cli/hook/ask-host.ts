import { dirname } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { onlyEnds, type HookAnswer } from '../../contracts/native';
import { HOOK_HEARTBEAT_MS, type HookHello, type HookReply } from '../../gateway/socket/hello';
import { describeSilence, type HostAddress } from '../../gateway/socket/host-cards';
import { stringifyJson } from '../../json/exact-number';
import { LineFramer } from '../../mcp/framing';
import { isRunning, isSuspended } from '../../processes/process-table';
import { SilenceClock } from '../../processes/silence-clock';
import { checkFolder, dial } from '../../state/sockets';
import type { WorkspacePaths } from '../../state/workspace-paths';
import type { FoundWorkspace } from '../workspace-search';

/** A host that misses this many heartbeats is not going to answer. */
const SILENCE_MS = 5 * HOOK_HEARTBEAT_MS;
const TICK_MS = 1000;
/** Hosts that go while they are asked, as in a handover or a reload. */
const MOST_HOSTS = 4;
const RETRY_MS = 100;
/** How long a hook that waits to wake its agent looks for the next host, and how often. */
const NEXT_HOST_MS = 60_000;
const WAKING_RETRY_MS = 500;

/** Asks the workspace's host, and starts one if need be. Throws if none answers. */
export async function askHost(
  hello: HookHello,
  find: () => Promise<FoundWorkspace>,
  last?: HostAddress,
): Promise<HookAnswer> {
  if (hello.event.kind === 'turn_end' && hello.event.canWake) return awaitWaking(hello, find);
  const known = last && isStillThere(last) && (await exchange(last, hello));
  if (known) return known;
  for (let attempt = 0; attempt < MOST_HOSTS; attempt++) {
    const { paths, host } = await find();
    if (!host && attempt === 0 && onlyEnds(hello.event)) return {};
    const answer = host ? await exchange(host, hello) : await startHost(paths);
    if (answer) return answer;
    if (host) await delay(RETRY_MS);
  }
  throw new Error('its host gave no answer.');
}

/** Once a host has gone, or its folder has, another user could listen at its address. */
function isStillThere(host: HostAddress): boolean {
  if (!host.process || !isRunning(host.process)) return false;
  return process.platform === 'win32' || checkFolder(dirname(host.address));
}

/** This wait can last for hours, so it outlasts any number of reloads, and a host that stalls. */
async function awaitWaking(hello: HookHello, find: () => Promise<FoundWorkspace>): Promise<HookAnswer> {
  let { paths, host } = await find();
  if (!host) return {};
  let heardAt: number | undefined;
  const startedAt = Date.now();
  for (; Date.now() < (heardAt ?? startedAt) + NEXT_HOST_MS; { paths, host } = await find()) {
    const asked = host ? exchange(host, hello, () => (heardAt = Date.now())) : startHost(paths);
    // Until a host has kept it waiting, its agent may be waiting for it.
    const answer = await asked.catch(() => (heardAt === undefined ? {} : undefined));
    if (answer) return answer;
    await delay(WAKING_RETRY_MS);
  }
  return {};
}

async function startHost(paths: WorkspacePaths): Promise<void> {
  return (await import('./find-host')).startBackgroundHost(paths);
}

/** Undefined if the host went without answering. */
async function exchange(
  host: HostAddress,
  hello: HookHello,
  onHeartbeat?: () => void,
): Promise<HookAnswer | undefined> {
  if (host.process && isSuspended(host.process)) throw new Error(describeSilence(host.process));
  const socket = await dial(host.address).catch(() => undefined);
  if (!socket) return undefined;
  const silence = new SilenceClock(host.process);
  let timer: NodeJS.Timeout | undefined;
  return new Promise<HookAnswer | undefined>((resolve, reject) => {
    const onLine = (line: string) => {
      silence.reset();
      const { answer } = JSON.parse(line) as HookReply;
      if (answer) resolve(answer);
      else onHeartbeat?.();
    };
    const framer = new LineFramer({ maxBytes: () => Infinity, onLine, onOversize: () => undefined });
    socket.on('data', (chunk: Buffer) => framer.write(chunk)).on('close', () => resolve(undefined));
    timer = setInterval(() => {
      if (silence.tick(TICK_MS) >= SILENCE_MS) reject(new Error(describeSilence(host.process)));
    }, TICK_MS);
    socket.write(`${stringifyJson({ ...hello, host: { address: host.address, process: host.process } })}\n`);
  }).finally(() => {
    clearInterval(timer);
    socket.destroy();
  });
}
