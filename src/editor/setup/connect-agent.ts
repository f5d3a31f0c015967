import * as vscode from 'vscode';
import { type AgentProfile, type AgentProfiles, newProfile } from '../../agents/profiles';
import { isInstalled } from '../../agents/first-run/installed';
import { AGENT_IDS, agentNamed, AGENTS } from '../../agents/known';
import type { BuiltinGroup } from '../../config/schema/config';
import { applySetup, currentProfile, planChoices, planSetup, setupSnippet } from '../../agents/setup/plan';
import type { Host } from '../../host';
import { askText, choose, chooseMany } from '../choose';
import { confirmModal, inform } from '../notices';
import type { Previews } from '../previews';
import { chatProfile } from './chat';
import { confirmChanges } from './confirm-changes';
import { desktopAdvice } from '../../agents/setup/remote-machine';
import { askAboutShared } from './shared-files';
import { undoSetup } from '../../agents/setup/undo';
import type { WorkspacePaths } from '../../state/workspace-paths';

const GROUPS: { value: BuiltinGroup; label: string; description: string }[] = [
  {
    value: 'shell',
    label: 'Shell',
    description: 'Leave off for an agent that has its own: this one has no sandbox',
  },
  { value: 'jobs', label: 'Job tools', description: 'Needed to get the result of any slow call' },
  { value: 'files', label: 'File tools', description: 'Leave off for an agent that has its own' },
];

async function askChoices({ label, builtins }: Pick<AgentProfile, 'label' | 'builtins'>) {
  const options = GROUPS.map((group) => ({ ...group, picked: builtins[group.value] }));
  const groups = await chooseMany(
    { title: label, placeholder: 'Which built-in tools does it get?' },
    options,
  );
  if (!groups) return undefined;
  const asksItself = await choose({ title: label, placeholder: 'Who asks before a call runs?' }, [
    {
      value: false,
      icon: 'shield',
      label: 'Callkeeper asks',
      detail: `Here in the editor, by your rules and grants, in place of ${label}'s own prompts.`,
    },
    {
      value: true,
      icon: 'hubot',
      label: `${label} asks`,
      detail: 'Callkeeper runs what it sends. Deny rules and records still apply.',
    },
  ]);
  if (asksItself === undefined) return undefined;
  const switches = Object.fromEntries(GROUPS.map(({ value }) => [value, groups.includes(value)]));
  return { asksItself, builtins: switches };
}

async function connectAnother(paths: WorkspacePaths): Promise<void> {
  const prompt = 'A short name for the agent, in lower case';
  const name = await askText({ title: 'Connect an Agent', prompt }, newProfile);
  const choices =
    name && (await askChoices({ label: name, builtins: { shell: false, jobs: true, files: false } }));
  if (!name || !choices) return;
  await vscode.env.clipboard.writeText(setupSnippet(name, paths, choices));
  inform(
    `The config for ${name} is on the clipboard. It holds a token, so paste it into that agent's user-wide settings.`,
  );
}

export async function connectAgent(host: Host, previews: Previews): Promise<void> {
  const { paths } = host;
  const known = AGENT_IDS.map((id) => ({
    value: id,
    label: AGENTS[id].label,
    description: isInstalled(id) ? 'found on this machine' : undefined,
  }));
  const agent = await choose({ title: 'Connect an Agent', placeholder: 'Which agent?' }, [
    ...known,
    { value: 'another' as const, label: 'Another agent…' },
  ]);
  if (agent === 'another') return connectAnother(paths);
  const advice = agent && desktopAdvice(agent, paths, vscode.env.remoteName);
  if (advice) {
    if (await confirmModal(advice.problem, advice.remedy, 'Copy Settings'))
      await vscode.env.clipboard.writeText(advice.snippet);
    return;
  }
  const choices = agent && (await askChoices(currentProfile(agent, paths)));
  if (!agent || !choices) return;

  await host.secrets.load();
  const editShared = await askAboutShared('Connect an Agent', planSetup(agent, host, choices).sharedFiles);
  if (!editShared) return;
  const plan = planSetup(agent, host, { ...choices, editShared });
  const { label } = AGENTS[agent];
  if (!(await confirmChanges(previews, 'Connect an Agent', `Connect ${label}`, plan))) return;
  applySetup(plan, paths);
  const activation = plan.changesHooks ? AGENTS[agent].setup.hooks?.activation : undefined;
  inform(`${label} is connected. If it is running, restart it. ${activation ?? ''}`.trim());
}

function chooseProfile(title: string, profiles: AgentProfiles): Promise<AgentProfile | undefined> {
  const options = profiles.list().map((profile) => ({
    value: profile,
    label: profile.label,
    description: profile.asksItself ? 'asks for itself' : 'Callkeeper asks',
  }));
  return choose({ title, placeholder: 'Which agent?', empty: 'No agent is connected.' }, options);
}

export async function disconnectAgent({ paths, profiles }: Host, previews: Previews): Promise<void> {
  const title = 'Disconnect an Agent';
  const profile = await chooseProfile(title, profiles);
  if (!profile) return;
  const changes = undoSetup(profile.id, paths, { dryRun: true });
  if (!(await confirmChanges(previews, title, `Disconnect ${profile.label}`, { changes }))) return;
  undoSetup(profile.id, paths);
  inform(`The setup of ${profile.label} is undone, and its token is revoked.`);
}

export async function configureAgent({ paths, profiles }: Host, previews: Previews): Promise<void> {
  const title = "An Agent's Tools and Who Asks";
  chatProfile(profiles);
  const profile = await chooseProfile(title, profiles);
  const choices = profile && (await askChoices(profile));
  if (!profile || !choices) return;
  // Setup may have told the agent not to ask. Left so while Callkeeper stops asking, nobody would.
  const agent = agentNamed(profile.id);
  const plan = agent && planChoices(agent, paths, choices);
  if (plan && plan.changes.length > 0) {
    if (!(await confirmChanges(previews, title, `Change ${profile.label}`, plan))) return;
    applySetup(plan, paths);
  } else profiles.update(profile.id, choices);
  inform(['Saved.', ...(plan?.notes ?? []), `Restart ${profile.label} if nothing changes.`].join(' '));
}
