import type { RunResult } from '../../../processes/processes';
import { sha256 } from '../../../text/sha256';

export interface PathInfo {
  /** Absolute, with every symlink resolved, also where the end of it does not exist. */
  readonly path: string;
  /** The path as it was named, with `~` expanded. */
  readonly named: string;
  readonly kind: 'file' | 'folder' | 'missing' | 'special';
  /** The last part of the name is itself a symlink. */
  readonly isLink: boolean;
  readonly size: number;
  readonly mode: number;
}

/** What a listing says of a file: its line count, or why it has none. */
export type Measure = number | 'binary' | 'large' | 'unreadable';

/** The SHA-256 of a file, or null if there is no such file. */
export type Digest = string | null;

/** A write that happens only if the file is still as expected. */
export interface Swap {
  readonly path: string;
  readonly expected: Digest;
  /** Null deletes the file. */
  readonly content: Buffer | null;
  /** For a file that is being brought back. One that exists keeps its own. */
  readonly mode?: number;
  /** Names the temporary file. It is the call's id, so that any host can find that file. */
  readonly writeId: string;
}

export interface Swapped {
  /** It is read before the lock is released, and is undefined if the file could not be read. */
  readonly digest: Digest | undefined;
  /** The file had other hard links, which keep the old content. */
  readonly isSplit: boolean;
}

export interface Walk {
  readonly folder: string;
  readonly hidden: boolean;
  readonly depth?: number;
  /** Globs of which a wanted file's name matches one. Only a hint: other files may be returned too. */
  readonly names: readonly string[];
}

export interface Query {
  readonly text: string;
  readonly regex: boolean;
}

export interface FoundFiles {
  /** Relative to the folder, with forward slashes. */
  readonly files: string[];
  /** The walk was stopped, because it had found too many. */
  readonly stopped: boolean;
  /** Something that the agent should know about how the walk went. */
  readonly caveat?: string;
}

export interface Finder {
  files(walk: Walk): Promise<FoundFiles>;
  filesWith(walk: Walk, query: Query): Promise<FoundFiles>;
  /** Prints the matching lines of these files in their order, as `./name NUL number (: or -) text`. */
  lines(folder: string, files: readonly string[], query: Query, context: number): Promise<RunResult>;
}

/** This machine's files, or an SSH host's. Every path given to it is absolute. */
export interface Disk {
  inspect(path: string): Promise<PathInfo>;
  /** At most `maxBytes` from the start of a line, in memory that does not grow with the file. */
  read(path: string, firstLine: number, maxBytes: number): Promise<Buffer>;
  countLines(path: string): Promise<number>;
  measure(folder: string, files: readonly string[]): Promise<Measure[]>;
  /**
   * Atomic, unless the file has other hard links that are all in the workspace. Returns null, having changed
   * nothing, if the file is not as expected.
   */
  swap(swap: Swap): Promise<Swapped | null>;
  /** Stops a write from taking effect if it has not yet, and then reads the file's digest. */
  readBack(swap: Pick<Swap, 'path' | 'writeId' | 'content'> & { original: Buffer | null }): Promise<Digest>;
  finder(): Promise<Finder>;
}

/** The request left this machine and no answer came, so it may have been carried out. */
export class ConnectionLost extends Error {}

/** Writers of one file take turns through a lock beside it. One held this long was left by a crash. */
export const STALE_LOCK_SECONDS = 10;

export function contentDigest(content: Buffer | null): Digest {
  return content && sha256(content);
}

/** The names of a write's lock and temporary file, which lie in the file's own folder. */
export function scratchNames(fileName: string, writeId: string): { lock: string; temporary: string } {
  const brief = (text: string) => sha256(text).slice(0, 16);
  return { lock: `.callkeeper-${brief(fileName)}.lock`, temporary: `.callkeeper-${brief(writeId)}.tmp` };
}
