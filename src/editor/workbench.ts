import * as vscode from 'vscode';
import type { Question } from '../approvals/question';
import { installLauncher } from '../agents/launcher';
import type { HostSocket } from '../gateway/socket/host-socket';
import type { Runtime } from '../processes/runtime';
import type { WorkspacePaths } from '../state/workspace-paths';
import { Host, type HostOptions } from '../host';
import { History } from '../records/history';
import { Questions } from './approvals/questions';
import { reportUserEdits } from './changes/user-edits';
import { openCommands } from './commands';
import { showConfigProblems } from './config/problems';
import { secretPorts } from './config/secrets';
import { elicit, openUrl } from './helpers/elicitation';
import { HelperOutputs } from './helpers/helper-outputs';
import { announceSignIns } from './helpers/sign-in-notices';
import { announceJobs } from './jobs/job-notices';
import { showJobStatus } from './jobs/job-status';
import { reportingFailure } from './notices';
import { isUnsaved, judge, ripgrep } from './ports';
import { proxySettings, shareProxySettings } from './proxy-settings';
import { announceFalseSuccess } from './records/false-success';
import { keepIndexed } from './records/indexing';
import { announceTestsLeft } from './records/test-notices';
import { addCommandToTerminals } from './setup/install-command';
import { openSidebar } from './sidebar/sidebar';

/**
 * Opens a host, and everything in the window that shows it. With no `socket`, the window is on standby: it
 * shows the config and the history, and runs nothing.
 */
export async function openWorkbench(
  context: vscode.ExtensionContext,
  paths: WorkspacePaths,
  runtime: Runtime,
  socket: HostSocket | undefined,
) {
  const asked = new vscode.EventEmitter<Question>();
  const outputs = new HelperOutputs();
  const options: HostOptions = {
    paths,
    runtime,
    asker: { reachable: () => true, show: (question) => asked.fire(question) },
    prompts: { elicit, openUrl },
    output: (helper) => outputs.of(helper),
    secrets: secretPorts(context.secrets),
    ripgrep: () => ripgrep(runtime.dist),
    isUnsaved,
    proxySettings,
    judge,
  };
  const host = await (socket ? Host.open(options, socket) : Host.standBy(options));

  const history = new History({ paths, secrets: host.secrets, journal: host.journal });
  const questions = new Questions(host);
  const parts = vscode.Disposable.from(
    questions,
    asked.event((question) => questions.announce(question)),
    openCommands(context, host, history, questions, outputs),
    openSidebar(context, host, history),
    showConfigProblems(host.config),
    showJobStatus(host.calls.jobs),
    announceJobs(host.calls.jobs),
    announceSignIns(host.helpers),
    announceFalseSuccess(host.journal, history),
    announceTestsLeft(host.journal, history),
    keepIndexed(history),
    reportUserEdits(host.changes, paths.home),
    shareProxySettings(paths.home),
  );
  // Those that an earlier host left were asked again before anything here listened.
  for (const question of host.approvals.waiting()) questions.announce(question);
  addCommandToTerminals(context, paths.home);
  void reportingFailure(() => installLauncher({ home: paths.home, ...runtime }));

  return {
    host,
    async close() {
      parts.dispose();
      await host.close('leave-jobs');
      history.close();
      outputs.dispose();
    },
  };
}
