import type { Delivery } from '../../calls/call';
import { CONFIRM_DELIVERY } from './hello';
import type { LineStream } from './line-stream';

/** Asks `connect` whether replies have reached its agent. */
export class SocketDelivery implements Delivery {
  readonly resends = true;
  private readonly waiting = new Map<string, (hasArrived: boolean) => void>();
  private isClosed = false;

  constructor(private readonly lines: LineStream) {
    void lines.closed.then(() => {
      this.isClosed = true;
      for (const callId of this.waiting.keys()) this.settle(callId, false);
    });
  }

  confirm(callId: string): Promise<boolean> {
    if (this.isClosed) return Promise.resolve(false);
    // One write carries the reply and the question, so that `connect` never has the first without the second.
    this.lines.sendAfterThisTurn({ method: CONFIRM_DELIVERY, params: { call: callId } });
    return new Promise((resolve) => this.waiting.set(callId, resolve));
  }

  settle(callId: string, hasArrived: boolean): void {
    this.waiting.get(callId)?.(hasArrived);
    this.waiting.delete(callId);
  }
}
