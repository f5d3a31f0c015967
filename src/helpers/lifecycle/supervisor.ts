import { setTimeout as sleep } from 'node:timers/promises';
import { asFault, describeFault, needsSignIn, notSent, type HelperFault } from '../client/fault';
import { restartDelayMs } from './restart';
import type { Run } from './run';
import type { Subscriptions } from '../client/subscriptions';
import { unlessAborted } from '../../async/waiting';
import type { HelperContext } from '../context';

/** A run this long, or one that answered a request, ends a series of crashes. */
const STABLE_MS = 60_000;
/** A host with no editor has nobody to press Restart, so a crash loop is tried again after this. */
const COOL_DOWN_MS = 300_000;

interface PendingStart {
  readonly ready: Promise<Run>;
  readonly abort: AbortController;
}

export type SupervisorState =
  | { readonly kind: 'stopped' }
  | ({ readonly kind: 'starting' } & PendingStart)
  | ({ readonly kind: 'restarting'; readonly fault: HelperFault; readonly at: number } & PendingStart)
  | { readonly kind: 'running'; readonly run: Run }
  | { readonly kind: 'failed'; readonly fault: HelperFault; readonly retryAt: number };

interface SupervisorOptions {
  readonly startRun: (signal: AbortSignal) => Promise<Run>;
  /** Settles once the previous process has ended. The next one may need its port or its files. */
  readonly previousStop: Promise<unknown>;
  readonly subscriptions: Subscriptions;
  readonly onChange: () => void;
  readonly onClosed: () => void;
}

/** Keeps one process or connection of a helper: starts it on need, and brings it back after a crash. */
export class Supervisor {
  state: SupervisorState = { kind: 'stopped' };
  restarts = 0;
  private crashes = 0;
  private users = 0;
  private retired: 'no' | 'once_idle' | 'yes' = 'no';
  private idleTimer: NodeJS.Timeout | undefined;
  private stopping: Promise<unknown>;

  constructor(
    private readonly helper: Pick<HelperContext, 'settings' | 'redactor' | 'channel'>,
    private readonly options: SupervisorOptions,
  ) {
    this.stopping = options.previousStop;
  }

  /** Runs `work` on the helper, starting it if needed. It retries once, only if the request was never sent. */
  async use<Value>(signal: AbortSignal, work: (run: Run) => Promise<Value>): Promise<Value> {
    this.stopIfFolderReplaced();
    this.users++;
    clearTimeout(this.idleTimer);
    try {
      for (let last = false; ; last = true) {
        const run =
          this.state.kind === 'running' ? this.state.run : await unlessAborted(signal, this.ensureRunning());
        try {
          const value = await work(run);
          this.crashes = 0;
          return value;
        } catch (error) {
          if (last || !asFault(error).facts.staleConnection) throw error;
          await unlessAborted(signal, run.connection.rpc.closed);
        }
      }
    } finally {
      this.users--;
      this.resetIdleTimer();
    }
  }

  async subscribe(uri: string, signal: AbortSignal): Promise<() => void> {
    const release = await this.use(signal, ({ connection }) =>
      this.options.subscriptions.add(connection, uri),
    );
    return () => {
      release();
      this.resetIdleTimer();
    };
  }

  /** Starts it now at the user's request, without waiting for a back-off or a cool-down. */
  start(): Promise<Run> {
    if (this.state.kind === 'failed' || this.state.kind === 'restarting') void this.stop();
    return this.ensureRunning();
  }

  async stop(): Promise<void> {
    const { state } = this;
    clearTimeout(this.idleTimer);
    this.crashes = 0;
    this.setState({ kind: 'stopped' });
    if (state.kind === 'running') {
      this.stopping = state.run.close().then(() => this.helper.channel.note('Stopped.'));
    } else if (state.kind === 'starting' || state.kind === 'restarting') {
      state.abort.abort();
      this.stopping = state.ready.catch(() => undefined);
    }
    await this.stopping;
  }

  /** Stops it for good. */
  async close(): Promise<void> {
    this.retired = 'yes';
    await this.stop();
    this.options.onClosed();
  }

  /** Its session has ended. The calls that run on as jobs are allowed to finish. */
  retire(): void {
    this.retired = 'once_idle';
    this.resetIdleTimer();
  }

  /** Also called when the config has changed. */
  resetIdleTimer(): void {
    if (this.users > 0) return;
    if (this.retired === 'once_idle') return void this.close();
    const seconds = this.helper.settings().stopWhenIdleSeconds;
    clearTimeout(this.idleTimer);
    if (seconds === undefined || this.options.subscriptions.size > 0 || this.state.kind !== 'running') return;
    this.idleTimer = setTimeout(() => {
      this.helper.channel.note(`It has been idle for ${seconds} s.`);
      void this.stop();
    }, seconds * 1000).unref();
  }

