import { randomUUID } from 'node:crypto';
import { homedir } from 'node:os';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { CloseMode, Reply } from './calls/calls';
import { recheck, type RecordedCall } from './calls/reconciliation/recheck';
import type { ActingAgent } from './calls/reconciliation/unresolved-effects';
import type { Rerun } from './calls/rerun';
import type { UndoPlan } from './changes/undo/plan';
import { filesOfPlan } from './changes/undo/describe';
import { LiveConfig } from './config/live-config';
import { NO_AGENT, type Session } from './contracts/session';
import type { Arguments } from './contracts/tool';
import { Gateway } from './gateway/gateway';
import { Handover } from './gateway/socket/handover';
import { AlreadyListening, HostSocket } from './gateway/socket/host-socket';
import type { Verifier } from './config/schema/verify';
import type { Checked } from './health/receipt';
import type { TemplateValues } from './health/template';
import { runVerifier } from './health/verifiers';
import { Engine, type HostOptions } from './host/engine';
import { environmentLearner } from './host/secrets';
import { configWarnings, statusOf } from './host/status';
import { TurnEnds } from './host/turn-ends';
import { answerUndo } from './host/undo-requests';
import { undoTool } from './host/undo-tool';
import { Secrets } from './secrets/secrets';
import { stopJob } from './tools/stop-job';

export type { HostOptions };

/** What a window on standby throws in place of acting. */
export class NotHosting extends Error {
  constructor() {
    super('Another host serves this workspace, so this window can only show it. Take over first.');
  }
}

/** The one host of a workspace: it wins the socket, then recovers, then accepts agents. */
export class Host extends Engine {
  readonly gateway: Gateway;
  readonly handover: Handover;
  /** Resolves once it has closed, for whatever reason, and its socket is free. */
  readonly closed: Promise<void>;
  /** The user's own session, for the calls that they make by hand. */
  private readonly userSession: Session;
  private isRepairing = false;

  /** With no `socket`, it claims one, and throws `AlreadyListening` if another host has the workspace. */
  static async open(options: HostOptions, socket?: HostSocket): Promise<Host> {
    const won = socket ?? (await HostSocket.claim(options.paths, 'serve'));
    if (!won) throw new AlreadyListening(options.paths);
    let host: Host | undefined;
    try {
      host = await Host.assemble(options, won);
      await host.start(won);
      return host;
    } catch (error) {
      await host?.close('leave-jobs');
      won.release();
      throw error;
    }
  }

  /** For a window that has not won the socket. It follows the config, but recovers and runs nothing. */
  static standBy(options: HostOptions): Promise<Host> {
    return Host.assemble(options);
  }

  private static async assemble(options: HostOptions, socket?: HostSocket): Promise<Host> {
    const { paths, trustedFile } = options;
    const secrets = new Secrets({ ...options.secrets, paths });
    const [config] = await Promise.all([LiveConfig.open({ paths, trustedFile }), secrets.load()]);
    return new Host(options, config, secrets, socket);
  }

  private constructor(
    options: HostOptions,
    config: LiveConfig,
    secrets: Secrets,
    readonly socket: HostSocket | undefined,
  ) {
    super({ ...options, lendsEnvironment: socket?.kind !== 'background' }, config, secrets, (id) =>
      this.gateway.sessions().some((session) => session.id === id),
    );
    const { paths, catalog, calls, helpers, profiles, approvals, processes, nativeCalls, workdirs } = this;
    const learnEnvironment = environmentLearner(secrets);
    processes.onAgentLogin = learnEnvironment;
    const close = () => void this.close('leave-jobs');
    const refresh = () => this.refresh();
    this.handover = new Handover({ calls, approvals, kept: processes.kept, close });
    this.gateway = new Gateway({
      parts: {
        paths,
        catalog,
        calls,
        helpers,
        profiles,
        config: () => config.current,
        refresh,
        nativeCalls,
        missed: approvals.missed,
        workdirs,
        boundaries: this.boundaries,
        learnEnvironment,
      },
      handover: this.handover,
      isBackground: socket?.kind === 'background',
      warnings: () => configWarnings(config),
      status: () => statusOf(this, this.gateway, socket?.kind),
      stop: (id) => this.stopJob(id, 'callkeeper stop'),
      undo: (hello) => answerUndo(this, hello),
      onDelivered: (callId) => this.undelivered.delete(callId),
      onSessionEnd: (session) => this.endSession(session),
    });
    // An agent's first call may be a command, which waits under a second for the first snapshot.
    this.gateway.on('change', () => {
      const hasHooks = this.gateway.hooks.conversations.list().length > 0;
      if (hasHooks || this.gateway.sessions().some((session) => session.offers('shell')))
        this.changes.tracker.tree.warmUp();
    });
    const turnEnds = new TurnEnds(this.paths, this.journal, this.changes);
    this.gateway.hooks
      .on('turnEnd', ({ id }) => void turnEnds.turnEnded(id))
      .on('sessionEnd', ({ id }) => void turnEnds.sessionEnded(id));
    this.userSession = {
      id: randomUUID(),
      agent: 'You',
      asksItself: false,
      folder: paths.folders[0] ?? homedir(),
      ended: new AbortController().signal,
      offers: () => true,
    };
    const { signal } = this.closing;
    this.closed = new Promise((resolve) =>
      signal.addEventListener('abort', () => resolve(this.shutDown(signal.reason as CloseMode))),
    );
    config.on('change', () => this.gateway.reconfigure());
    this.gateway.on('profiles', () => approvals.review());
  }

