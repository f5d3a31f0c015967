import { randomUUID } from 'node:crypto';
import { homedir } from 'node:os';
import { Approvals } from './approvals/approvals';
import type { Asker } from './approvals/question';
import { labelOf } from './calls/admission';
import { Calls, type Reply } from './calls/calls';
import { foregroundSeconds } from './calls/foreground';
import type { RecordedCall } from './calls/reconciliation/recheck';
import { AgentProfiles } from './agents/profiles';
import { LiveConfig } from './config/live-config';
import type { WorkspacePaths } from './state/workspace-paths';
import { Secrets } from './secrets/secrets';
import { Catalog } from './gateway/catalog';
import { Gateway } from './gateway/gateway';
import type { Judge } from './health/verifiers';
import type { OutputSink } from './helpers/lifecycle/channel';
import { Helpers } from './helpers/helpers';
import type { UserPrompts } from './helpers/user-prompts';
import { Telemetry } from './host-telemetry';
import { JobLogs } from './processes/job-logs';
import { Processes } from './processes/processes';
import type { Runtime } from './processes/runtime';
import { Journal } from './records/journal';
import { MASK, Redactor } from './secrets/redaction';
import { FileTools } from './tools/files/tools';
import { stopJob } from './tools/stop-job';
import { jobTools } from './tools/job-tools';
import { NO_AGENT, type Session } from './contracts/session';
import { shellTool } from './tools/shell/tool';
import type { Arguments } from './contracts/tool';
import { Workdirs } from './tools/workdirs';

/** What a host needs from outside. The editor and the command line each supply it. */
export interface HostOptions {
  paths: WorkspacePaths;
  runtime: Runtime;
  /** A config that the user named, and so has accepted. */
  trustedFile?: string;
  asker: Asker;
  prompts: UserPrompts;
  output: (helper: string) => OutputSink;
  secrets: Omit<ConstructorParameters<typeof Secrets>[0], 'paths'>;
  ripgrep: () => Promise<string>;
  isUnsaved?: (path: string) => boolean;
  judge?: Judge;
}

/** The engine for one workspace. It only assembles the parts, and takes them down in order. */
export class Host {
  readonly paths: WorkspacePaths;
  readonly redactor: Redactor;
  readonly processes: Processes;
  readonly logs: JobLogs;
  readonly helpers: Helpers;
  readonly files: FileTools;
  readonly approvals: Approvals;
  readonly calls: Calls;
  readonly catalog: Catalog;
  readonly profiles: AgentProfiles;
  readonly gateway: Gateway;
  private readonly telemetry: Telemetry;
  /** The user's own session, for the calls that they make by hand. */
  private readonly byHand: Session;
  private closed: Promise<void> | undefined;

  /** Resolves once the host has recovered from any crash. It listens only after `gateway.listen()`. */
  static async open(options: HostOptions): Promise<Host> {
    const { paths, trustedFile } = options;
    const secrets = new Secrets({ ...options.secrets, paths });
    const [config] = await Promise.all([LiveConfig.open({ paths, trustedFile }), secrets.load()]);
    const journal = new Journal({ paths, config: () => config.current });
    const host = new Host(options, config, secrets, journal);
    await Promise.all([host.calls.recover(), host.telemetry.follow(config.current)]).catch(
      async (error: unknown) => {
        await host.close('leave-jobs');
        throw error;
      },
    );
    try {
      host.calls.revisit((callId, tell) => host.files.settle(callId, tell));
    } catch {
      // A damaged store of doubts is reported to the call that it blocks.
    }
    // Old logs are only clutter, so neither the wait nor a failure concerns the caller.
    host.logs.prune().catch(() => undefined);
    return host;
  }

