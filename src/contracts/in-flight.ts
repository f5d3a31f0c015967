const RENEW_AFTER = 64;

/**
 * A map for what comes and goes with each call. A `Map` that has reached V8's old generation makes its
 * later tables there too, and those that it discards keep their entries alive until a full collection.
 * That made every call survive, and collecting them took an eighth of the time. This one stays young.
 */
export class InFlight<Key, Value> {
  private map = new Map<Key, Value>();
  private deleted = 0;

  get size(): number {
    return this.map.size;
  }

  get(key: Key): Value | undefined {
    return this.map.get(key);
  }

  set(key: Key, value: Value): void {
    this.map.set(key, value);
  }

  delete(key: Key): void {
    if (this.map.delete(key) && ++this.deleted % RENEW_AFTER === 0) this.map = new Map(this.map);
  }

  /** A copy, oldest first. */
  values(): Value[] {
    return [...this.map.values()];
  }
}
