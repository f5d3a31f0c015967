import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { isRemote } from '../fs/paths';
import { realPath } from '../fs/real-path';
import type { WorkspacePaths } from '../state/workspace-paths';
import { JsonFileStore } from '../state/json-file-store';
import type { Session } from '../contracts/session';
import { Refusal } from '../contracts/tool';
import { WORKSPACE_STORES } from '../state/stores';

const workdirSchema = z.object({ local: z.string(), remote: z.string().optional() });

/**
 * Where a session's relative paths start. While `remote` holds an `ssh://` address the file tools
 * use it, and `shell` goes on running in `local`.
 */
export type Workdir = z.infer<typeof workdirSchema>;

/** Each session's working folder. It is stored, since a session outlives a reload of the host. */
export class Workdirs {
  private readonly store: JsonFileStore<Workdir>;
  /** So that a session stays where it is, even if the state folder is deleted. */
  private readonly known = new Map<string, Workdir>();

  constructor(private readonly paths: WorkspacePaths) {
    this.store = new JsonFileStore(join(paths.state, WORKSPACE_STORES.workdirs), workdirSchema);
  }

  /** Refuses once a workspace folder has become a symlink, since rules about its paths would no longer match. */
  of(session: Pick<Session, 'id' | 'folder' | 'workdir'>): Workdir {
    const moved = this.paths.folders.find((folder) => existsSync(folder) && realPath(folder) !== folder);
    if (moved) {
      throw new Refusal(
        `Not run: the workspace folder ${moved} now leads to ${realPath(moved)}, which is another workspace. ` +
          'Ask the user to restart this agent, and to reload the editor if it is open there.',
      );
    }
    if (session.workdir && isRemote(session.workdir))
      return { local: session.folder, remote: session.workdir };
    if (session.workdir !== undefined) return { local: session.workdir };
    const workdir = this.known.get(session.id) ?? this.store.get(session.id);
    if (workdir) this.known.set(session.id, workdir);
    return workdir ?? { local: session.folder };
  }

  set(sessionId: string, workdir: Workdir): void {
    this.store.set(sessionId, workdir, { fsync: false });
    this.known.set(sessionId, workdir);
  }

  forget(sessionId: string): void {
    this.store.delete(sessionId);
    this.known.delete(sessionId);
  }
}
