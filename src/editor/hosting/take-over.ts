import { setTimeout as delay } from 'node:timers/promises';
import type { HostKind } from '../../gateway/socket/host-cards';
import type { HandoverRequest, Succession } from '../../gateway/socket/succession';
import { confirmModal, inform } from '../notices';
import { plainBlock } from '../plain-text';

/** Longer than a host holds new calls back for a handover, after which it says what it waits for. */
const ANSWER_MS = 5000;

const HOSTS: Record<HostKind, string> = {
  window: 'another window',
  serve: 'callkeeper serve',
  background: 'a background host',
};

export function describeHost({ host }: Succession): string {
  return HOSTS[host?.kind ?? 'window'];
}

/** Asks what should become of the calls that delay a handover. Undefined if the user cancels. */
export async function askAboutCalls(calls: readonly string[]): Promise<HandoverRequest | undefined> {
  if (calls.length === 0) return 'handover';
  const question = 'Some calls are still running.';
  const detail = `${calls.join('\n')}\n\nIf you cut them off, their outcome is unknown, and a retry asks you first.`;
  // The first button is what a stray Enter presses.
  const choice = await confirmModal(question, plainBlock(detail), 'Wait for Them', 'Cut Them Off');
  return choice && (choice === 'Cut Them Off' ? 'force' : 'handover');
}

/** Makes this window the host. It asks the user only if that would cut off a call or end a process. */
export async function takeOver(succession: Succession | undefined): Promise<void> {
  if (!succession) return inform('This window already hosts its workspace.');
  succession.ask(succession.request ?? 'handover');
  const waitingFor = () => succession.report?.waitingFor ?? [];
  for (const until = Date.now() + ANSWER_MS; Date.now() < until; await delay(50)) {
    if (succession.isOver) return;
    if (waitingFor().length > 0) break;
  }
  if (succession.report) return succession.ask(await askAboutCalls(waitingFor()));
  const { host } = succession;
  const silent = `The host in ${describeHost(succession)} does not answer.`;
  if (!host?.process) throw new Error(`${silent} Reload or close it, and this window takes over.`);
  const detail =
    `It may be suspended or stuck. Ending its process (pid ${host.process.pid}) cuts off its helpers' calls` +
    `${host.kind === 'window' ? ", and stops that window's other extensions" : ''}. Shell jobs run on.`;
  const choice = await confirmModal(silent, detail, 'Keep Waiting', 'End It and Take Over');
  if (choice === 'End It and Take Over') succession.kill(host);
}