  /** A process stays in the folder that it started in, so it would act on files that nobody sees. */
  private stopIfFolderReplaced(): void {
    if (this.state.kind !== 'running' || !this.state.run.connection.rpc.transport?.isFolderReplaced?.())
      return;
    const cause = 'Its working folder was deleted or replaced.';
    if (this.users > 0)
      throw notSent(cause, {
        fix: 'Send the call again once its running calls have ended. It restarts then.',
      });
    this.helper.channel.note(cause);
    void this.stop();
  }

  private ensureRunning(): Promise<Run> {
    const { state } = this;
    if (this.retired === 'yes')
      return Promise.reject(notSent('It was switched off or reconfigured meanwhile.'));
    switch (state.kind) {
      case 'running':
        return Promise.resolve(state.run);
      case 'starting':
        return state.ready;
      case 'restarting':
        if (!this.isRemote()) return state.ready;
        // Trying an address costs little, and the caller should not wait out a long back-off.
        state.abort.abort();
        return this.begin({ fault: state.fault, delayMs: 0 });
      case 'failed':
        return Date.now() < state.retryAt ? Promise.reject(state.fault) : this.begin();
      case 'stopped':
        return this.begin();
    }
  }

  private begin(restart?: { fault: HelperFault; delayMs: number }): Promise<Run> {
    const abort = new AbortController();
    const { signal } = abort;
    const launch = async () => {
      await this.stopping;
      if (restart?.delayMs) await sleep(restart.delayMs, undefined, { signal }).catch(() => undefined);
      if (signal.aborted) throw notSent('It was stopped.');
      if (restart) this.restarts++;
      if (restart?.delayMs) this.setState({ kind: 'starting', ready, abort });
      return this.launch(signal, restart !== undefined);
    };
    const ready = launch();
    ready.catch(() => undefined);
    this.setState(
      restart?.delayMs
        ? { kind: 'restarting', ready, abort, fault: restart.fault, at: Date.now() + restart.delayMs }
        : { kind: 'starting', ready, abort },
    );
    return ready;
  }

  private async launch(signal: AbortSignal, isRestart: boolean): Promise<Run> {
    this.helper.channel.note(this.isRemote() ? 'Connecting.' : 'Starting.');
    const run = await this.options.startRun(signal).catch((error: unknown) => {
      const fault = asFault(error);
      if (signal.aborted) throw fault;
      this.helper.channel.note(describeFault(fault));
      if (isRestart && !needsSignIn(fault)) this.recover(fault);
      else this.setState({ kind: 'failed', fault, retryAt: 0 });
      throw fault;
    });
    if (signal.aborted) {
      await run.close();
      throw notSent('It was stopped.');
    }
    const { session, catalog } = run.evidence();
    this.helper.channel.note(
      `Running, on MCP ${session.agreed_revision}, with ${catalog?.tools ?? 0} tools.`,
    );
    this.options.subscriptions.attach(run.connection);
    this.setState({ kind: 'running', run });
    this.resetIdleTimer();
    void run.connection.rpc.closed.then((fault) => this.handleClose(run, fault));
    return run;
  }

  private handleClose(run: Run, { message, facts }: HelperFault): void {
    if (this.state.kind !== 'running' || this.state.run !== run) return;
    clearTimeout(this.idleTimer);
    const cause = this.helper.redactor.text(message);
    this.helper.channel.note(cause);
    if (Date.now() - run.startedAt > STABLE_MS) this.crashes = 0;
    this.recover(notSent(cause, { exit: facts.exit, stderrTail: run.output.stderrTail() }));
  }

  private recover(fault: HelperFault): void {
    const remote = this.isRemote();
    const delayMs = restartDelayMs(++this.crashes, this.helper.settings().restartSeconds, remote);
    if (delayMs !== undefined) {
      this.helper.channel.note(`Trying again in ${delayMs / 1000} s.`);
      void this.begin({ fault, delayMs });
    } else if (remote) {
      this.setState({ kind: 'failed', fault, retryAt: 0 });
    } else {
      const cause = `It crashed ${this.crashes} times in a row, so it is no longer restarted. The last time: ${fault.message}`;
      const loop = notSent(cause, {
        ...fault.facts,
        fix: 'Fix the cause, then restart it from the Helpers view.',
      });
      this.helper.channel.note(cause);
      this.setState({ kind: 'failed', fault: loop, retryAt: Date.now() + COOL_DOWN_MS });
    }
  }

  private isRemote(): boolean {
    return this.helper.settings().url !== undefined;
  }

  private setState(state: SupervisorState): void {
    this.state = state;
    this.options.onChange();
  }
}
