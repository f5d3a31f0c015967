import { setTimeout as sleep } from 'node:timers/promises';
import { isRunning, isSameProcess, processTable, startedSince, type ProcessRow } from '../process-table';
import { isPane, membersOf, narrowedTo, TMUX, type ProcessTree } from '../process-tree';
import { sweep } from '../sweep';
import type { LeftProcess } from './command-store';

/** Time for a process that the command has just killed to end, and for `nohup` to become its program. */
const SETTLE_MS = 100;
/** A search reads every process's environment, so while all the known ones live it is done only this often. */
const SEARCH_MS = 15_000;

/** What a command that has exited left running. */
export class Leftovers {
  processes: LeftProcess[] = [];
  /** One search can miss a daemon that is just forking, so it takes two in a row to be sure. */
  private emptySearches = 0;
  private searchedAt = 0;
  private stopping: Promise<LeftProcess[]> | undefined;
  private queue = Promise.resolve();

  constructor(private tree: ProcessTree) {}

  get gone(): boolean {
    return this.emptySearches > 1;
  }

  async find(): Promise<void> {
    await this.search();
    if (this.processes.length > 0) await sleep(SETTLE_MS).then(() => this.search());
  }

  async refresh(): Promise<void> {
    const allLive = this.processes.length > 0 && this.processes.every(isRunning);
    if (allLive && performance.now() - this.searchedAt < SEARCH_MS) return;
    await this.search();
  }

  async claimPanes(since: number): Promise<void> {
    if (this.tree.ownPanes) await this.search(since);
  }

  /** Returns those that have ended. Callers share a stop, since a second SIGTERM often cuts a clean-up short. */
  stop(graceMs: number): Promise<LeftProcess[]> {
    return (this.stopping ??= this.stopAll(graceMs).finally(() => (this.stopping = undefined)));
  }

  private async stopAll(graceMs: number): Promise<LeftProcess[]> {
    await this.search();
    const before = this.processes;
    await sweep(this.tree, graceMs).catch(() => undefined);
    await this.search();
    return before.filter((one) => !this.processes.some((other) => isSameProcess(one, other)));
  }

  /** With no table, what was seen earlier is not taken for stopped while it runs. */
  private checkKnown(): void {
    this.processes = this.processes.filter(isRunning);
    this.emptySearches = this.processes.length > 0 ? 0 : this.emptySearches + 1;
  }

  private search(panesSince?: number): Promise<void> {
    return (this.queue = this.queue.then(async () => {
      const table = await processTable().catch(() => undefined);
      if (!table) return this.checkKnown();
      const panesOf = (rows: ProcessRow[], program?: RegExp) =>
        rows.filter((row) => isPane(row, table, program)).map(({ pid, started }) => ({ pid, started }));
      // Only in tmux can a pane that the user opened meanwhile be told apart.
      if (panesSince !== undefined)
        this.tree.ownPanes?.push(
          ...panesOf(
            table.filter((row) => startedSince(row, panesSince)),
            TMUX,
          ),
        );
      const members = await membersOf(this.tree, table);
      this.tree = narrowedTo(this.tree, members);
      // The panes that a server has when it is first seen are those that the command opened.
      if (panesOf(members).length > 0) this.tree.ownPanes ??= panesOf(members);
      this.processes = members.map(({ pid, started, program }) => ({ pid, started, program }));
      this.emptySearches = members.length > 0 ? 0 : this.emptySearches + 1;
      this.searchedAt = performance.now();
    }));
  }
}
