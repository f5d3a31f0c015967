import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { closeSync, constants, openSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { createSocketFolder, socketFolder } from '../../state/sockets';
import { orNothing } from '../../errors/caught';
import { bashArguments } from '../bash';
import { launch } from '../launch';
import type { OpenLogs } from '../log/open-logs';
import { OwnedProcess } from '../owned-process';
import type { StderrBudget } from '../stderr-budget';
import { sampleCodec, type JobEnding, type CommandStore, type StoredCommand } from './command-store';
import { Leftovers } from './leftovers';
import type { ShellLaunch } from './link';

export interface Surroundings {
  store: CommandStore;
  logs: OpenLogs;
  stderr: StderrBudget;
  /** The state folder. */
  home: string;
  graceMs: () => number;
}

/** A shell command from its start until nothing of it is left. */
export class HeldCommand {
  /** Its ending, which is in the store by then. Rejects if it could not be started. */
  readonly ended: Promise<JobEnding>;
  readonly callId: string;
  readonly stored: StoredCommand;
  /** Set once it has ended. */
  leftovers: Leftovers | undefined;
  private readonly process: Promise<OwnedProcess>;
  private stopped: JobEnding['stopped'];

  constructor(
    { callId, stored, shell, env }: ShellLaunch,
    private readonly around: Surroundings,
  ) {
    const { store, logs, graceMs } = around;
    const { command, folder, mark } = stored;
    this.callId = callId;
    this.stored = { ...stored, unstarted: undefined };
    // If either of these fails nothing runs, since it could be neither read nor adopted.
    const log = logs.open(callId);
    try {
      store.set(callId, this.stored);
    } catch (error) {
      log.close();
      throw error;
    }
    const capture = around.stderr.open();

    this.process = (async () => {
      const pipes = await realPipes(around.home);
      const outputs = pipes?.map(({ writeFd }) => writeFd) ?? (['pipe', 'pipe'] as const);
      const { args, input } = bashArguments(command);
      const what = { command: shell, args, cwd: folder, env };
      const launched = await launch(what, [input ? 'pipe' : 'ignore', ...outputs], mark).finally(() => {
        for (const { writeFd, reader } of pipes ?? []) {
          closeSync(writeFd);
          // So that it sees its end and closes, even if nothing was launched.
          reader.read(0);
        }
      });
      this.save({ root: launched.identity });
      // Only now, so that all which the command starts is in its job object.
      launched.child.stdin?.end(input);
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
    this.process.catch(() => this.save({ unstarted: true }));
    // What it left running goes on writing to the log.
    void this.process.then(({ drained }) => drained).then(log.close, log.close);

    this.ended = this.process.then(async (process) => {
      const exit = await process.ended;
      const at = Date.now();
      // Once a stop is on record, nothing of the command may still be acting.
      if (this.stopped) await process.stop();
      // A pane that a stop has spared is the user's.
      const leftovers = new Leftovers({ ...process.tree, ownPanes: this.stopped && [] });
      await leftovers.find();
      const stderr = sampleCodec.encode(capture.take());
      const { stopped } = this;
      const mayStillRun =
        (stopped && (!process.isSurelyStopped || leftovers.processes.length > 0)) || undefined;
      const ending = { ...exit, at, stopped, mayStillRun, logFailure: log.failure(), stderr };
      this.leftovers = leftovers;
      this.save({ ending, left: leftovers.processes });
      return ending;
    });
  }

  /** Stops it if it runs, and whatever it left running. Returns the leftovers that this has stopped. */
  async stop(reason: JobEnding['stopped']) {
    const process = await this.process.catch(() => undefined);
    if (!process) return [];
    if (process.running) {
      this.stopped ??= reason;
      await process.stop();
    }
    await this.ended;
    return (await this.leftovers?.stop(this.around.graceMs())) ?? [];
  }

  save(news: Partial<StoredCommand> = {}): void {
    // On a full disk, hosts still get the news over the link, and the earlier entry leads them there.
    orNothing(() => this.around.store.set(this.callId, Object.assign(this.stored, news)));
  }
}

/**
 * Real pipes for a command's stdout and stderr. Node's own are sockets, which Linux cannot open by name, so
 * `echo failed > /dev/stderr` would itself fail. Undefined where Node's will have to do.
 * The caller closes each `writeFd` once the child has its copy.
 */
async function realPipes(home: string) {
  if (process.platform !== 'linux') return undefined;
  const folder = socketFolder(home);
  const paths = [join(folder, randomUUID()), join(folder, randomUUID())] as const;
  const open = (path: string) => {
    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    return { writeFd: openSync(path, constants.O_WRONLY), reader: new Socket({ fd, writable: false }) };
  };
  try {
    createSocketFolder(home);
    await promisify(execFile)('mkfifo', ['-m', '600', ...paths]);
    return [open(paths[0]), open(paths[1])] as const;
  } catch {
    return undefined;
  } finally {
    for (const path of paths) rmSync(path, { force: true });
  }
}
