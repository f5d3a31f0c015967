import fs, { type Dirent, type Stats } from 'node:fs';
import { basename, dirname, isAbsolute, join, parse, sep } from 'node:path';
import { isOnForeignShare } from '../fs/shares';
import { realPath } from '../fs/real-path';
import { fromPosixSpelling, ignoresCase, isInside } from '../fs/paths';
import { runGitSync } from './git/run';

const MAX_DISK_STEPS = 60_000;
/** The steps bound the work. This is for a slow disk. */
const MAX_DISK_MS = 2000;
const GIT_LIMITS = { timeoutMs: 1000, maxBytes: 4 * 1024 * 1024 };
const MAX_LINKS = 40;
const MAX_PATH_LENGTH = 4096;
const SEPARATOR = process.platform === 'win32' ? /[\\/]/ : '/';

/**
 * The file system, for one assessment. Once its budget of steps and time is spent it finds nothing more,
 * so whoever uses it checks `exhausted` before trusting what it said.
 */
export class Disk {
  exhausted = false;
  readonly workspaceFolders: readonly string[];
  private steps = 0;
  private waitedMs = 0;
  private readonly targets = new Map<string, string | undefined>();
  private readonly stats = new Map<string, Stats | undefined>();

  constructor(workspaceFolders: readonly string[] = []) {
    this.workspaceFolders = workspaceFolders.map((folder) => this.realPath(folder));
  }

  /** Counts work against the budget. False once it is spent. */
  spend(steps = 1): boolean {
    this.steps += steps;
    this.exhausted ||= this.steps > MAX_DISK_STEPS || this.waitedMs > MAX_DISK_MS;
    return !this.exhausted;
  }

  inWorkspace(realPath: string): boolean {
    return this.workspaceFolders.some((folder) => isInside(folder, realPath));
  }

  /** Of the link itself, if the path is one. */
  lstat(path: string): Stats | undefined {
    if (!this.stats.has(path) && !this.exhausted && !isOnForeignShare(path)) {
      this.stats.set(
        path,
        this.attempt(() => fs.lstatSync(fromPosixSpelling(path), { throwIfNoEntry: false })),
      );
    }
    return this.stats.get(path);
  }

  stat(name: string, folder?: string): Stats | undefined {
    return this.lstat(this.realPath(name, folder));
  }

  /**
   * Follows a path as the kernel does, where `link/..` is the parent of the link's target. Unlike
   * `fs.realpath` it also follows a link whose target does not exist yet, as a write would.
   */
  realPath(given: string, folder = ''): string {
    const name = fromPosixSpelling(given);
    const whole = isAbsolute(name) ? name : `${folder}${sep}${name}`;
    // Cached steps cost time too, and no system takes a longer path.
    if (!this.spend(name.length > MAX_PATH_LENGTH ? Infinity : whole.length / 100)) return whole;
    let current = parse(whole).root;
    const pending = whole.slice(current.length).split(SEPARATOR).reverse();
    let links = 0;
    for (let part = pending.pop(); part !== undefined; part = pending.pop()) {
      // Links under /proc lead elsewhere for each process.
      if (current === '/proc' && /^[^.]/.test(part)) return join(current, part);
      if (part === '' || part === '.') continue;
      const next = part === '..' ? dirname(current) : `${current}${current.endsWith(sep) ? '' : sep}${part}`;
      const target = this.linkTarget(next);
      if (target && ++links <= MAX_LINKS && this.spend(0.2 + target.length / 100)) {
        const { root } = parse(target);
        current = root || current;
        pending.push(...target.slice(root.length).split(SEPARATOR).reverse());
      } else current = next;
    }
    // Only the system knows a name's true case, where the file system ignores it.
    return ignoresCase() ? this.inTrueCase(current) : current;
  }

  /** The names that do not exist yet stay as they are. */
  private inTrueCase(path: string): string {
    if (this.lstat(path)) return this.attempt(() => realPath(path)) ?? path;
    const folder = dirname(path);
    return folder === path || !this.spend(0) ? path : join(this.inTrueCase(folder), basename(path));
  }

  private linkTarget(path: string): string | undefined {
    if (this.lstat(path)?.isSymbolicLink() && !this.targets.has(path)) {
      this.targets.set(
        path,
        this.attempt(() => fs.readlinkSync(path)),
      );
    }
    return this.targets.get(path);
  }

  entries(folder: string): Dirent[] {
    const entries: Dirent[] = [];
    if (isOnForeignShare(folder)) return entries;
    this.attempt(() => {
      const listing = fs.opendirSync(fromPosixSpelling(folder), { bufferSize: 256 });
      this.spend(5);
      try {
        for (let entry; this.spend() && (entry = listing.readSync());) entries.push(entry);
      } finally {
        listing.closeSync();
      }
    });
    return entries;
  }

  /** A regular file's bytes. One that is larger than `limit` spends the budget. */
  read(path: string, limit = 256 * 1024): Buffer | undefined {
    const stats = this.stat(path);
    if (!stats?.isFile()) return undefined;
    this.spend(stats.size > limit ? Infinity : stats.size / 4096);
    return this.attempt(() => fs.readFileSync(path));
  }

  /** What git prints. Undefined if it fails. If it is too slow, or prints too much, that spends the budget. */
  git(folder: string, args: readonly string[], env: NodeJS.ProcessEnv): string | undefined {
    const result = this.attempt(() => runGitSync(folder, args, { env, ...GIT_LIMITS }));
    if (result?.error && result.pid) this.spend(Infinity);
    return result?.status === 0 ? result.stdout.toString() : undefined;
  }

  /** Whether a program can be run, or a folder entered. */
  isExecutable(path: string): boolean {
    return this.attempt(() => (fs.accessSync(path, fs.constants.X_OK), true)) ?? false;
  }

  /** What we may not look at, the command may not either: it runs with the same rights. */
  private attempt<T>(look: () => T): T | undefined {
    const start = performance.now();
    try {
      return this.spend() ? look() : undefined;
    } catch {
      return undefined;
    } finally {
      this.waitedMs += performance.now() - start;
    }
  }
}
