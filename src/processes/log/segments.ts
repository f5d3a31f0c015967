import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { WORKSPACE_STORES } from '../../state/stores';
import { namesIn } from '../../fs/missing';

// A log is a folder. Each of its tracks is a series of files named `<track>.<offset>.enc`, so dropping
// the middle is an unlink, and offsets stay true. Those of 0.1.0 have no `.enc`, and are plain.

/** `all` is both streams in order of arrival. The other two hold only the last of each stream. */
export type Track = 'all' | 'stdout' | 'stderr';

/** An empty file of this name says that nothing more will be written. */
export const CLOSED = 'closed';

export interface Segment {
  file: string;
  start: number;
  end: number;
  isEncrypted: boolean;
}

export function logsFolder(paths: WorkspacePaths): string {
  return join(paths.state, WORKSPACE_STORES.logs);
}

/** An id may come from an agent, so it never gets to name another path. */
export function logFolder(logs: string, id: string): string {
  return join(logs, `log-${id.slice(0, 64).replace(/[^\w-]/g, '+')}`);
}

export function segmentFile(folder: string, track: Track, start: number): string {
  return join(folder, `${track}.${start}.enc`);
}

export function segmentsOf(folder: string, track: Track): Segment[] {
  return namesIn(folder)
    .flatMap((name) => {
      const [, itsTrack, offset, suffix] = /^(\w+)\.(\d+)(\.enc)?$/.exec(name) ?? [];
      const [file, start] = [join(folder, name), Number(offset)];
      const size = itsTrack === track && statSync(file, { throwIfNoEntry: false })?.size;
      return size ? [{ file, start, end: start + size, isEncrypted: suffix !== undefined }] : [];
    })
    .sort((a, b) => a.start - b.start);
}
