import { AgentProfiles } from '../agents/profiles';
import { SessionLimits } from '../agents/rules/session-limits';
import { Approvals } from '../approvals/approvals';
import type { Asker } from '../approvals/question';
import { labelOf } from '../calls/admission';
import { Calls, type CallRequest, type CloseMode } from '../calls/calls';
import { foregroundSeconds } from '../calls/foreground';
import { Jobs } from '../calls/jobs/jobs';
import { NativeCalls } from '../calls/native/native-calls';
import { UndeliveredResults } from '../calls/reconciliation/undelivered-results';
import { UnresolvedEffects } from '../calls/reconciliation/unresolved-effects';
import { verifierContexts, type VerifierContexts } from '../calls/verifier-context';
import { Changes } from '../changes/changes';
import { EditorWindows } from '../changes/editor-windows';
import { ChangeStore } from '../changes/store/change-store';
import type { LiveConfig } from '../config/live-config';
import type { Session } from '../contracts/session';
import type { Tool } from '../contracts/tool';
import { orNothing } from '../errors/caught';
import { Catalog } from '../gateway/catalog';
import type { Judge } from '../health/verifiers';
import { Helpers } from '../helpers/helpers';
import type { OutputSink } from '../helpers/lifecycle/channel';
import type { UserPrompts } from '../helpers/user-prompts';
import { savedProxySettings, type EditorProxySettings } from '../network/editor-settings';
import { Network } from '../network/network';
import { JobLogs } from '../processes/job-logs';
import { Processes } from '../processes/processes';
import type { Runtime } from '../processes/runtime';
import { Journal } from '../records/journal';
import { RetentionSchedule } from '../retention/schedule';
import { SecretSweeper } from '../retention/secret-sweeper';
import type { Redactor } from '../secrets/redaction';
import type { Secrets } from '../secrets/secrets';
import type { WorkspacePaths } from '../state/workspace-paths';
import { Boundaries } from '../tools/files/boundaries';
import { FileTools } from '../tools/files/tools';
import { jobTools } from '../tools/job-tools';
import { shellTool } from '../tools/shell/tool';
import { Workdirs } from '../tools/workdirs';
import { hostRedactor } from './secrets';
import { Telemetry } from './telemetry';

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
  /** False for a background host, whose variables are those of whichever agent started it. */
  lendsEnvironment?: boolean;
  /** A window's own. Other hosts use what a window last saved. */
  proxySettings?: () => EditorProxySettings;
}

/** Everything that carries out calls, assembled and taken down in order. It knows no socket and no agent. */
export abstract class Engine {
  readonly paths: WorkspacePaths;
  readonly redactor: Redactor;
  readonly journal: Journal;
  readonly processes: Processes;
  readonly logs: JobLogs;
  readonly helpers: Helpers;
  readonly files: FileTools;
  readonly changes: Changes;
  readonly approvals: Approvals;
  readonly unresolved: UnresolvedEffects;
  readonly calls: Calls;
  readonly catalog: Catalog;
  readonly profiles: AgentProfiles;
  readonly retention: RetentionSchedule;
  protected readonly undelivered: UndeliveredResults;
  protected readonly verifierContext: VerifierContexts;
  /** Aborts with the `CloseMode`. */
  protected readonly closing = new AbortController();
  protected readonly nativeCalls: NativeCalls;
  protected readonly workdirs: Workdirs;
  protected readonly boundaries: Boundaries;
  private readonly builtins: readonly Tool[];
  private readonly sweeper: SecretSweeper;
  private readonly telemetry: Telemetry;
  private readonly network: Network;

