import { EventEmitter } from 'node:events';
import * as vscode from 'vscode';
import type { Changes } from '../../changes/changes';
import type { History } from '../../records/history';
import type { TestRun } from '../../records/history/sessions';
import { testStatusOf, type TestStatus } from '../../changes/test-status';
import { listen } from '../listen';

const SHORTEST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 10_000;
/** A build may write files for minutes, and each look scans the workspace. */
const PAUSE_FACTOR = 10;
const RUNS_KEPT = 1000;

/** Keeps up whether test runs still hold for the files. It scans only while a view asks. */
export class TestWatch extends EventEmitter<{ change: [] }> implements vscode.Disposable {
  private readonly known = new Map<string, TestStatus>();
  /** The runs that have been looked at since a file last changed. */
  private readonly current = new Set<string>();
  private watching: vscode.Disposable | undefined;
  private timer: NodeJS.Timeout | undefined;
  private lookMs = 0;

  constructor(
    private readonly changes: Changes,
    private readonly history: History,
  ) {
    super();
  }

  /** What is known now. If that may be out of date it looks again, and emits `change` if it was. */
  statusOf(run: TestRun): TestStatus {
    if (!this.current.has(run.call_id)) void this.check(run);
    return this.known.get(run.call_id) ?? { run };
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.watching?.dispose();
  }

  private async check(run: TestRun): Promise<void> {
    this.watching ??= this.watch();
    this.current.add(run.call_id);
    const began = performance.now();
    const record = await this.history.get(run.call_id).catch(() => undefined);
    const status = await testStatusOf(run, record?.files ?? null, this.changes);
    this.lookMs = performance.now() - began;
    const before = this.known.get(run.call_id);
    if (this.known.size >= RUNS_KEPT) [this.known, this.current].forEach((kept) => kept.clear());
    this.known.set(run.call_id, status);
    if (before?.changed?.join() !== status.changed?.join()) this.emit('change');
  }

  /** The editor's own watcher also sees what no call did, such as a checkout in a terminal. */
  private watch(): vscode.Disposable {
    const files = vscode.workspace.createFileSystemWatcher('**');
    const touched = () => void (this.timer ??= setTimeout(() => this.forget(), this.pauseMs));
    const events = [files.onDidCreate, files.onDidChange, files.onDidDelete].map((on) => on(touched));
    return vscode.Disposable.from(files, ...events, listen(this.changes, 'change', touched));
  }

  private get pauseMs(): number {
    return Math.min(Math.max(SHORTEST_PAUSE_MS, this.lookMs * PAUSE_FACTOR), LONGEST_PAUSE_MS);
  }

  private forget(): void {
    this.timer = undefined;
    this.current.clear();
    this.emit('change');
  }
}
