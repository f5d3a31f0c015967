import { mergeVariables } from '../text/variable-names';
import type { WorkspacePaths } from '../state/workspace-paths';
import type { Config } from '../config/schema/config';
import type { Secrets } from '../secrets/secrets';
import { SchemaChecker } from '../patterns/schema-checker';
import { COMMAND_DEFAULTS, findBash } from './bash';
import { callerEnvironment } from './caller';
import { graceMs } from './grace';
import { KeptProcesses } from './kept';
import { launch, LaunchError, type Launch } from './launch';
import { agentEnvironment, loginEnvironment, type Environment } from './login-environment';
import { markOne, newMarkVariable } from './marks';
import { OwnedProcess, type Exit } from './owned-process';
import { COMMAND_WINDOW } from './process-tree';
import type { Runtime } from './runtime';
import { StderrBudget } from './stderr-budget';
import { unattended } from './unattended';
import type { HeldJob } from './warden/connection';
import { Wardens } from './warden/wardens';

export { LaunchError, type Exit, type OwnedProcess };

interface Command extends Omit<Launch, 'env'> {
  /** Takes the place of the host's login environment. */
  login?: Environment;
  /** Added to the login environment. */
  env?: Environment;
}

export interface SpawnOptions extends Command {
  stdin: boolean;
  /** False leaves its descendants alone, whatever becomes of it. */
  sweep: boolean;
  onStdout: (chunk: Buffer) => void;
  onStderr: (chunk: Buffer) => void;
}

export interface RunOptions extends Command {
  input?: Buffer;
  /** Stops it. The result then shows how it ended. */
  signal: AbortSignal;
  /** stdout past this is read and dropped. */
  maxBytes: number;
  /** Stops it once stdout passes `maxBytes`, for a caller that needs no exit status then. */
  stopWhenFull?: boolean;
}

export interface RunResult extends Pick<Exit, 'status' | 'signal'> {
  stdout: Buffer;
  stdoutTruncated: boolean;
  stderr: string;
}

interface Options {
  paths: WorkspacePaths;
  runtime: Runtime;
  config: () => Config;
  /** Masks and shortens a command for the list of kept processes. Only a host has any. */
  labelOf?: (command: string) => string;
  /** What to keep out of the commands' logs. */
  secrets?: Pick<Secrets, 'masked'>;
  /** This process's variables fill in those that an agent lacks. */
  lendsEnvironment?: boolean;
}

/** Every process that one host starts. */
export class Processes {
  readonly stderr: StderrBudget;
  /** What `environment` resolved with, once it has. */
  loadedEnvironment: Environment | undefined;
  /** Hears of an agent's login environment before any command runs with it. */
  onAgentLogin: ((environment: Environment) => void) | undefined;
  readonly schemas: SchemaChecker;
  readonly kept: KeptProcesses;
  private readonly home: string;
  private readonly config: () => Config;
  private readonly wardens: Wardens;
  private readonly markVariable = newMarkVariable();
  private readonly children = new Set<OwnedProcess>();
  private login: Promise<Environment> | undefined;
  private readonly lent: NodeJS.ProcessEnv;
  private readonly agentLogins = new WeakMap<object, Promise<Environment>>();
  private serial = 0;
  private closingSince: number | undefined;
  private closing: Promise<void> | undefined;

  constructor({ paths, runtime, config, secrets, labelOf = () => '', lendsEnvironment }: Options) {
    this.lent = lendsEnvironment ? process.env : {};
    this.config = config;
    this.home = paths.home;
    this.schemas = new SchemaChecker(runtime.dist);
    this.stderr = new StderrBudget(() => config().output);
    this.kept = new KeptProcesses(labelOf);
    const { markVariable, stderr, kept } = this;
    this.wardens = new Wardens({
      paths,
      runtime,
      config,
      markVariable,
      stderr,
      kept,
      secrets: secrets?.masked,
    });
  }

  environment(): Promise<Environment> {
    return (this.login ??= loginEnvironment().then((env) => (this.loadedEnvironment = env)));
  }

  /** What an agent's commands run with. One that reaches us over HTTP has no variables, and gets the host's. */
  environmentOf(agent: Readonly<Environment> | undefined): Promise<Environment> {
    if (!agent) return this.environment();
    const environment =
      this.agentLogins.get(agent) ??
      agentEnvironment(agent, this.lent).then((loaded) => {
        this.onAgentLogin?.(loaded);
        return loaded;
      });
    this.agentLogins.set(agent, environment);
    return environment;
  }

  /** The warden otherwise starts with the first child, and an update may have removed its file by then. */
  startWarden(): void {
    this.wardens.prepare();
  }

