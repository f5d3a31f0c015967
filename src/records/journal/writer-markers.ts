import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { identify, isRunning, type Identity } from '../../processes/process-table';
import { WORKSPACE_STORES } from '../../state/stores';
import { filesIn } from './segment-files';

/** Says that a writer may have open calls, and in which process it runs. A `pid` of 0 means that it has closed. */
export interface Marker extends Identity {
  file: string;
  writer: string;
}

/** `v1.WRITER.WRITER.PID.STARTED`. The second id is not used. */
const NAME = /^v1\.([0-9a-f]{12})\.[0-9a-f]{12}\.(\d+)\.(\d+)$/;

/** A marker is an empty file whose name holds its facts, so that changing one needs no free space. */
export class WriterMarkers {
  private readonly folder: string;
  private process: Identity | undefined;

  constructor(state: string) {
    this.folder = join(state, WORKSPACE_STORES.writers);
  }

  all(): Marker[] {
    return filesIn(this.folder).flatMap((name) => {
      const [, writer, pid, started] = NAME.exec(name) ?? [];
      const file = join(this.folder, name);
      return writer ? { file, writer, pid: Number(pid), started: Number(started) } : [];
    });
  }

  /** Those of writers that have closed or died. */
  abandoned(): Marker[] {
    return this.all().filter((marker) => marker.pid === 0 || !isRunning(marker));
  }

  ensure(writer: string): void {
    const file = this.fileOf(writer, (this.process ??= identify(process.pid)));
    if (existsSync(file)) return;
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileSync(file, '', { mode: 0o600 });
  }

  /** Leaves a writer's open calls to the next recovery, even though this process lives on. */
  abandon(writer: string): void {
    const marker = this.all().find((one) => one.writer === writer);
    if (marker) renameSync(marker.file, this.fileOf(writer, { ...marker, pid: 0 }));
  }

  remove(writer: string): void {
    for (const marker of this.all()) if (marker.writer === writer) rmSync(marker.file, { force: true });
  }

  private fileOf(writer: string, { pid, started }: Identity): string {
    return join(this.folder, ['v1', writer, writer, pid, started].join('.'));
  }
}
