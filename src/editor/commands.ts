import * as vscode from 'vscode';
import type { Host } from '../host';
import type { History } from '../records/history';
import { showGrants } from './approvals/grants';
import type { Questions } from './approvals/questions';
import { idOf, type Subject } from './choose';
import type { ConfigAcceptance } from './config/acceptance';
import { openConfig } from './config/open-config';
import { deleteSecret, setSecret } from './config/secrets';
import { onHelper, reportStart, signIn } from './helpers/helper-commands';
import type { HelperOutputs } from './helpers/helper-outputs';
import { anyJob, cancelJob, showJobs } from './jobs/job-commands';
import type { JobOutput } from './jobs/job-output';
import { reportingFailure } from './notices';
import type { Previews } from './previews';
import { openWalkthrough, tryApproval, tryJob } from './setup/first-steps';

interface Parts {
  context: vscode.ExtensionContext;
  host: Host;
  history: History;
  questions: Questions;
  acceptance: ConfigAcceptance;
  outputs: HelperOutputs;
  jobOutput: JobOutput;
  previews: Previews;
}

// Seldom used, and too heavy to load at activation.
const importing = () => import('./setup/import-helpers');
const connecting = () => import('./setup/connect-agent');
const suggesting = () => import('./approvals/suggest-rules');
const journal = () => import('./records/journal-commands');
const keys = () => import('./records/key-commands');

/** Each is `callkeeper.<name>`. The sidebar has its own, and `restartHost` must outlive a host. */
function commandsOf(parts: Parts): Record<string, (subject: Subject) => unknown> {
  const { context, host, history, questions, acceptance, outputs, jobOutput, previews } = parts;
  const { helpers, config, secrets } = host;
  const { jobs } = host.calls;
  return {
    review: (subject) => questions.review(idOf(subject)),
    allow: (subject) => questions.answer(idOf(subject), 'once'),
    deny: (subject) => questions.answer(idOf(subject), 'deny'),
    showGrants: () => showGrants(host.approvals.grants),
    suggestRules: async () => (await suggesting()).showSuggestedRules(host, history, previews),

    showJobs: (subject) => showJobs(jobs, subject),
    showJobOutput: async (subject) => jobOutput.show(await anyJob(jobs, 'Show Job Output', subject)),
    cancelJob: (subject) => cancelJob(jobs, subject),

    startHelper: onHelper(helpers, 'Start Helper', (name) => helpers.start(name).then(reportStart)),
    stopHelper: onHelper(helpers, 'Stop Helper', (name) => helpers.stop(name)),
    restartHelper: onHelper(helpers, 'Restart Helper', (name) => helpers.restart(name).then(reportStart)),
    debugHelper: onHelper(helpers, 'Debug Helper', (name) => {
      helpers.debug(name);
      outputs.of(name).show();
    }),
    showHelperOutput: onHelper(helpers, 'Show Helper Output', (name) => {
      helpers.showTail(name);
      outputs.of(name).show();
    }),
    signIn: onHelper(helpers, 'Sign In to Helper', (name) => signIn(helpers, name)),

    openConfig: () => openConfig(config, 'workspace'),
    openUserConfig: () => openConfig(config, 'user'),
    reviewConfig: () => acceptance.review(),
    setSecret: (subject) => setSecret(secrets, idOf(subject)),
    deleteSecret: () => deleteSecret(secrets),

    importHelpers: async () => (await importing()).importHelpers(host, previews, context),
    connectAgent: async () => (await connecting()).connectAgent(host, previews),
    disconnectAgent: async () => (await connecting()).disconnectAgent(host, previews),
    configureAgent: async () => (await connecting()).configureAgent(host, previews),

    verifyJournal: async () => (await journal()).showVerification(host),
    exportRecords: async () => (await journal()).exportHistory(host, history),
    moveReadingKey: async () => (await keys()).moveReadingKey(history),
    unlockHistory: async () => (await keys()).unlockHistory(history),

    openWalkthrough: () => openWalkthrough(context),
    tryApproval: () => tryApproval(host),
    tryJob: () => tryJob(host),
  };
}

export function registerCommands(parts: Parts): vscode.Disposable {
  return vscode.Disposable.from(
    ...Object.entries(commandsOf(parts)).map(([name, run]) =>
      vscode.commands.registerCommand(`callkeeper.${name}`, (subject: Subject) =>
        reportingFailure(() => run(subject)),
      ),
    ),
  );
}