  /** Starts a long-lived process, such as a helper. When it ends, so do its descendants. */
  spawn(options: SpawnOptions): Promise<OwnedProcess> {
    return this.start(options, 'sweep');
  }

  /** Runs a short command. What it leaves running, such as an SSH master, lives until the host ends. */
  async run({ input, signal, maxBytes, stopWhenFull, ...command }: RunOptions): Promise<RunResult> {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const onStdout = (chunk: Buffer) => {
      if (bytes < maxBytes) chunks.push(chunk);
      bytes += chunk.length;
      if (stopWhenFull && bytes > maxBytes) void child.stop();
    };
    const capture = this.stderr.open({ limitBytes: this.config().output.agentExcerptBytes });
    const onStderr = (chunk: Buffer) => capture.write(chunk);
    const stdin = input !== undefined;
    const child = await this.start({ ...command, stdin, sweep: true, onStdout, onStderr }, 'keep');

    const stop = () => void child.stop();
    if (signal.aborted) stop();
    signal.addEventListener('abort', stop);
    child.stdin?.end(input);
    const exit = await child.ended;
    signal.removeEventListener('abort', stop);
    return {
      status: exit.status,
      signal: exit.signal,
      stdout: Buffer.concat(chunks, Math.min(bytes, maxBytes)),
      stdoutTruncated: bytes > maxBytes,
      stderr: capture.close(exit.streamEnd, (text) => text).stderr,
    };
  }

  /** Has the warden run a shell command, so that it can outlive this host. */
  async hold(
    job: { callId: string; command: string; folder: string },
    signal: AbortSignal,
    environment?: Readonly<Environment>,
  ): Promise<HeldJob> {
    this.refuseIfClosing();
    const { env: marked, mark } = markOne(this.markVariable, 'shell', ++this.serial);
    Object.assign(marked, COMMAND_WINDOW, callerEnvironment(this.home, job));
    return this.wardens.start({ ...job, mark }, async () => {
      const env = { ...COMMAND_DEFAULTS, ...(environment ?? (await this.environment())), ...marked };
      this.refuseIfClosing();
      if (signal.aborted) throw new LaunchError('It was stopped before it started.');
      return { shell: findBash(env), env: unattended(env) };
    });
  }

  /**
   * Takes over from the last host: the commands of the calls that are open, and all kept processes.
   * Only the workspace's host may call it.
   */
  adopt(isOpen: (callId: string) => boolean = () => true): Promise<HeldJob[]> {
    return Promise.resolve(this.wardens.adopt(isOpen));
  }

  /** Forgets a shell call, once its end is on record. */
  release(callId: string): void {
    this.wardens.release(callId);
  }

  /** The first step of a host's closing: starts the one grace that all its later steps share. */
  beginClosing(): void {
    if (this.closingSince !== undefined) return;
    this.closingSince = performance.now();
    this.wardens.announceClosing();
  }

  /** Stops every process. With `leave-jobs`, shell commands and kept processes wait for the next host instead. */
  close(mode: 'stop' | 'leave-jobs'): Promise<void> {
    this.beginClosing();
    const stopChildren = () => Promise.all([...this.children].map((child) => child.stop()));
    return (this.closing ??= this.wardens.close(mode, stopChildren()));
  }

  private async start(options: SpawnOptions, leftovers: 'sweep' | 'keep'): Promise<OwnedProcess> {
    const { command, args, cwd, sweep } = options;
    const login = options.login ?? (await this.environment());
    this.refuseIfClosing();
    // Before the child exists, so that there is no moment at which a killed host would leave it behind.
    this.wardens.prepare();
    const serial = ++this.serial;
    const marked = sweep ? markOne(this.markVariable, 'child', serial) : undefined;
    const env = mergeVariables([login, options.env, marked?.env, callerEnvironment(this.home)]);
    const launched = await launch(
      { command, args, cwd, env },
      [options.stdin ? 'pipe' : 'ignore', 'pipe', 'pipe'],
      marked?.mark,
    );
    const child = new OwnedProcess({
      ...launched,
      mark: marked?.mark,
      leftovers,
      readers: [
        [launched.child.stdout, options.onStdout],
        [launched.child.stderr, options.onStderr],
      ],
      graceMs: () => graceMs(this.config().output.graceSeconds, this.closingSince, performance.now()),
    });
    this.children.add(child);
    this.wardens.watch(serial, child.tree);
    if (this.closing) void child.stop();
    void child.ended.then(async () => {
      if (leftovers === 'sweep') await child.stop();
      this.children.delete(child);
      this.wardens.forget(serial);
    });
    return child;
  }

  private refuseIfClosing(): void {
    if (this.closing) throw new LaunchError('Callkeeper is shutting down. Try again once it is back.');
  }
}
