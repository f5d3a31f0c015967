/** As much of an `AbortSignal` as is needed to hear that a request was withdrawn. */
export type CancelSignal = Pick<AbortSignal, 'aborted' | 'addEventListener' | 'removeEventListener'>;

/** An agent's cancellation of its request. Every request has one, and an `AbortSignal` is slow to make. */
export class Cancellation extends EventTarget implements CancelSignal {
  aborted = false;

  abort(): void {
    if (this.aborted) return;
    this.aborted = true;
    this.dispatchEvent(new Event('abort'));
  }
}
