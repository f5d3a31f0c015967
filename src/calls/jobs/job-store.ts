import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { WorkspacePaths } from '../../state/workspace-paths';
import type { Config } from '../../config/schema/config';
import { JsonFileStore } from '../../state/json-file-store';
import { jobSchema } from '../../contracts/job';
import type { RpcError, ToolResult } from '../../contracts/tool';
import { planSchema } from '../verification';
import { WORKSPACE_STORES } from '../../state/stores';
import { orNothing } from '../../errors/caught';

export const handoverSchema = z.object({
  args: z.record(z.string(), z.unknown()),
  plan: planSchema,
});
const storedJobSchema = z.object({
  job: jobSchema,
  /** It has ended, and its agent has been neither given the result nor told. */
  unread: z.boolean(),
  handover: handoverSchema.optional(),
});
const resultSchema = z.object({ result: z.custom<ToolResult>(), rpcError: z.custom<RpcError>().optional() });

/** What the next host needs in order to verify a shell command that this one started. */
export type Handover = z.infer<typeof handoverSchema>;
export type StoredJob = z.infer<typeof storedJobSchema>;
export type StoredResult = z.infer<typeof resultSchema>;

const ENDED_JOBS_KEPT = 200;
const DAY_MS = 86_400_000;

/**
 * Jobs and their results on disk, so that `job_wait` works across a reload and results take no
 * memory. The journal is the record: a job goes on, in memory, if this store fails.
 */
export class JobStore {
  private readonly jobs: JsonFileStore<StoredJob>;
  private readonly results: JsonFileStore<StoredResult>;
  private readonly unsaved = new Map<string, StoredResult>();

  constructor(paths: WorkspacePaths) {
    this.jobs = new JsonFileStore(join(paths.state, WORKSPACE_STORES.jobStates), storedJobSchema);
    this.results = new JsonFileStore(join(paths.state, WORKSPACE_STORES.jobResults), resultSchema);
  }

  all(wanted: (id: string) => boolean = () => true): StoredJob[] {
    return this.jobs.keys().flatMap((id) => (wanted(id) && this.get(id)) || []);
  }

  get(id: string): StoredJob | undefined {
    return orNothing(() => this.jobs.get(id));
  }

  save(stored: StoredJob): void {
    orNothing(() => this.jobs.set(stored.job.id, stored, { fsync: false }));
  }

  result(id: string): StoredResult | undefined {
    return this.unsaved.get(id) ?? orNothing(() => this.results.get(id));
  }

  saveResult(id: string, result: StoredResult): void {
    try {
      this.results.set(id, result, { fsync: false });
    } catch {
      this.unsaved.set(id, result);
    }
  }

  resultBytes(id: string): number {
    return statSync(this.results.file(id), { throwIfNoEntry: false })?.size ?? 0;
  }

  delete(id: string): void {
    this.unsaved.delete(id);
    orNothing(() => this.results.delete(id));
    orNothing(() => this.jobs.delete(id));
  }
}

/** The ids of the ended jobs that are past the count, the age or the size that is kept. */
export function expiredJobs(
  ended: readonly { id: string; endedAt: number; bytes: number }[],
  { logDays, totalLogBytes }: Config['jobs'],
  now: number,
): string[] {
  let total = 0;
  return ended
    .toSorted((a, b) => b.endedAt - a.endedAt)
    .filter(({ endedAt, bytes }, newer) => {
      total += bytes;
      return (
        newer >= ENDED_JOBS_KEPT || (newer > 0 && total > totalLogBytes) || now - endedAt > logDays * DAY_MS
      );
    })
    .map(({ id }) => id);
}
