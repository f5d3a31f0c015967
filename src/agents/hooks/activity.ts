import { join } from 'node:path';
import * as z from 'zod';
import { orNothing } from '../../errors/caught';
import { JsonFileStore } from '../../state/json-file-store';
import { HOME_STORES } from '../../state/stores';

const activitySchema = z.object({ firedAt: z.number() });

/** When each agent's hook last reached a host, to within a minute. */
export class HookActivity {
  readonly folder: string;
  private readonly store: JsonFileStore<z.infer<typeof activitySchema>>;

  constructor(home: string) {
    this.folder = join(home, HOME_STORES.hookActivity);
    this.store = new JsonFileStore(this.folder, activitySchema);
  }

  lastFired(agent: string): number | undefined {
    return this.store.getIfReadable(agent)?.firedAt;
  }

  /** A full disk must not fail the hook. */
  fired(agent: string, now = Date.now()): void {
    if (now - (this.lastFired(agent) ?? 0) < 60_000) return;
    orNothing(() => this.store.set(agent, { firedAt: now }, { fsync: false }));
  }

  /** For when its hooks are installed anew or removed. */
  forget(agent: string): void {
    this.store.delete(agent);
  }
}
