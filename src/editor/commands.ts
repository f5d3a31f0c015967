import * as vscode from 'vscode';
import type { Host } from '../host';
import type { History } from '../records/history';
import { showGrants } from './approvals/grants';
import { showSuggestedRules } from './approvals/suggest-rules';
import type { Questions } from './approvals/questions';
import { idOf, type Subject } from './choose';
import { ConfigAcceptance } from './config/acceptance';
import { showConfigFile } from './config/open-config';
import { deleteSecret, setSecret } from './config/secrets';
import { addHelper, type Draft } from './helpers/add-helper';
import { editHelper, removeHelper, showHelperSecrets } from './helpers/helper-config';
import { onHelper, reportStart, signInWithProgress } from './helpers/helper-commands';
import type { HelperOutputs } from './helpers/helper-outputs';
import { anyJob, cancelJob, showJobs } from './jobs/job-commands';
import { JobOutput } from './jobs/job-output';
import { reportingFailure, commandAction } from './notices';
import { Previews } from './previews';
import { showVerification } from './records/journal-commands';
import { moveReadingKey, unlockFromBackup } from './records/key-commands';
import { configureAgent, connectAgent, disconnectAgent } from './setup/connect-agent';
import { openManual, openWalkthrough, tryApproval, tryJob } from './setup/first-steps';
import { setUp } from './setup/first-run';
import { importHelpers } from './setup/import-helpers';
import { installCommand } from './setup/install-command';

/** The helpers and jobs are the host's, so a window on standby has none to act on. */
const HOST_ONLY =
  /^(start|stop|restart|debug)Helper$|^show(Jobs|JobOutput|HelperOutput)$|^(cancelJob|reviewMissed|allow|deny)$/;

/** The sidebar has commands of its own, and those in hosting/ outlive a host. */
export function openCommands(
  context: vscode.ExtensionContext,
  host: Host,
  history: History,
  questions: Questions,
  outputs: HelperOutputs,
): vscode.Disposable {
  const { helpers, config, secrets } = host;
  const acceptance = new ConfigAcceptance(config);
  const jobOutput = new JobOutput(host, context.workspaceState);
  const previews = new Previews('callkeeper-setup');
  const draft: Draft = {};
  const commands = registerCommands<Subject>(host, {
    review: (subject) =>
      host.socket ? questions.review(idOf(subject)) : commandAction('callkeeper.takeOver')(),
    reviewMissed: () => questions.reviewMissed(),
    allow: (subject) => questions.answer(idOf(subject), 'once'),
    deny: (subject) => questions.answer(idOf(subject), 'deny'),
    showGrants: () => showGrants(host.approvals.grants),
    suggestRules: () => showSuggestedRules(host, history, previews),

    showJobs: (subject) => showJobs(host, subject),
    showJobOutput: async (subject) => jobOutput.show(await anyJob(host, 'Show Job Output', subject)),
    cancelJob: (subject) => cancelJob(host, subject),

    addHelper: () => addHelper(host, draft),
    editHelper: onHelper(helpers, 'Edit Helper', (name) => editHelper(host, name)),
    removeHelper: onHelper(helpers, 'Remove Helper', (name) => removeHelper(host, name)),
    showHelperSecrets: onHelper(helpers, "A Helper's Secrets", (name) => showHelperSecrets(host, name)),
    startHelper: onHelper(helpers, 'Start Helper', (name) => helpers.start(name).then(reportStart)),
    stopHelper: onHelper(helpers, 'Stop Helper', (name) => helpers.stop(name)),
    restartHelper: onHelper(helpers, 'Restart Helper', (name) => helpers.restart(name).then(reportStart)),
    debugHelper: onHelper(helpers, 'Debug Helper', (name) => {
      helpers.debug(name);
      outputs.show(name);
    }),
    showHelperOutput: onHelper(helpers, 'Show Helper Output', (name) => {
      helpers.showTail(name);
      outputs.show(name);
    }),
    signIn: onHelper(helpers, 'Sign In to Helper', (name) => signInWithProgress(helpers, name)),

    openConfig: () => showConfigFile(config, 'workspace'),
    openUserConfig: () => showConfigFile(config, 'user'),
    reviewConfig: () => acceptance.review(),
    setSecret: (subject) => setSecret(secrets, idOf(subject)),
    deleteSecret: () => deleteSecret(secrets),

    setUp: () => setUp(host, previews, context),
    importHelpers: () => importHelpers(host, previews, context),
    connectAgent: () => connectAgent(host, previews),
    disconnectAgent: () => disconnectAgent(host, previews),
    configureAgent: () => configureAgent(host, previews),

    verifyJournal: () => showVerification(host),
    moveReadingKey: () => moveReadingKey(history),
    unlockHistory: () => unlockFromBackup(history),

    openWalkthrough: () => openWalkthrough(context),
    openManual: () => openManual(context),
    installCommand: () => installCommand(host.paths.home),
    tryApproval: () => tryApproval(host),
    tryJob: () => tryJob(host),
  });
  return vscode.Disposable.from(commands, acceptance, jobOutput, previews);
}

/** Registers each as `callkeeper.<name>`. */
export function registerCommands<Given>(
  host: Host,
  commands: Record<string, (...given: Given[]) => unknown>,
): vscode.Disposable {
  return vscode.Disposable.from(
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`callkeeper.${name}`, (...given: Given[]) =>
        reportingFailure(() => {
          if (HOST_ONLY.test(name)) host.requireHosting();
          return run(...given);
        }),
      ),
    ),
  );
}
