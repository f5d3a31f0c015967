import type { ChangeStore } from '../store/change-store';

/** One at a time, most of a small file's copying would be spent waiting for the thread pool. */
const MOST_FILES = 24;
/** Files under way do not yet count towards the store's shares, so they are a small part of it. */
const SHARE = 0.01;

/** The few files that are being copied at once. */
export class Batch {
  private work: Promise<void>[] = [];
  private bytes = 0;

  constructor(private readonly store: ChangeStore) {}

  /** Waits if the batch is now full. `work` must not reject. */
  async add(work: Promise<void>, bytes: number): Promise<void> {
    this.work.push(work);
    this.bytes += bytes;
    if (this.work.length >= MOST_FILES || this.bytes >= this.store.folder.limits().undoBytes * SHARE)
      await this.finish();
  }

  async finish(): Promise<void> {
    this.bytes = 0;
    await Promise.all(this.work.splice(0));
  }
}
