import { join } from 'node:path';
import * as z from 'zod';
import type { Changes } from '../changes/changes';
import { testStatusOf } from '../changes/test-status';
import { orNothing } from '../errors/caught';
import { testResultSchema } from '../health/test-runs/judge';
import { type CallEvent, isTerminal, type TestsLeft } from '../records/events';
import type { Journal } from '../records/journal';
import { SealedFileStore } from '../secrets/sealed-file-store';
import { WORKSPACE_STORES } from '../state/stores';
import type { WorkspacePaths } from '../state/workspace-paths';
import { counted } from '../text/counted';

const fileSchema = z.object({
  path: z.string(),
  change: z.enum(['created', 'edited', 'deleted']),
  uncertain: z.string().optional(),
});

const runSchema = z.object({
  session_id: z.string(),
  call_id: z.string(),
  started_at: z.number(),
  ended_at: z.number(),
  result: testResultSchema,
  files: z.array(fileSchema).nullable(),
  flag: z.enum(['failed', 'stale']).optional(),
});

type Run = z.infer<typeof runSchema>;

/** Flags a session's last test run when its agent stops on tests that failed, or that files have outdated. */
export class TurnEnds {
  private readonly commands = new Map<string, { sessionId: string; started_at: number }>();
  /** Stored, since the turn may end under another host. */
  private readonly lastRuns: SealedFileStore<Run>;

  constructor(
    { state, home }: WorkspacePaths,
    private readonly journal: Journal,
    private readonly changes: Changes,
  ) {
    this.lastRuns = new SealedFileStore(join(state, WORKSPACE_STORES.testRuns), runSchema, home);
    journal.on('event', (event) => this.follow(event));
  }

  async turnEnded(sessionId: string): Promise<void> {
    const run = this.lastRunOf(sessionId);
    if (!run || run.result.verdict === 'unclear') return;
    if (run.result.verdict === 'failed')
      return this.flag(run, 'failed', 'The agent stopped with these tests failing.');
    const { changed } = await testStatusOf(run, run.files, this.changes);
    const latest = this.lastRunOf(sessionId);
    if (!changed || latest?.call_id !== run.call_id) return;
    if (changed.length === 0) return this.flag(latest, undefined, 'The files are again as they were tested.');
    this.flag(
      latest,
      'stale',
      `The agent stopped with ${counted(changed.length, 'file')} changed since these tests ran.`,
    );
  }

  async sessionEnded(sessionId: string): Promise<void> {
    await this.turnEnded(sessionId);
    orNothing(() => this.lastRuns.delete(sessionId));
  }

  private lastRunOf(sessionId: string): Run | undefined {
    return this.lastRuns.getIfReadable(sessionId);
  }

  private keep(run: Run): void {
    orNothing(() => this.lastRuns.set(run.session_id, run, { fsync: false }));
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
    const earlier = this.lastRunOf(sessionId);
    if (earlier && earlier.started_at > started_at) return;
    this.keep({
      session_id: sessionId,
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
    const { call_id, session_id } = run;
    if (this.lastRunOf(session_id)?.call_id === call_id) this.keep({ ...run, flag });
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
