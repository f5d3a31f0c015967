import type { ServerResponse } from 'node:http';
import { CONGESTED_BYTES } from '../socket/line-stream';

/** The HTTP responses that are still being written to an agent. */
export class OpenResponses {
  private readonly open = new Set<ServerResponse>();

  get size(): number {
    return this.open.size;
  }

  get congested(): boolean {
    return [...this.open].some(({ writableLength }) => writableLength > CONGESTED_BYTES);
  }

  /** `finished` is false if the client went before the end. */
  add(response: ServerResponse, onClose: (finished: boolean) => void): void {
    if (response.destroyed) return onClose(false);
    this.open.add(response);
    response.on('close', () => {
      this.open.delete(response);
      onClose(response.writableEnded);
    });
  }

  destroy(): void {
    for (const response of this.open) response.destroy();
  }
}
