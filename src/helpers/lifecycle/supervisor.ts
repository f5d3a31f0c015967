import { setTimeout as sleep } from 'node:timers/promises';
import type { Signal } from '../../contracts/signal';
import type { HelperContext } from '../context';
import { asFault, describeFault, needsSignIn, notSent, type Fault } from '../client/fault';
import type { Json } from '../../json/values';
import { afterCrash } from './restart';
import { Run } from './run';
import type { Subscriptions } from '../client/subscriptions';
import { unlessAborted } from '../waiting';

/** A run this long, or one that answered a request, ends a series of crashes. */
const STABLE_MS = 60_000;
/** A host with no editor has nobody to press Restart, so a crash loop is tried again after this. */
const COOL_DOWN_MS = 300_000;

interface Coming {
  readonly ready: Promise<Run>;
  readonly abort: AbortController;
}

export type Life =
  | { readonly kind: 'stopped' }
  | ({ readonly kind: 'starting' } & Coming)
  | ({ readonly kind: 'restarting'; readonly fault: Fault; readonly at: number } & Coming)
  | { readonly kind: 'running'; readonly run: Run }
  | { readonly kind: 'failed'; readonly fault: Fault; readonly retryAt: number };

interface SupervisorEvents {
  onChange(): void;
  onClosed(): void;
  onNotification(method: string, params: Json): void;
}

