import { EventEmitter } from 'node:events';

/** Gives the secrets that one place holds now. It returns the same array for as long as they are unchanged. */
export type SecretSource = () => readonly string[];

/** OAuth tokens are renewed for as long as a host runs, so only the latest past values stay masked. */
export const MAX_REMEMBERED = 256;

/** Every value that must be masked: those that the sources hold now, and those that they held earlier. */
export class KnownSecrets extends EventEmitter<{ change: [] }> {
  private readonly sources = new Map<SecretSource, readonly string[]>();
  private readonly remembered = new Set<string>();
  private all: readonly string[] = [];

  addSource(source: SecretSource): void {
    this.sources.set(source, []);
  }

  remember(value: string): void {
    if (this.remembered.has(value)) return;
    this.keep(value);
    this.publish();
  }

  /** Asks every source. The result is the same array for as long as nothing has changed. */
  current(): readonly string[] {
    let changed = false;
    for (const [source, before] of this.sources) {
      const now = source();
      if (now === before) continue;
      changed = true;
      this.sources.set(source, now);
      // A running helper or command may still have the old value.
      for (const value of before) if (!now.includes(value)) this.keep(value);
    }
    if (changed) this.publish();
    return this.all;
  }

  private keep(value: string): void {
    this.remembered.add(value);
    const [oldest = ''] = this.remembered;
    if (this.remembered.size > MAX_REMEMBERED) this.remembered.delete(oldest);
  }

  private publish(): void {
    const all = new Set([...[...this.sources.values()].flat(), ...this.remembered].filter(Boolean));
    if (all.size === this.all.length && this.all.every((value) => all.has(value))) return;
    this.all = [...all];
    this.emit('change');
  }
}
