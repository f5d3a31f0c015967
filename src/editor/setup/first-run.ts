import * as vscode from 'vscode';
import { installedAgents } from '../../agents/first-run/installed';
import {
  applyFirstRun,
  isConnected,
  isSamePlan,
  missingSecrets,
  planFirstRun,
  type FirstRunChoices,
  type FirstRunPlan,
} from '../../agents/first-run/plan';
import { AGENTS, type AgentId } from '../../agents/known';
import { secretsNamedIn } from '../../config/variables';
import type { Host } from '../../host';
import { counted } from '../../text/counted';
import { chooseMany } from '../choose';
import { enterSecret } from '../config/secrets';
import { commandAction, inform, notify, warn } from '../notices';
import type { Previews } from '../previews';
import { chooseAboutChanges } from './confirm-changes';
import { openTrialApproval } from './first-steps';
import { editorServersFile } from './import-helpers';
import { labelsOf, overviewOf } from './overview';
import { askAboutShared } from './shared-files';

const title = 'Set Up Callkeeper';
const ADD_HELPER = { 'Add Helper': commandAction('callkeeper.addHelper') };

/** Finds the agents and their servers, shows one diff, and ends with an approval to try. */
export async function setUp(host: Host, previews: Previews, context: vscode.ExtensionContext): Promise<void> {
  host.requireHosting();
  await host.secrets.load();
  const choices: FirstRunChoices = { editShared: [], editorFile: editorServersFile(context) };
  const found = planFirstRun(host, choices);
  if (found.setups.length === 0) return sayNothingToDo(host, found);
  const plan = await agreeOnPlan(host, previews, choices);
  if (!plan) return;

  const failures = await applyFirstRun(plan, host);
  // The walkthrough ticks its first step by this.
  void vscode.commands.executeCommand('setContext', 'callkeeper.isSetUp', true);
  await vscode.commands.executeCommand('workbench.view.extension.callkeeper');
  report(plan, failures);
  for (const name of missingSecrets(plan, host)) {
    const value = await enterSecret(name);
    if (value) await host.secrets.set(name, value, 'file');
  }
  startHelpers(host, plan);
  if (host.catalog.find('shell')) await openTrialApproval(host);
}

function sayNothingToDo(host: Host, { problems, notes }: FirstRunPlan): void {
  if (problems.length > 0) return warn(`Nothing was set up. ${problems.join(' ')}`, ADD_HELPER);
  const others = installedAgents().filter((agent) => agent !== 'vscode' && isConnected(agent, host));
  const agents =
    others.length > 0
      ? 'Every agent on this machine is connected'
      : "No agent was found but VS Code's chat, which already has Callkeeper";
  inform([`There is nothing to import. ${agents}.`, ...notes].join(' '), {
    ...ADD_HELPER,
    'Connect an Agent': commandAction('callkeeper.connectAgent'),
    'Try an Approval': commandAction('callkeeper.tryApproval'),
  });
}

/** Resolves with a plan that does what the user was shown and agreed to, made from the files as they are now. */
async function agreeOnPlan(
  host: Host,
  previews: Previews,
  choices: FirstRunChoices,
): Promise<FirstRunPlan | undefined> {
  const asked = new Set<string>();
  for (let hasChanged = false; ;) {
    const shared = planFirstRun(host, choices).sharedFiles.filter(({ file }) => !asked.has(file));
    const agreed = await askAboutShared(title, shared);
    if (!agreed) return undefined;
    for (const { file } of shared) asked.add(file);
    choices.editShared?.push(...agreed);

    const shown = planFirstRun(host, choices);
    if (shown.setups.length === 0) return void warn(['Nothing was set up.', ...shown.problems].join(' '));
    const answer = await showPlan(host, previews, shown, hasChanged);
    if (!answer) return undefined;
    hasChanged = answer === 'apply';
    if (answer === 'choose') Object.assign(choices, await askChoices(shown, choices));
    else {
      host.config.refresh();
      const fresh = planFirstRun(host, choices);
      if (isSamePlan(shown, fresh)) return fresh;
    }
  }
}

function showPlan(host: Host, previews: Previews, plan: FirstRunPlan, hasChanged: boolean) {
  const { helpers, setups, changes } = plan;
  const notes = [
    ...(hasChanged
      ? ['A file changed while you were reading, so nothing was done. This is the new diff.', '']
      : []),
    ...overviewOf(plan, host.paths.folders, host.secrets.chosenStore()),
  ];
  const takesOver = setups.some(({ profile }) => profile.asksItself === false);
  return chooseAboutChanges(previews, hasChanged ? `${title} (a file changed)` : title, { changes, notes }, [
    {
      value: 'apply' as const,
      icon: 'check',
      label: `Connect ${labelsOf(setups)}${helpers.length > 0 ? `, with ${counted(helpers.length, 'server')}` : ''}`,
      detail: takesOver
        ? "Callkeeper then asks before a call, in place of the agents' own prompts."
        : undefined,
    },
    { value: 'choose' as const, icon: 'checklist', label: 'Choose what to include…' },
  ]);
}

async function askChoices({ setups }: FirstRunPlan, { keepPrompts }: FirstRunChoices) {
  const picked = await chooseMany<AgentId | 'asks'>(
    { title, placeholder: 'An agent brings its servers along' },
    [
      ...installedAgents().map((agent) => ({
        value: agent,
        label: AGENTS[agent].label,
        picked: setups.some((setup) => setup.agent === agent),
      })),
      { value: 'asks', label: "Callkeeper asks in place of the agents' own prompts", picked: !keepPrompts },
    ],
  );
  return (
    picked && { agents: picked.filter((each) => each !== 'asks'), keepPrompts: !picked.includes('asks') }
  );
}

function report({ setups, helpers }: FirstRunPlan, failures: Map<AgentId, string>): void {
  for (const [agent, cause] of failures) {
    notify({
      level: 'error',
      text: `${AGENTS[agent].label} is not fully connected. ${cause}`,
      buttons: { 'Connect an Agent': commandAction('callkeeper.connectAgent') },
    });
  }
  const done = setups.filter(({ agent }) => !failures.has(agent));
  if (done.length === 0) return;
  const sentences = [
    `${labelsOf(done)} ${done.length > 1 ? 'are' : 'is'} connected. Restart any that is running, and its calls appear in the sidebar.`,
    ...done.map(({ agent, changesHooks }) => changesHooks && AGENTS[agent].setup.hooks?.activation),
    helpers.length === 0 && 'There was no MCP server to import.',
  ];
  // A notification with a button is shown whole.
  const showCalls = { 'Show Calls': commandAction('callkeeper.calls.focus') };
  inform(sentences.filter(Boolean).join(' '), helpers.length === 0 ? ADD_HELPER : showCalls);
}

/** Their rows then show their tools, or why they cannot run, before an agent finds out. */
function startHelpers({ helpers, secrets }: Host, plan: FirstRunPlan): void {
  const stopped = helpers.status().filter(({ state }) => state.kind === 'stopped');
  for (const { name, helper } of plan.helpers) {
    const hasSecrets = secretsNamedIn(helper).every((secret) => secrets.storeOf(secret));
    if (hasSecrets && stopped.some((each) => each.name === name)) void helpers.start(name);
  }
}