  private constructor(
    options: HostOptions,
    readonly config: LiveConfig,
    readonly secrets: Secrets,
    readonly journal: Journal,
  ) {
    const { paths, isUnsaved = () => false } = options;
    const redactor = new Redactor(() => secrets.known());
    const base = { ...options, config: () => config.current, secrets, journal, redactor };
    const processes = new Processes({ ...base, labelOf: (command) => labelOf(command, redactor) });
    const logs = new JobLogs({ ...base, masking: { known: () => secrets.known(), mask: MASK } });
    const workdirs = new Workdirs(paths);
    const parts = { ...base, processes, logs, workdirs };

    const helpers = new Helpers({ ...parts, folderOf: (helper) => config.folderOf(helper) });
    this.files = new FileTools({ ...parts, isUnsaved, configFiles: () => config.files });
    const approvals = new Approvals({
      ...parts,
      isOffered: ({ tool, session }) =>
        this.catalog.find(tool.name) === tool && (tool.group === 'helper' || session.offers(tool.group)),
    });
    const calls = new Calls({
      ...parts,
      approvals,
      findTool: (name) => this.catalog.find(name),
      expectTool: (name) => helpers.pendingTool(name),
    });
    const waitSeconds = ({ name }: { name: string }) =>
      Math.min(
        config.current.jobs.waitSeconds,
        foregroundSeconds(config.current, this.catalog.find(name)?.helper),
      );
    const builtins = [
      shellTool(parts),
      ...jobTools({ ...parts, jobs: calls.jobs, kept: processes.kept, waitSeconds }),
      ...this.files.tools,
    ];

    this.paths = paths;
    this.redactor = redactor;
    this.processes = processes;
    this.logs = logs;
    this.helpers = helpers;
    this.approvals = approvals;
    this.calls = calls;
    this.catalog = new Catalog({ ...parts, helpers, builtins });
    this.profiles = new AgentProfiles(paths);
    this.telemetry = new Telemetry(journal, secrets);
    this.gateway = new Gateway({
      ...parts,
      helpers,
      calls,
      catalog: this.catalog,
      profiles: this.profiles,
      refreshConfig: () => config.refresh(),
      status: () => this.status(),
      stop: (id) => stopJob(id, calls.jobs, processes.kept),
      onSessionEnd: (session) => {
        approvals.endSession(session.id);
        void helpers.endSession(session);
        this.files.endSession(session.id);
        workdirs.forget(session.id);
      },
    });
    this.byHand = {
      id: randomUUID(),
      agent: 'You',
      asksItself: false,
      folder: paths.folders[0] ?? homedir(),
      ended: new AbortController().signal,
      offers: () => true,
    };
    helpers.on('list', () => approvals.review());
    config.on('change', () => {
      void helpers.reconfigure();
      approvals.review();
      void this.gateway.reconfigure();
      void this.telemetry.follow(config.current);
    });
  }

  /** A call by the user. It goes through approval like any other. */
  runTool(name: string, args: Arguments): Promise<Reply> {
    this.config.refresh();
    const tool = this.catalog.find(name);
    const expected = tool ? undefined : this.helpers.pendingTool(name);
    return this.calls.call({ session: this.byHand, name, tool, expected, args, agent: NO_AGENT });
  }

  /** Runs the verifiers again for a call whose reply was lost. Throws, saying why, if it cannot. */
  recheck(record: RecordedCall): Promise<void> {
    return this.calls.recheck(record, this.byHand);
  }

  /** What `callkeeper status --json` prints. */
  status() {
    this.config.refresh();
    const { retainedBytes, peakBytes } = this.processes.stderr;
    return {
      pid: process.pid,
      folders: this.paths.folders,
      http: this.gateway.httpAddress ?? null,
      httpProblem: this.gateway.http.kind === 'failed' ? this.gateway.http.problem : null,
      helpers: this.helpers.status(),
      sessions: this.gateway
        .sessions()
        .map(({ id, agent, profile, folder }) => ({ id, agent, profile, folder })),
      jobs: this.calls.jobs.list().filter(({ status }) => status !== 'ended'),
      kept: this.processes.kept.list(),
      approvals: this.approvals.waiting().map(({ id, request, expiresAt }) => ({
        id,
        agent: request.session.agent,
        tool: request.tool.name,
        target: this.redactor.text(request.action.label),
        expiresAt,
      })),
      problems: this.config.problems,
      unaccepted: this.config.pending.map(({ file }) => file),
      stderr: { retainedBytes, peakBytes },
    };
  }

  /** `leave-jobs` is for a reload: shell commands run on in the warden, for the next host to take over. */
  close(mode: 'stop' | 'leave-jobs'): Promise<void> {
    return (this.closed ??= this.shutDown(mode));
  }

  private async shutDown(mode: 'stop' | 'leave-jobs'): Promise<void> {
    this.config.close();
    // Calls end first, so that their agents are answered before the connections go.
    await this.calls.close(mode);
    await new Promise(setImmediate);
    this.approvals.close();
    await Promise.allSettled([this.gateway.close(), this.helpers.close(), this.files.close()]);
    await Promise.allSettled([this.processes.close(mode), this.telemetry.close()]);
    await this.journal.close();
  }
}

export type HostStatus = ReturnType<Host['status']>;
