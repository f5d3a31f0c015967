import { randomBytes } from 'node:crypto';
import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { identify, isRunning, type Identity } from '../../processes/process-table';
import { filesIn } from './segment-files';
import { WORKSPACE_STORES } from '../../state/stores';
import { isMissing } from '../../fs/missing';

/** Who answers for a writer's open calls: the writer itself, or a host that is recovering them. */
export interface Claim extends Identity {
  writer: string;
  holder: string;
  /** 0 once the holder has let go. */
  pid: number;
}

const NAME = /^v1\.([0-9a-f]{12})\.([0-9a-f]{12})\.(\d+)\.(\d+)$/;

/**
 * One empty file for each writer that may have open calls. The claim is the file's name, so that taking
 * it over is a rename, which only one host can win and which needs no free space.
 */
export class Writers {
  /** This writer's id. */
  readonly self = randomBytes(6).toString('hex');
  private readonly folder: string;
  private process: Identity | undefined;

  constructor(state: string) {
    this.folder = join(state, WORKSPACE_STORES.writers);
  }

  claims(): Claim[] {
    return filesIn(this.folder).flatMap((name) => {
      const [, writer, holder = '', pid, started] = NAME.exec(name) ?? [];
      return writer ? { writer, holder, pid: Number(pid), started: Number(started) } : [];
    });
  }

  abandoned(): Claim[] {
    return this.claims().filter((claim) => claim.pid === 0 || !isRunning(claim));
  }

  enter(): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileSync(this.file(this.ours(this.self)), '', { mode: 0o600 });
  }

  /** False if another host was first. */
  takeOver(claim: Claim): boolean {
    return this.rename(claim, this.ours(claim.writer));
  }

  /** Leaves a writer's open calls to the next host, even while this process lives. */
  letGo(writer: string): void {
    this.rename(this.ours(writer), { ...this.ours(writer), pid: 0 });
  }

  remove(claim: Claim): void {
    rmSync(this.file(claim), { force: true });
  }

  ours(writer: string): Claim {
    return { writer, holder: this.self, ...(this.process ??= identify(process.pid)) };
  }

  private rename(from: Claim, to: Claim): boolean {
    try {
      renameSync(this.file(from), this.file(to));
      return true;
    } catch (error) {
      if (isMissing(error)) return false;
      throw error;
    }
  }

  private file({ writer, holder, pid, started }: Claim): string {
    return join(this.folder, ['v1', writer, holder, pid, started].join('.'));
  }
}
