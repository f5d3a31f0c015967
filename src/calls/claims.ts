import { linkSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { WorkspacePaths } from '../state/workspace-paths';
import { JsonFileStore } from '../state/json-file-store';
import { identify, isRunning } from '../processes/process-table';
import { jobSchema, type Job } from '../contracts/job';
import { handoverSchema, type Handover } from './jobs/job-store';
import { WORKSPACE_STORES } from '../state/stores';
import { orNothing } from '../errors/caught';

const claimSchema = z.object({
  job: jobSchema,
  host: z.object({ pid: z.number(), started: z.number() }),
  /** A command in the foreground is in no other store of ours when its host crashes. */
  handover: handoverSchema.optional(),
});

type Claim = z.infer<typeof claimSchema>;

/**
 * What each host of a workspace has in flight, by operation, for the others to see. There are several when
 * agents run private hosts. If this store fails, calls go on and only the hosts' view of each other is lost.
 */
export class Claims {
  private readonly store: JsonFileStore<Claim>;
  /** The call id under each key that this host has written. */
  private readonly own = new Map<string, string>();

  constructor(paths: WorkspacePaths) {
    this.store = new JsonFileStore(join(paths.state, WORKSPACE_STORES.claims), claimSchema);
  }

  /** The call of another living host that has this key. */
  rival(key: string): Job | undefined {
    const claim = this.own.has(key) ? undefined : this.read(key);
    return claim && isRunning(claim.host) ? claim.job : undefined;
  }

  /** Claims the key, or returns the rival that has it. Of two hosts that try at once, a link lets one win. */
  take(key: string, job: Job): Job | undefined {
    const draft = `draft-${job.id}`;
    orNothing(() => this.store.set(draft, claimOf(job), { fsync: false }));
    const linked = orNothing(() => (linkSync(this.store.file(draft), this.store.file(key)), true));
    orNothing(() => this.store.delete(draft));
    const rival = linked ? undefined : this.rival(key);
    if (linked) this.own.set(key, job.id);
    else if (!rival) this.set(key, job);
    return rival;
  }

  set(key: string, job: Job, handover?: Handover): void {
    this.own.set(key, job.id);
    orNothing(() => this.store.set(key, { ...claimOf(job), handover }, { fsync: false }));
  }

  release(key: string, callId: string): void {
    if (this.own.get(key) === callId) this.own.delete(key);
    if (this.read(key)?.job.id === callId) orNothing(() => this.store.delete(key));
  }

  /** The claims whose host has gone. */
  abandoned(): { key: string; job: Job; handover?: Handover }[] {
    return (orNothing(() => this.store.keys()) ?? []).flatMap((key) => {
      const claim = this.own.has(key) ? undefined : this.read(key);
      return claim && !isRunning(claim.host) ? { key, job: claim.job, handover: claim.handover } : [];
    });
  }

  private read(key: string): Claim | undefined {
    return orNothing(() => this.store.get(key));
  }
}

function claimOf(job: Job): Claim {
  return { job, host: identify(process.pid) };
}
