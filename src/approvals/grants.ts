import { EventEmitter } from 'node:events';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { quoteWords } from '../bash/words';
import { versionOf } from '../fs/file-times';
import { SealedFileStore } from '../secrets/sealed-file-store';
import type { WorkspacePaths } from '../state/workspace-paths';
import { sha256 } from '../text/sha256';
import { visibleText } from '../text/visible-text';
import { WORKSPACE_STORES } from '../state/stores';
import { DAY_MS } from '../time/units';

/** A session whose host was killed is never seen to end, so its grants end by themselves. */
export const SESSION_GRANT_MS = 7 * DAY_MS;

const riskSchema = z.enum(['reads', 'changes', 'unknown', 'drastic']);
const grantSchema = z.object({
  tool: z.string(),
  /** Absent for the whole workspace. */
  session: z.object({ id: z.string(), agent: z.string() }).optional(),
  /** A shell grant has one of these three. This one is for commands like the one shown, and no riskier. */
  similar: z.object({ key: z.string(), label: z.string(), risk: riskSchema }).optional(),
  line: z
    .object({
      command: z.string(),
      folder: z.string(),
      risk: riskSchema.optional(),
      /** The files outside the workspace that it used. */
      outside: z.array(z.string()).optional(),
    })
    .optional(),
  /** Written only by release 0.1.0: a command's first words or, unless `open`, all of them. */
  prefix: z.object({ words: z.array(z.string()).min(1), open: z.boolean() }).optional(),
  /** The credential files that it lets be read. It then covers only calls that read them. */
  files: z.array(z.string()).optional(),
  /** Its question said that the call leaves the agent's sandbox. No other grant covers such a call. */
  unsandboxed: z.boolean().optional(),
  /** What a helper said about the tool. */
  pin: z.string().optional(),
  /** A digest of the helper's command or URL, which may hold a token. */
  server: z.string().optional(),
  /** Its tool changed. It allows nothing, and is kept to show what changed. */
  lapsed: z.boolean().optional(),
  grantedAt: z.number(),
});

type StoredGrant = z.infer<typeof grantSchema>;
export type Coverage = Pick<StoredGrant, 'tool' | 'similar' | 'line' | 'prefix' | 'files' | 'unsandboxed'>;

export interface Grant extends StoredGrant {
  readonly id: string;
  readonly scope: 'session' | 'workspace';
  /** What it covers, as visible text. */
  readonly label: string;
}

/** A grant for `text_editor` also covers the agents' own edits, whose users have never seen that tool. */
export const EVERY_EDIT = 'Every edit inside the workspace';

export function describeCoverage({ tool, similar, line, prefix, files, unsandboxed }: Coverage): string {
  const what =
    (similar && `${similar.label} …`) ??
    (prefix && `${quoteWords(prefix.words)}${prefix.open ? ' …' : ''}`) ??
    line?.command ??
    files?.join(', ');
  const where = unsandboxed ? " (outside the agent's sandbox)" : '';
  if (tool === 'text_editor' && what === undefined) return EVERY_EDIT + where;
  if (tool === 'view' && what !== undefined) return visibleText(`Reads of ${what}`) + where;
  return visibleText(what === undefined ? tool : `${tool}: ${what}`) + where;
}

interface Loaded {
  readonly version?: string;
  readonly grants: Grant[];
  readonly problems: string[];
}

/** The grants of one workspace, shared by every host and command that serves it. */
export class Grants extends EventEmitter<{ change: [] }> {
  private readonly store: SealedFileStore<StoredGrant>;
  private loaded: Loaded | undefined;

  constructor(paths: WorkspacePaths) {
    super();
    // A command line may hold a secret, and must be kept exactly.
    this.store = new SealedFileStore(join(paths.state, WORKSPACE_STORES.grants), grantSchema, paths.home);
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
    const { tool, session, similar, line, files, unsandboxed } = grant;
    const covered = [tool, session?.id, similar, line?.command, line?.folder, files];
    const identity = JSON.stringify(unsandboxed ? [...covered, unsandboxed] : covered);
    this.remove((old) => isStale(old) || (old.tool === tool && old.lapsed === true));
    const id = sha256(identity).slice(0, 12);
    this.store.set(id, { ...grant, grantedAt: Date.now() });
    this.changed();
  }

  /** Changes what is stored of a grant. */
  update({ id, scope, label, ...stored }: Grant, change: Pick<StoredGrant, 'lapsed' | 'server'>): void {
    this.store.set(id, { ...stored, ...change });
    this.changed();
  }

  /** False if there is no such grant. */
  revoke(id: string): boolean {
    return this.remove((grant) => grant.id === id);
  }

  endSession(id: string): void {
    this.remove(({ session }) => session?.id === id);
  }

  private remove(matches: (grant: Grant) => boolean): boolean {
    const matching = this.load().grants.filter(matches);
    for (const { id } of matching) this.store.delete(id);
    if (matching.length > 0) this.changed();
    return matching.length > 0;
  }

  private changed(): void {
    this.loaded = undefined;
    this.emit('change');
  }

  /** One stat for each look, so that a revocation by another process holds from the next call. */
  private load(): Loaded {
    try {
      const version = versionOf(statSync(this.store.folder, { throwIfNoEntry: false }));
      if (!this.loaded || version === undefined || version !== this.loaded.version)
        this.loaded = this.read(version);
      return this.loaded;
    } catch (error) {
      return { grants: [], problems: [(error as Error).message] };
    }
  }

  private read(version: string | undefined): Loaded {
    const loaded: Loaded = { version, grants: [], problems: [] };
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
