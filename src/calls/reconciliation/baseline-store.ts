import { join } from 'node:path';
import { orNothing } from '../../errors/caught';
import { baselinesSchema, type Baselines } from '../../health/baseline';
import { SealedFileStore } from '../../secrets/sealed-file-store';
import { WORKSPACE_STORES } from '../../state/stores';
import type { WorkspacePaths } from '../../state/workspace-paths';

/**
 * What each call's verifiers found before dispatch, for as long as its effect may have to be checked again, also
 * by a later host. If the store fails, such a check confirms nothing, and the retry stays blocked.
 */
export class BaselineStore {
  private readonly store: SealedFileStore<Baselines>;

  constructor({ state, home }: WorkspacePaths) {
    this.store = new SealedFileStore(join(state, WORKSPACE_STORES.baselines), baselinesSchema, home);
  }

  get(callId: string): Baselines | undefined {
    return this.store.getIfReadable(callId);
  }

  set(callId: string, baselines: Baselines): void {
    orNothing(() => this.store.setInPlace(callId, baselines));
  }

  delete(callId: string): void {
    orNothing(() => this.store.delete(callId));
  }
}