  protected constructor(
    {
      paths,
      runtime,
      asker,
      prompts,
      output,
      ripgrep,
      judge,
      lendsEnvironment = true,
      isUnsaved: isUnsavedHere,
      proxySettings = () => savedProxySettings(paths.home),
    }: HostOptions,
    readonly config: LiveConfig,
    readonly secrets: Secrets,
    isConnected: (sessionId: string) => boolean,
  ) {
    const current = () => config.current;
    const journal = (this.journal = new Journal({ paths, config: current }));
    const processes = (this.processes = new Processes({
      paths,
      runtime,
      config: current,
      secrets,
      lendsEnvironment,
      labelOf: (command) => labelOf(command, redactor),
    }));
    const redactor: Redactor = (this.redactor = hostRedactor({ paths, config, secrets, processes }));
    const logs = (this.logs = new JobLogs({ paths, config: current, secrets }));
    const workdirs = (this.workdirs = new Workdirs(paths));
    const jobs = new Jobs({ paths, config: current, logs, redactor });

    const { fetch } = (this.network = new Network(() => processes.environment(), proxySettings));

    this.paths = paths;
    this.profiles = new AgentProfiles(paths);
    this.retention = new RetentionSchedule(paths, config, async () => {
      await logs.prune();
      jobs.prune();
    });
    this.sweeper = new SecretSweeper(paths, secrets.masked, (secret) => journal.operationKey(secret));
    this.telemetry = new Telemetry(journal, secrets, fetch);
    this.helpers = new Helpers({
      paths,
      config: current,
      folderOf: (helper) => config.folderOf(helper),
      unaccepted: () => config.unacceptedHelpers(),
      processes,
      secrets,
      redactor,
      journal,
      prompts,
      output,
      fetch,
    });
    const configFiles = () => config.files;
    const agentLimits = new SessionLimits(paths);
    this.boundaries = new Boundaries({ paths, config: current, configFiles, agentLimits });
    const store = new ChangeStore(paths, current);
    const windows = new EditorWindows(paths.home);
    const isUnsaved = (path: string) => isUnsavedHere?.(path) === true || windows.isUnsaved(path);
    this.files = new FileTools({
      store,
      paths,
      config: current,
      boundaries: this.boundaries,
      processes,
      workdirs,
      ripgrep,
      isUnsaved,
    });
    this.changes = new Changes({ paths, store, isUnsaved, remote: this.files.edits.remote });
    this.changes.follow(processes.kept);
    const waitSeconds = ({ name }: { name: string }) =>
      Math.min(current().jobs.waitSeconds, foregroundSeconds(current(), this.catalog.find(name)?.helper));
    this.builtins = [
      shellTool({ config: current, logs, redactor, processes, workdirs, paths }),
      ...jobTools({ config: current, logs, jobs, kept: processes.kept, waitSeconds }),
      ...this.files.tools,
    ];
    this.catalog = new Catalog({ config: current, builtins: this.builtins, helpers: this.helpers });
    this.approvals = new Approvals({
      paths,
      config: current,
      configFiles,
      agentLimits,
      unreadRules: () => config.unreadRules(),
      asker,
      isConnected,
      labelOf: (text) => labelOf(text, redactor),
      isOffered: ({ tool, session }) =>
        tool.native ??
        (!session.revoked &&
          this.catalog.find(tool.name) === tool &&
          (tool.group === 'helper' || session.offers(tool.group))),
    });
    this.unresolved = new UnresolvedEffects(paths, journal);
    this.undelivered = new UndeliveredResults(paths, current, isConnected);
    this.verifierContext = verifierContexts({
      config: current,
      folders: paths.folders,
      processes,
      redactor,
      judge,
      fetch,
      closing: this.closing.signal,
      call: (request) => this.calls.call({ ...request, ...this.findTool(request.name) }),
    });
    this.calls = new Calls({
      config: current,
      journal,
      redactor,
      logs,
      jobs,
      approvals: this.approvals,
      changes: this.changes,
      unresolved: this.unresolved,
      undelivered: this.undelivered,
      verifierContext: this.verifierContext,
      workdirs,
      findTool: (name) => this.findTool(name),
    });

    this.nativeCalls = new NativeCalls(paths, {
      config: current,
      journal,
      redactor,
      approvals: this.approvals,
      calls: this.calls,
      boundaries: this.boundaries,
      workspaceFolders: paths.folders,
    });

    this.approvals.missed.on('answered', ({ id, answer }) => {
      const note = answer?.choice === 'once' ? 'allowed its retry, once' : 'denied it';
      journal.appendEvidence(id, {}, `Afterwards, the user ${note}.`);
    });
    this.helpers.on('list', () => this.approvals.review());
    config.on('change', () => {
      this.helpers.reconfigure();
      this.approvals.review();
      void this.telemetry.follow(config.current);
    });
  }

  protected findTool(name: string): Pick<CallRequest, 'tool' | 'pendingTool'> {
    const tool = this.catalog.find(name);
    return { tool, pendingTool: tool ? undefined : this.helpers.pendingTool(name) };
  }

  /** Takes over what earlier hosts left: their open calls, their jobs and their unresolved writes. */
  protected async recover({ canAskAgain }: { canAskAgain: boolean }): Promise<void> {
    await Promise.all([
      this.calls.recover([...this.builtins, this.nativeCalls.adopter], canAskAgain),
      this.telemetry.follow(this.config.current),
    ]);
    // A damaged store is reported to the call that it blocks.
    orNothing(() => this.readBackLostEdits());
    this.retention.start();
    this.sweeper.start();
  }

  private readBackLostEdits(): void {
    let edits: Set<string> | undefined;
    this.unresolved.revisit((callId, tell) => {
      // To look for each call by itself would list the whole store each time.
      if ((edits ??= this.changes.store.editIds()).has(callId)) this.files.settle(callId, tell);
    });
  }

  protected endSession(session: Session): void {
    this.calls.endSession(session);
    this.approvals.endSession(session.id);
    this.helpers.endSession(session);
    this.files.endSession(session.id);
    this.changes.endSession(session.id);
  }

  protected async closeCalls(mode: CloseMode): Promise<void> {
    this.config.close();
    this.retention.close();
    this.sweeper.close();
    this.processes.beginClosing();
    await this.calls.close(mode);
    this.approvals.close();
  }

  protected async closeServices(mode: CloseMode): Promise<void> {
    await Promise.allSettled([this.helpers.close(), this.files.close(), this.changes.close()]);
    await Promise.allSettled([this.processes.close(mode), this.telemetry.close()]);
    await Promise.all([this.network.close(), this.journal.close()]);
  }
}
