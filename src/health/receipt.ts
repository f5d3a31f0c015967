import { setMaxListeners } from 'node:events';
import type { Receipt } from './evidence';
import type { Finding } from './finding';
import { Unrunnable } from './template';

/** The verifier's address or program is not there. Before a call, that shows that its work is not there either. */
export class Unreachable extends Unrunnable {}

/** Runs one check under a deadline. It rejects only with `Unrunnable`. */
export async function withDeadline<Result>(
  check: (signal: AbortSignal) => Promise<Result>,
  seconds: number,
  stopped?: AbortSignal,
): Promise<Result> {
  const ending = new AbortController();
  const { signal } = ending;
  const timer = setTimeout(() => ending.abort(`it took longer than ${seconds} s`), seconds * 1000);
  const stop = () => ending.abort('it was stopped');
  if (stopped?.aborted) stop();
  // `stopped` lasts as long as the host, and on Node 20 `AbortSignal.any` would leak memory on it.
  if (stopped) setMaxListeners(0, stopped);
  stopped?.addEventListener('abort', stop);
  try {
    signal.throwIfAborted();
    const result = await check(signal);
    signal.throwIfAborted();
    return result;
  } catch (error) {
    if (signal.aborted) throw new Unrunnable(String(signal.reason));
    throw error instanceof Unrunnable ? error : new Unreachable('it could not be started or reached');
  } finally {
    clearTimeout(timer);
    stopped?.removeEventListener('abort', stop);
  }
}

/** A check's receipt, and apart from it what it looked at, since evidence holds no content. */
export interface Checked {
  receipt: Receipt;
  lookedAt?: string;
}

/** It never rejects. */
export async function receiptOf(checking: Finding | Promise<Finding>): Promise<Checked> {
  try {
    const { fault, doubt, digest, lookedAt } = await checking;
    const status = fault ? 'failed' : doubt ? 'inconclusive' : 'passed';
    return { receipt: { status, at: Date.now(), reason: fault ?? doubt, digest }, lookedAt };
  } catch (error) {
    return { receipt: { status: 'could_not_run', at: Date.now(), reason: (error as Unrunnable).message } };
  }
}
