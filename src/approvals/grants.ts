import { createHash } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { WorkspacePaths } from '../state/workspace-paths';
import { JsonFileStore } from '../state/json-file-store';
import { describePrefix } from './command-prefix';
import { visibleText } from '../text/visible-text';
import { WORKSPACE_STORES } from '../state/stores';

/** A session whose host was killed is never seen to end, so its grants end by themselves. */
export const SESSION_GRANT_MS = 7 * 86_400_000;
/** File times are coarse: a folder that changed this recently may change again with the same time. */
const SETTLE_MS = 2000;

const grantSchema = z.object({
  tool: z.string(),
  /** Absent for the whole workspace. */
  session: z.object({ id: z.string(), agent: z.string() }).optional(),
  /** A shell grant has either a prefix or one whole command line. */
  prefix: z.object({ words: z.array(z.string()).min(1), open: z.boolean() }).optional(),
  line: z.object({ command: z.string(), folder: z.string() }).optional(),
  pin: z.string().optional(),
  /** Its tool changed. It allows nothing, and is kept to show what changed. */
  lapsed: z.boolean().optional(),
  grantedAt: z.number(),
});

type StoredGrant = z.infer<typeof grantSchema>;
export type Coverage = Pick<StoredGrant, 'tool' | 'prefix' | 'line'>;

export interface Grant extends StoredGrant {
  readonly id: string;
  readonly scope: 'session' | 'workspace';
  /** What it covers, as visible text. */
  readonly label: string;
}

export function describeCoverage({ tool, prefix, line }: Coverage): string {
  const command = prefix ? describePrefix(prefix) : line?.command;
  return visibleText(command === undefined ? tool : `${tool}: ${command}`);
}

interface Loaded {
  readonly changedAt: number;
  readonly settled: boolean;
  readonly grants: Grant[];
  readonly problems: string[];
}

/** The grants of one workspace, shared by every host and command that serves it. */
export class Grants extends EventEmitter<{ change: [] }> {
  private readonly store: JsonFileStore<StoredGrant>;
  private loaded: Loaded | undefined;

  constructor(paths: WorkspacePaths) {
    super();
    this.store = new JsonFileStore(join(paths.state, WORKSPACE_STORES.grants), grantSchema);
  }

  /** Oldest first. */
  list(): Grant[] {
    return this.load().grants.filter((grant) => !isStale(grant));
  }

  /** Why some stored grants cannot be read. Those allow nothing. */
  problems(): string[] {
    return this.load().problems;
  }

  add(grant: Omit<StoredGrant, 'grantedAt' | 'lapsed'>): void {
    const { tool, session, prefix, line } = grant;
    const identity = JSON.stringify([tool, session?.id, prefix, line]);
    this.remove((old) => isStale(old) || (old.tool === tool && old.lapsed === true));
    const id = createHash('sha256').update(identity).digest('hex').slice(0, 12);
    this.store.set(id, { ...grant, grantedAt: Date.now() });
    this.changed();
  }

  /** Ends for good the grants that were given to another version of this tool. */
  lapse(tool: string, pin: string | undefined): void {
    for (const { id, scope, label, ...stored } of this.list()) {
      if (stored.tool !== tool || stored.pin === pin || stored.lapsed) continue;
      this.store.set(id, { ...stored, lapsed: true });
      this.changed();
    }
  }

  /** False if there is no such grant. */
  revoke(id: string): boolean {
    return this.remove((grant) => grant.id === id);
  }

  endSession(id: string): void {
    this.remove(({ session }) => session?.id === id);
  }

  private remove(isDoomed: (grant: Grant) => boolean): boolean {
    const doomed = this.load().grants.filter(isDoomed);
    for (const { id } of doomed) this.store.delete(id);
    if (doomed.length > 0) this.changed();
    return doomed.length > 0;
  }

  private changed(): void {
    this.loaded = undefined;
    this.emit('change');
  }

  /** One stat for each look, so that a revocation by another process holds from the next call. */
  private load(): Loaded {
    try {
      const changedAt = statSync(this.store.folder, { throwIfNoEntry: false })?.mtimeMs ?? 0;
      if (!this.loaded?.settled || this.loaded.changedAt !== changedAt) this.loaded = this.read(changedAt);
      return this.loaded;
    } catch (error) {
      return { changedAt: 0, settled: false, grants: [], problems: [(error as Error).message] };
    }
  }

  private read(changedAt: number): Loaded {
    const loaded: Loaded = {
      changedAt,
      settled: Date.now() - changedAt > SETTLE_MS,
      grants: [],
      problems: [],
    };
    for (const id of this.store.keys()) {
      try {
        const stored = this.store.get(id);
        const scope = stored?.session ? 'session' : 'workspace';
        if (stored) loaded.grants.push({ ...stored, id, scope, label: describeCoverage(stored) });
      } catch (error) {
        loaded.problems.push((error as Error).message);
      }
    }
    loaded.grants.sort((a, b) => a.grantedAt - b.grantedAt);
    return loaded;
  }
}

function isStale({ session, grantedAt }: Grant): boolean {
  return session !== undefined && Date.now() - grantedAt > SESSION_GRANT_MS;
}
