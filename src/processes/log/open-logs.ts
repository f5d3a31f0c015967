import type { SecretFinder } from '../../secrets/secret-finder';
import { LogPruner } from './prune';
import { logFolder, type Track } from './segments';
import { LogWriter, type LogLimits } from './writer';

export interface OpenLog {
  write: (track: Track, chunk: Buffer) => void;
  failure: () => string | undefined;
  close: () => void;
}

/** The logs that are being written. They share `totalLogBytes`, and the oldest ended logs are removed to make room. */
export class OpenLogs {
  private readonly writers = new Map<string, LogWriter>();
  /** The writers that have had output. A silent job takes no share of the total. */
  private readonly sharing = new Set<LogWriter>();
  private readonly pruner: LogPruner;

  constructor(
    private readonly folder: string,
    private readonly home: string,
    private readonly limits: () => LogLimits,
    openCalls: () => string[],
    private readonly secrets: () => SecretFinder,
  ) {
    const inUse = () => new Set([...this.writers.keys(), ...openCalls().map((id) => logFolder(folder, id))]);
    this.pruner = new LogPruner(folder, limits, inUse);
  }

  open(id: string): OpenLog {
    const folder = logFolder(this.folder, id);
    const share = () => this.pruner.workingBytes / this.sharing.size;
    const writer = new LogWriter(folder, this.home, this.limits(), share, this.secrets);
    this.writers.set(folder, writer);
    return {
      write: (track, chunk) => this.write(writer, track, chunk),
      failure: () => writer.failure,
      close: () => {
        writer.close();
        this.writers.delete(folder);
        this.sharing.delete(writer);
      },
    };
  }

  private write(writer: LogWriter, track: Track, chunk: Buffer): void {
    if (!this.sharing.has(writer)) {
      this.sharing.add(writer);
      for (const other of this.sharing) other.trim();
    }
    const before = writer.bytesOnDisk;
    writer.write(track, chunk);
    void this.pruner.grew(writer.bytesOnDisk - before);
  }
}
