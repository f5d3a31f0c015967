import type { Config } from '../../../config/schema/config';
import type { Processes } from '../../../processes/processes';
import { FileError } from '../file-error';
import type { SshHost } from '../ssh/address';
import { SshConnection } from '../ssh/connection';
import { remoteDisk } from '../ssh/remote-disk';
import type { Disk } from './disk';
import { localDisk } from './local-disk';
import { ripgrepFinder } from './ripgrep';

/** Provides the `Disk` of this machine, and of each SSH host. */
export class Disks {
  private readonly connections = new Map<string, SshConnection>();
  private readonly closing = new AbortController();
  /** Aborts when the file tools close. */
  readonly closed = this.closing.signal;

  constructor(
    private readonly folders: readonly string[],
    private readonly processes: Processes,
    private readonly config: () => Config,
    private readonly ripgrep: () => Promise<string>,
  ) {}

  /** A host is not contacted at all until an approved call has logged in to it. */
  mayContact(host: SshHost | undefined): boolean {
    return !host || (this.connections.get(host.origin)?.reached ?? false);
  }

  diskOf(host: SshHost | undefined, signal = this.closed): Disk {
    const ripgrep = ripgrepFinder((...args) => this.runRipgrep(signal, ...args));
    if (!host) return localDisk(this.folders, ripgrep, signal);
    this.closed.throwIfAborted();

    const connection =
      this.connections.get(host.origin) ?? new SshConnection(host, this.processes, this.config);
    this.connections.set(host.origin, connection);
    return remoteDisk(connection, signal);
  }

  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all([...this.connections.values()].map((connection) => connection.close()));
  }

  private async runRipgrep(signal: AbortSignal, cwd: string, args: string[], maxBytes: number) {
    const { fileSeconds } = this.config().limits;
    const deadline = AbortSignal.timeout(Math.ceil(fileSeconds * 1000));
    const ran = await this.processes.run({
      command: await this.ripgrep(),
      args,
      cwd,
      maxBytes,
      stopWhenFull: true,
      signal: AbortSignal.any([signal, deadline]),
    });
    if (ran.status !== null || ran.stdoutTruncated) return ran;
    const cause = deadline.aborted ? `took more than ${fileSeconds} s (limits.fileSeconds)` : 'was stopped';
    throw new FileError(`The search ${cause}. Try a smaller folder.`);
  }
}
