import type { Signal } from '../contracts/signal';
import { notSent } from './client/fault';

/** The promise's value, or undefined if it takes longer than `ms`. */
export function within<Value>(ms: number, promise: Promise<Value>): Promise<Value | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), ms);
    void promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Lets one caller stop waiting for work that others share, and that goes on. */
export function unlessAborted<Value>(signal: Signal, promise: Promise<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(notSent('The wait for it was cut short.'));
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    void promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}
