import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { WorkspacePaths } from '../../state/workspace-paths';
import type { Config } from '../../config/schema/config';
import { SealedFileStore } from '../../secrets/sealed-file-store';
import { jobSchema } from '../../contracts/job';
import type { RpcError, ToolResult } from '../../contracts/tool';
import { DAY_MS } from '../../time/units';
import { planSchema } from '../verification-plan';
import { WORKSPACE_STORES } from '../../state/stores';
import { orNothing } from '../../errors/caught';
import { isJson, type Json } from '../../json/values';

const jsonObject = z.custom<Json>(isJson);
const storedJobSchema = z.object({
  job: jobSchema,
  /** It has ended, and its agent has been neither given the result nor told. */
  unread: z.boolean().default(false),
  /** Its agent has been told that it is a job. */
  isAnnounced: z.boolean().optional(),
  /** What the next host needs in order to verify a durable call that this one dispatched. */
  handover: z.object({ args: jsonObject, plan: planSchema }).optional(),
  /** What the next host needs in order to ask again about a call that was not dispatched. */
  request: z
    .object({
      args: jsonObject,
      meta: jsonObject.optional(),
      folder: z.string(),
      profile: z.string().optional(),
      handedOverAt: z.number(),
    })
    .optional(),
});
const resultSchema = z.object({ result: z.custom<ToolResult>(), rpcError: z.custom<RpcError>().optional() });

export type StoredJob = z.infer<typeof storedJobSchema>;
export type StoredResult = z.infer<typeof resultSchema>;

const ENDED_JOBS_KEPT = 200;

/**
 * Jobs and their results on disk, so that `job_wait` works across a reload and results take no
 * memory. The journal is the record: a job goes on, in memory, if this store fails.
 */
export class JobStore {
  private readonly jobs: SealedFileStore<StoredJob>;
  private readonly results: SealedFileStore<StoredResult>;
  private readonly unsaved = new Map<string, StoredResult>();

  constructor(private readonly paths: WorkspacePaths) {
    this.jobs = new SealedFileStore(
      join(paths.state, WORKSPACE_STORES.jobStates),
      storedJobSchema,
      paths.home,
    );
    this.results = new SealedFileStore(
      join(paths.state, WORKSPACE_STORES.jobResults),
      resultSchema,
      paths.home,
    );
  }

  all(): StoredJob[] {
    return this.jobs.keys().flatMap((id) => this.get(id) ?? []);
  }

  /** Release 0.1.0 kept a command that was in its agent's foreground in a store of its own. */
  migrateClaims(): void {
    const claims = new SealedFileStore(
      join(this.paths.state, WORKSPACE_STORES.claims),
      storedJobSchema,
      this.paths.home,
    );
    for (const key of claims.keys()) {
      const claim = claims.getIfReadable(key);
      if (claim && !this.get(claim.job.id)) this.save(claim);
      // The disk is full, so the rest waits for a later host.
      if (claim && !this.get(claim.job.id)) return;
    }
    rmSync(claims.folder, { recursive: true, force: true });
  }

  get(id: string): StoredJob | undefined {
    return this.jobs.getIfReadable(id);
  }

  save(stored: StoredJob): void {
    orNothing(() => this.jobs.set(stored.job.id, stored, { fsync: false }));
  }

  result(id: string): StoredResult | undefined {
    return this.unsaved.get(id) ?? this.results.getIfReadable(id);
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