/** Keeps one process or connection of a helper: starts it on need, and brings it back after a crash. */
export class Supervisor {
  life: Life = { kind: 'stopped' };
  restarts = 0;
  private crashes = 0;
  private users = 0;
  private retired: 'no' | 'once_idle' | 'yes' = 'no';
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly context: HelperContext,
    private readonly subscriptions: Subscriptions,
    /** The end of the process before. The next one may need its port or its files. */
    private stopping: Promise<unknown>,
    private readonly events: SupervisorEvents,
  ) {}

  /** Does `work` on the running helper. Only a request that never reached it is taken to the next run. */
  async use<Value>(signal: Signal, work: (run: Run) => Promise<Value>): Promise<Value> {
    this.users++;
    clearTimeout(this.idleTimer);
    try {
      for (let last = false; ; last = true) {
        const run = this.life.kind === 'running' ? this.life.run : await unlessAborted(signal, this.need());
        try {
          const value = await work(run);
          this.crashes = 0;
          return value;
        } catch (error) {
          if (last || !asFault(error).facts.staleConnection) throw error;
          await unlessAborted(signal, run.connection.peer.closed);
        }
      }
    } finally {
      this.users--;
      this.watchIdleness();
    }
  }

  async subscribe(uri: string, signal: AbortSignal): Promise<() => void> {
    const release = await this.use(signal, ({ connection }) => this.subscriptions.add(connection, uri));
    return () => {
      release();
      this.watchIdleness();
    };
  }

  /** At the user's word, whatever went before. */
  start(): Promise<Run> {
    if (this.life.kind === 'failed' || this.life.kind === 'restarting') void this.stop();
    return this.need();
  }

  async stop(): Promise<void> {
    const { life } = this;
    clearTimeout(this.idleTimer);
    this.crashes = 0;
    this.become({ kind: 'stopped' });
    if (life.kind === 'running') {
      this.stopping = life.run.close().then(() => this.note('Stopped.'));
    } else if (life.kind === 'starting' || life.kind === 'restarting') {
      life.abort.abort();
      this.stopping = life.ready.catch(() => undefined);
    }
    await this.stopping;
  }

  /** Stops it for good. */
  async close(): Promise<void> {
    this.retired = 'yes';
    await this.stop();
    this.events.onClosed();
  }

  /** Its session has ended. The calls that run on as jobs are allowed to finish. */
  retire(): void {
    this.retired = 'once_idle';
    this.watchIdleness();
  }

  /** Also called when the config has changed. */
  watchIdleness(): void {
    if (this.users > 0) return;
    if (this.retired === 'once_idle') return void this.close();
    const seconds = this.context.settings().stopWhenIdleSeconds;
    clearTimeout(this.idleTimer);
    if (seconds === undefined || this.subscriptions.size > 0 || this.life.kind !== 'running') return;
    this.idleTimer = setTimeout(() => {
      this.note(`It has been idle for ${seconds} s.`);
      void this.stop();
    }, seconds * 1000).unref();
  }

  private need(): Promise<Run> {
    const { life } = this;
    if (this.retired === 'yes')
      return Promise.reject(notSent('It was switched off or reconfigured meanwhile.'));
    switch (life.kind) {
      case 'running':
        return Promise.resolve(life.run);
      case 'starting':
        return life.ready;
      case 'restarting':
        if (!this.isRemote()) return life.ready;
        // Trying an address costs little, and the caller should not wait out a long back-off.
        life.abort.abort();
        return this.begin({ fault: life.fault, delayMs: 0 });
      case 'failed':
        return Date.now() < life.retryAt ? Promise.reject(life.fault) : this.begin();
      case 'stopped':
        return this.begin();
    }
  }

  private begin(restart?: { fault: Fault; delayMs: number }): Promise<Run> {
    const abort = new AbortController();
    const { signal } = abort;
    const launch = async () => {
      await this.stopping;
      if (restart?.delayMs) await sleep(restart.delayMs, undefined, { signal }).catch(() => undefined);
      if (signal.aborted) throw notSent('It was stopped.');
      if (restart) this.restarts++;
      if (restart?.delayMs) this.become({ kind: 'starting', ready, abort });
      return this.launch(signal, restart !== undefined);
    };
    const ready = launch();
    ready.catch(() => undefined);
    this.become(
      restart?.delayMs
        ? { kind: 'restarting', ready, abort, fault: restart.fault, at: Date.now() + restart.delayMs }
        : { kind: 'starting', ready, abort },
    );
    return ready;
  }

  private async launch(signal: AbortSignal, isRestart: boolean): Promise<Run> {
    this.note(this.isRemote() ? 'Connecting.' : 'Starting.');
    const run = await Run.start(this.context, signal, (...heard) =>
      this.events.onNotification(...heard),
    ).catch((error: unknown) => {
      const fault = asFault(error);
      if (signal.aborted) throw fault;
      this.note(describeFault(fault));
      if (isRestart && !needsSignIn(fault)) this.recover(fault);
      else this.become({ kind: 'failed', fault, retryAt: 0 });
      throw fault;
    });
    if (signal.aborted) {
      await run.close();
      throw notSent('It was stopped.');
    }
    const { session, catalog } = run.evidence();
    this.note(`Running, on MCP ${session.agreed_revision}, with ${catalog?.tools ?? 0} tools.`);
    this.subscriptions.attach(run.connection);
    this.become({ kind: 'running', run });
    this.watchIdleness();
    void run.connection.peer.closed.then((fault) => this.lose(run, fault));
    return run;
  }

  private lose(run: Run, { message, facts }: Fault): void {
    if (this.life.kind !== 'running' || this.life.run !== run) return;
    clearTimeout(this.idleTimer);
    const cause = this.context.services.redactor.text(message);
    this.note(cause);
    if (Date.now() - run.startedAt > STABLE_MS) this.crashes = 0;
    this.recover(notSent(cause, { exit: facts.exit, lastWords: run.output.lastWords() }));
  }

  private recover(fault: Fault): void {
    const remote = this.isRemote();
    const next = afterCrash(++this.crashes, this.context.settings().restartSeconds, remote);
    if (next.kind === 'restart') {
      this.note(`Trying again in ${next.delayMs / 1000} s.`);
      void this.begin({ fault, delayMs: next.delayMs });
    } else if (remote) {
      this.become({ kind: 'failed', fault, retryAt: 0 });
    } else {
      const cause = `It crashed ${this.crashes} times in a row, so it is no longer restarted. The last time: ${fault.message}`;
      const loop = notSent(cause, {
        ...fault.facts,
        fix: 'Fix the cause, then restart it from the Helpers view.',
      });
      this.note(cause);
      this.become({ kind: 'failed', fault: loop, retryAt: Date.now() + COOL_DOWN_MS });
    }
  }

  private isRemote(): boolean {
    return this.context.settings().url !== undefined;
  }

  private become(life: Life): void {
    this.life = life;
    this.events.onChange();
  }

  private note(text: string): void {
    this.context.channel.line('callkeeper', text);
  }
}
