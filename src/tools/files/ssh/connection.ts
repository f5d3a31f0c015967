import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { Config } from '../../../config/schema/config';
import type { Processes, RunResult } from '../../../processes/processes';
import { ConnectionLost } from '../disk/disk';
import { FileError } from '../file-error';
import type { SshHost } from './address';
import { explainLoginFailure } from './login-failure';
import { LOADER, loaderInput, START_MARK } from './scripts';
import { unlessAborted, within } from '../../../async/waiting';

const IDLE_MS = 10 * 60_000;
/** sshd allows ten sessions on a connection by default, and the master has one. */
const COMMANDS_AT_ONCE = 8;
const OUTPUT_BYTES = 64 * 1024;
const KEPT_CHARACTERS = 4096;
/** Room for whatever a login shell prints before our own output. */
const BANNER_BYTES = 64 * 1024;
/** ssh's own status, as opposed to the remote command's. */
const SSH_FAILED = 255;

// Nothing here touches who to trust or how to log in: that stays the user's own configuration.
const OPTIONS = [
  ...['BatchMode=yes', 'ServerAliveInterval=10', 'ServerAliveCountMax=3', 'ControlPersist=no'],
  ...['RemoteCommand=none', 'PermitLocalCommand=no', 'ClearAllForwardings=yes', 'RequestTTY=no'],
  ...['ForwardAgent=no', 'ForwardX11=no'],
].flatMap((option) => ['-o', option]);

// BatchMode does not reach jump hosts. With no terminal and no askpass, their prompts fail at once too.
const NO_PROMPTS = { SSH_ASKPASS_REQUIRE: 'never' };

/** OpenSSH for Windows cannot share a connection, so there each command logs in for itself. */
const CAN_SHARE = process.platform !== 'win32';

interface SshCommand {
  readonly script: string;
  readonly args: readonly string[];
  readonly data?: Buffer;
  readonly maxBytes?: number;
  readonly signal: AbortSignal;
}

export type RunScript = (script: string, args: string[], options?: Partial<SshCommand>) => Promise<RunResult>;

interface Master {
  readonly socket: string;
  readonly idle: NodeJS.Timeout;
  stop(): Promise<void>;
}

/** One login to a host, by the system's OpenSSH client, shared by every command sent there. */
export class SshConnection {
  /** A login to this host has succeeded before. */
  reached = false;
  private master: Promise<Master> | undefined;
  private readonly closed = new AbortController();
  private readonly probed = new Map<string, boolean>();
  private readonly inTurn = pLimit(COMMANDS_AT_ONCE);

  constructor(
    private readonly host: SshHost,
    private readonly processes: Processes,
    private readonly config: () => Config,
  ) {}

  /** Throws a `FileError` if the command was never sent, and `ConnectionLost` if it may have been. */
  run(command: SshCommand): Promise<RunResult> {
    return this.inTurn(() => this.send(command));
  }

  /** Whether a script succeeds on the host, such as one that looks for a program. It runs once for each login. */
  async passes(script: string, signal: AbortSignal): Promise<boolean> {
    const passed = this.probed.get(script) ?? (await this.run({ script, args: [], signal })).status === 0;
    this.probed.set(script, passed);
    return passed;
  }

  async close(): Promise<void> {
    this.closed.abort();
    const master = await this.master?.catch(() => undefined);
    await master?.stop();
  }

  private async send({ script, args, data, maxBytes = OUTPUT_BYTES, signal }: SshCommand) {
    const { socket, idle } = await this.open();
    idle.refresh();
    signal.throwIfAborted();
    const { fileSeconds } = this.config().limits;
    const deadline = AbortSignal.timeout(Math.ceil(fileSeconds * 1000));
    const ran = await this.processes.run({
      ...this.launch(socket, 'no', LOADER),
      input: loaderInput(script, args, data),
      maxBytes: maxBytes + BANNER_BYTES,
      stopWhenFull: true,
      signal: AbortSignal.any([signal, deadline]),
    });
    if (!ran.stdoutTruncated && (ran.status === null || ran.status === SSH_FAILED)) {
      const cause = deadline.aborted
        ? `gave no answer within ${fileSeconds} s (limits.fileSeconds)`
        : 'was lost';
      throw new ConnectionLost(`The connection to ${this.host.origin} ${cause}.`);
    }
    const mark = ran.stdout.indexOf(START_MARK);
    if (mark < 0) {
      throw new FileError(
        `${this.host.origin} did not run sh, which the file tools need there. ${ran.stderr.trim()}`,
      );
    }
    return { ...ran, stdout: ran.stdout.subarray(mark + START_MARK.length) };
  }

  private open(): Promise<Master> {
    if (this.master) return this.master;
    const forget = () => {
      if (this.master !== opening) return;
      this.master = undefined;
      this.probed.clear();
    };
    const opening = this.logIn(forget);
    opening.then(() => (this.reached = true), forget);
    return (this.master = opening);
  }

  /** The master waits on its stdin, so it ends by itself if this process dies. */
  private async logIn(forget: () => void): Promise<Master> {
    this.closed.signal.throwIfAborted();
    const folder = await mkdtemp(join(tmpdir(), 'ck-ssh-'));
    const removeFolder = () => rm(folder, { recursive: true, force: true });
    const socket = join(folder, 's');
    let [stdout, stderr] = ['', ''];
    let settle: (failure: string) => void = () => undefined;
    // Resolves with why the login failed, or with '' once it has succeeded.
    const settled = new Promise<string>((resolve) => (settle = resolve));

    const child = await this.processes
      .spawn({
        ...this.launch(socket, 'yes', `sh -c 'echo "${START_MARK}"; read -r line'`),
        stdin: true,
        sweep: true,
        onStdout: (chunk) => {
          stdout = stdout.slice(-KEPT_CHARACTERS) + chunk.toString();
          if (stdout.includes(START_MARK)) settle('');
        },
        onStderr: (chunk) => (stderr = (stderr + chunk.toString()).slice(-KEPT_CHARACTERS)),
      })
      .catch(async (error: unknown) => {
        await removeFolder();
        throw error;
      });
    const stop = async () => {
      forget();
      clearTimeout(idle);
      await child.stop();
      await removeFolder();
    };
    const idle = setTimeout(() => void stop(), IDLE_MS).unref();
    void child.ended.then(() => {
      settle('ssh ended before the login was complete');
      return stop();
    });

    const { sshConnectSeconds } = this.config().limits;
    const slow = `the login took more than ${sshConnectSeconds} s (limits.sshConnectSeconds)`;
    const loggedIn = unlessAborted(this.closed.signal, settled).catch(() => 'Callkeeper is shutting down');
    const failure = (await within(sshConnectSeconds * 1000, loggedIn)) ?? slow;
    if (failure === '') return { socket, idle, stop };
    await stop();
    throw new FileError(explainLoginFailure(this.host, stderr, failure));
  }

  private launch(socket: string, isMaster: 'yes' | 'no', remoteCommand: string) {
    const { name, user, port } = this.host;
    const args = [
      ...OPTIONS,
      ...(CAN_SHARE ? ['-o', `ControlMaster=${isMaster}`, '-S', socket.replaceAll('%', '%%')] : []),
      ...(user === undefined ? [] : ['-l', user]),
      ...(port === undefined ? [] : ['-p', String(port)]),
      ...['--', name, remoteCommand],
    ];
    return { command: 'ssh', args, cwd: tmpdir(), env: NO_PROMPTS };
  }
}
