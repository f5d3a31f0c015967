import { closeSync } from 'node:fs';
import { launch } from '../launch';
import type { OpenLogs } from '../log/open-logs';
import { OwnedProcess } from '../owned-process';
import { bootId } from '../process-table';
import type { StderrBudget } from '../stderr-budget';
import { encodeSample, type JobEnding, type CommandStore, type StoredCommand } from './command-store';
import type { ShellLaunch } from './link';
import { realPipes } from './pipes';

export interface Surroundings {
  store: CommandStore;
  logs: OpenLogs;
  stderr: StderrBudget;
  /** The warden's socket, and the private folder that it lies in. */
  address: string;
  folder: string;
  graceMs: () => number;
}

/** A shell command from its start until nothing of it is left. */
export class HeldCommand {
  /** Its ending, which is in the store by then. Rejects if it could not be started. */
  readonly ended: Promise<JobEnding>;
  finished = false;
  private readonly process: Promise<OwnedProcess>;
  private stopped: JobEnding['stopped'];

  constructor({ callId, command, folder, shell, env, mark }: ShellLaunch, around: Surroundings) {
    const { store, logs, address, graceMs } = around;
    const job: StoredCommand = {
      command,
      folder,
      mark,
      startedAt: Date.now(),
      warden: address,
      boot: bootId(),
    };
    // If either of these fails nothing runs, since it could be neither adopted nor read.
    store.set(callId, job);
    const log = logs.open(callId);
    const capture = around.stderr.open();
    const update = (news: Partial<StoredCommand>) => {
      try {
        store.set(callId, Object.assign(job, news));
      } catch {
        // The disk has filled since. The host is still told of the end, and the mark still finds the job.
      }
    };

    this.process = (async () => {
      const pipes = await realPipes(around.folder);
      const outputs = pipes?.map(({ writeFd }) => writeFd) ?? (['pipe', 'pipe'] as const);
      const what = { command: shell, args: ['-c', '--', command], cwd: folder, env };
      const launched = await launch(what, ['ignore', ...outputs]).finally(() => {
        for (const { writeFd, reader } of pipes ?? []) {
          closeSync(writeFd);
          // So that it sees its end and closes, even if nothing was launched.
          reader.read(0);
        }
      });
      update({ root: launched.identity });
      const onStderr = (chunk: Buffer) => {
        capture.write(chunk);
        log.write('stderr', chunk);
      };
      return new OwnedProcess({
        ...launched,
        mark,
        graceMs,
        leftovers: 'keep',
        readers: [
          [pipes?.[0].reader ?? launched.child.stdout, (chunk) => log.write('stdout', chunk)],
          [pipes?.[1].reader ?? launched.child.stderr, onStderr],
        ],
      });
    })();
    // What it left running goes on writing to the log.
    void this.process.then(({ drained }) => drained).then(log.close, log.close);

    this.ended = this.process.then(async (process) => {
      const exit = await process.ended;
      // Once a stop is on record, nothing of the command may still be acting.
      if (this.stopped) await process.stop();
      const stderr = encodeSample(capture.take());
      const ending = { ...exit, at: Date.now(), stopped: this.stopped, logFailure: log.failure(), stderr };
      update({ ending });
      this.finished = true;
      return ending;
    });
  }

  /** Stops it if it runs, and whatever it left running. */
  async stop(reason: JobEnding['stopped']): Promise<void> {
    const process = await this.process.catch(() => undefined);
    if (!process) return;
    if (process.running) this.stopped ??= reason;
    await process.stop();
    await this.ended;
  }

  async hasLeftovers(): Promise<boolean> {
    return (await this.process).hasLeftovers();
  }
}
