import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import type { Question } from '../approvals/question';
import { installLauncher } from '../agents/launcher';
import { workspacePaths } from '../state/workspace-paths';
import { Host } from '../host';
import { History } from '../records/history';
import { Questions } from './approvals/questions';
import { registerCommands } from './commands';
import { ConfigAcceptance } from './config/acceptance';
import { showConfigProblems } from './config/problems';
import { secretPorts } from './config/secrets';
import { elicit, openUrl } from './helpers/elicitation';
import { HelperOutputs } from './helpers/helper-outputs';
import { announceSignIns } from './helpers/sign-in-notices';
import { announceJobs } from './jobs/job-notices';
import { JobOutput } from './jobs/job-output';
import { showJobStatus } from './jobs/job-status';
import { judge } from './judge';
import { reportingFailure } from './notices';
import { isUnsaved, ripgrep } from './ports';
import { Previews } from './previews';
import { announceFalseSuccess } from './records/false-success';
import { keepIndexed } from './records/indexing';
import { provideToChat } from './setup/chat';
import { openSidebar } from './sidebar/sidebar';

/** A host, and everything in the window that shows it. */
export interface Workbench {
  readonly host: Host;
  close(): Promise<void>;
}

/** A multi-root workspace may list folders that are virtual, or no longer there. */
function localFolders(): string[] {
  return (vscode.workspace.workspaceFolders ?? [])
    .filter(({ uri }) => uri.scheme === 'file' && existsSync(uri.fsPath))
    .map(({ uri }) => uri.fsPath);
}

export async function openWorkbench(context: vscode.ExtensionContext): Promise<Workbench> {
  const paths = workspacePaths(localFolders());
  const runtime = { node: process.execPath, dist: context.asAbsolutePath('dist') };
  const asked = new vscode.EventEmitter<Question>();
  const outputs = new HelperOutputs();
  const host = await Host.open({
    paths,
    runtime,
    asker: { reachable: () => true, show: (question) => asked.fire(question) },
    prompts: { elicit, openUrl },
    output: (helper) => outputs.of(helper),
    secrets: secretPorts(context.secrets),
    ripgrep,
    isUnsaved,
    judge,
  });

  const history = new History({ paths, secrets: host.secrets, journal: host.journal });
  const questions = new Questions(host.approvals, host.profiles, paths.folders);
  const acceptance = new ConfigAcceptance(host.config);
  const jobOutput = new JobOutput(host);
  const previews = new Previews('callkeeper-setup');
  const parts = vscode.Disposable.from(
    questions,
    acceptance,
    jobOutput,
    previews,
    asked.event((question) => questions.announce(question)),
    registerCommands({ context, host, history, questions, acceptance, outputs, jobOutput, previews }),
    openSidebar({ context, host, history }),
    provideToChat(paths, runtime, host.profiles),
    showConfigProblems(host.config),
    showJobStatus(host.calls.jobs),
    announceJobs(host.calls.jobs),
    announceSignIns(host.helpers),
    announceFalseSuccess(host.journal, history),
    keepIndexed(history),
  );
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
