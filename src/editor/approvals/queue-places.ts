/**
 * When each waiting question last took a new place in the queue. A click that comes soon after may
 * have been aimed at whatever was there before.
 */
export class QueuePlaces {
  private positions = new Map<string, { index: number; since: number }>();

  update(ids: readonly string[], now: number): void {
    this.positions = new Map(
      ids.map((id, index) => {
        const known = this.positions.get(id);
        return [id, known?.index === index ? known : { index, since: now }];
      }),
    );
  }

  hasSettled(id: string, now: number, guardMs: number): boolean {
    return now - (this.positions.get(id)?.since ?? now) >= guardMs;
  }
}
