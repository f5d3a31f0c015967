import type { Changes } from '../changes/changes';
import { testStatusOf } from '../changes/test-status';
import { type CallEvent, type FileChange, isTerminal, type TestsLeft } from '../records/events';
import type { TestRun } from '../records/history/sessions';
import type { Journal } from '../records/journal';
import { counted } from '../text/counted';

type Run = Omit<TestRun, 'command'> & { files: FileChange[] | null; flag?: TestsLeft };

/** Flags a session's last test run when its agent stops on tests that failed, or that files have outdated. */
export class TurnEnds {
  private readonly commands = new Map<string, { sessionId: string; started_at: number }>();
  private readonly lastRuns = new Map<string, Run>();

  constructor(
    private readonly journal: Journal,
    private readonly changes: Changes,
  ) {
    journal.on('event', (event) => this.follow(event));
  }

  async turnEnded(sessionId: string): Promise<void> {
    const run = this.lastRuns.get(sessionId);
    if (!run || run.result.verdict === 'unclear') return;
    if (run.result.verdict === 'failed')
      return this.flag(run, 'failed', 'The agent stopped with these tests failing.');
    const { changed } = await testStatusOf(run, run.files, this.changes);
    if (!changed || run !== this.lastRuns.get(sessionId)) return;
    if (changed.length === 0) return this.flag(run, undefined, 'The files are again as they were tested.');
    this.flag(
      run,
      'stale',
      `The agent stopped with ${counted(changed.length, 'file')} changed since these tests ran.`,
    );
  }

  async sessionEnded(sessionId: string): Promise<void> {
    await this.turnEnded(sessionId);
    this.lastRuns.delete(sessionId);
  }

  private follow(event: CallEvent): void {
    const { call_id, at } = event;
    if (event.kind === 'received' && (event.name === 'shell' || event.native_kind === 'command'))
      this.commands.set(call_id, { sessionId: event.session_id, started_at: at });
    const command = this.commands.get(call_id);
    if (!command) return;
    if (event.kind === 'dispatched') command.started_at = at;
    if (isTerminal(event.kind)) this.commands.delete(call_id);
    if (event.kind !== 'finished' || !event.tests) return;
    const { sessionId, started_at } = command;
    const earlier = this.lastRuns.get(sessionId);
    if (earlier && earlier.started_at > started_at) return;
    this.lastRuns.set(sessionId, {
      call_id,
      started_at,
      ended_at: at,
      result: event.tests,
      files: event.files === undefined ? [] : event.files,
    });
    // Not from within the journal's own event, so that every listener hears the two in order.
    if (earlier) queueMicrotask(() => this.flag(earlier, undefined, 'The agent has run tests again since.'));
  }

  private flag(run: Run, flag: TestsLeft | undefined, note: string): void {
    if (run.flag === flag) return;
    run.flag = flag;
    const { call_id } = run;
    this.journal.append({
      kind: 'evidence',
      call_id,
      at: Date.now(),
      evidence: {},
      tests_left: flag ?? null,
      note,
    });
  }
}