  /** Throws `NotHosting` in a window on standby. Call it before anything that starts a process or a call. */
  requireHosting(): void {
    if (!this.socket) throw new NotHosting();
  }

  /** A call by the user. It goes through approval like any other. */
  runTool(name: string, args: Arguments): Promise<Reply> {
    this.requireHosting();
    this.refresh();
    const session = this.userSession;
    return this.calls.call({ session, name, ...this.findTool(name), args, agent: NO_AGENT, byUser: true });
  }

  /** Repeats a call as the user: in its own folder and, while its agent is there, with that agent's variables. */
  runAgain({ name, args, workdir, repeats, caution }: Rerun): Promise<Reply> {
    this.requireHosting();
    this.refresh();
    const { environment } = this.gateway.sessions().find(({ id }) => id === repeats.sessionId) ?? {};
    const session = { ...this.userSession, workdir, environment };
    const request = { session, name, ...this.findTool(name), args, agent: NO_AGENT };
    return this.calls.call({ ...request, byUser: true, repeats, caution });
  }

  /**
   * Carries out an undo that the user has seen and confirmed, as a call on record. `by` is the agent's command
   * through which the user gave it.
   */
  undo(plan: UndoPlan, by?: ActingAgent): Promise<Reply> {
    this.requireHosting();
    const reason = by && `Given through call ${by.callId} of ${by.agent}, with the user's approval.`;
    const decision = { verdict: 'allowed', by: 'user', scope: 'once', reason } as const;
    const tool = undoTool(this.changes, plan);
    const request = {
      session: this.userSession,
      name: tool.name,
      tool,
      args: { files: filesOfPlan(plan, this.paths.folders), ...plan.selection },
      agent: NO_AGENT,
    };
    return this.calls.call({ ...request, decision });
  }

  /** A stop that is no call of an agent's. A kept process has no end on record, so its command's record gets a note. */
  async stopJob(id: string, command: string): Promise<string | undefined> {
    const wasKept = this.processes.kept.get(id) !== undefined;
    const told = await stopJob(id, this.calls.jobs, this.processes.kept);
    if (wasKept && told) this.journal.appendEvidence(id, {}, `${command}: ${told}`);
    return told;
  }

  /** Runs the verifiers again for a call whose reply was lost. Throws, saying why, if it cannot. */
  recheck(record: RecordedCall): Promise<void> {
    this.requireHosting();
    const { journal, unresolved, config } = this;
    const context = this.verifierContext(record.call_id, this.userSession);
    return recheck(record, { journal, unresolved, config: () => config.current }, context);
  }

  /** Runs a verifier that is not saved yet against what is there now. */
  tryVerifier(verifier: Verifier, callId: string, values: TemplateValues): Promise<Checked> {
    this.requireHosting();
    return runVerifier(verifier, values, this.verifierContext(callId, this.userSession));
  }

  /** `leave-jobs` is for a reload or a handover: shell commands run on in the warden, for the next host. */
  close(mode: CloseMode): Promise<void> {
    this.closing.abort(mode);
    return this.closed;
  }

  private async start(socket: HostSocket): Promise<void> {
    await this.recover({ canAskAgain: socket.kind !== 'background' });
    await this.gateway.open();
    socket.onMissing = () => this.repairSocket();
    socket.serve((connection) => this.gateway.attach(connection));
  }

  /** Before each call: the files that it depends on may have been replaced a moment ago. */
  private refresh(): void {
    this.config.refresh();
    if (this.socket?.isMissing) this.repairSocket();
  }

  /** Agents can no longer find this host. It listens anew, and gives way if one of them has started another. */
  private repairSocket(): void {
    const { socket, handover } = this;
    if (!socket || this.isRepairing || this.closing.signal.aborted) return;
    this.isRepairing = true;
    const giveWay = () => handover.demand(socket, { request: 'handover', adoptsJobs: true });
    // If the socket cannot be made, nor can a rival's, so it serves on and tries again at the next call.
    const repaired = socket.listen().then(
      (hasWon) => (hasWon ? (this.isRepairing = false) : giveWay()),
      () => (this.isRepairing = false),
    );
    this.calls.pause(repaired);
  }

  private async shutDown(mode: CloseMode): Promise<void> {
    try {
      this.socket?.serve(undefined);
      this.gateway.hooks.close();
      // Calls end first, so that their agents are answered before the connections go.
      await this.closeCalls(mode);
      await nextTurn();
      await this.gateway.close();
      await this.closeServices(mode);
    } finally {
      // Last, so that the next host recovers only what this one has finished writing.
      this.socket?.release();
      this.handover.close();
    }
  }
}
