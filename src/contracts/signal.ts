/**
 * The part of an `AbortSignal` that the call path uses. Making a real one, and collecting it afterwards,
 * costs more than any other step of a quick call.
 */
export interface Signal {
  readonly aborted: boolean;
  readonly reason: unknown;
  addEventListener(type: 'abort', listener: () => void): void;
  removeEventListener(type: 'abort', listener: () => void): void;
}

/** A signal and its controller in one. */
export class Stopper implements Signal {
  aborted = false;
  reason: unknown;
  private listeners: readonly (() => void)[] = [];

  abort(reason?: unknown): void {
    if (this.aborted) return;
    this.aborted = true;
    this.reason = reason;
    // As with a real signal, a listener that an earlier one removes is not called.
    for (const listener of this.listeners) if (this.listeners.includes(listener)) listener();
    this.listeners = [];
  }

  addEventListener(_type: 'abort', listener: () => void): void {
    if (!this.listeners.includes(listener)) this.listeners = [...this.listeners, listener];
  }

  removeEventListener(_type: 'abort', listener: () => void): void {
    this.listeners = this.listeners.filter((other) => other !== listener);
  }
}

const made = new WeakMap<Signal, AbortSignal>();

/** For what needs the real thing, such as Node's own functions. */
export function abortSignalOf(signal: Signal): AbortSignal {
  if (signal instanceof AbortSignal) return signal;
  let real = made.get(signal);
  if (!real) {
    const controller = new AbortController();
    const abort = () => controller.abort(signal.reason);
    if (signal.aborted) abort();
    else signal.addEventListener('abort', abort);
    made.set(signal, (real = controller.signal));
  }
  return real;
}
