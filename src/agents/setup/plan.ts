import { chmodSync } from 'node:fs';
import { isInside } from '../../fs/paths';
import { realPathEvenIfMissing } from '../../fs/real-path';
import { AgentProfiles, newProfile, withChoices, type AgentProfile, type ProfileChoices } from '../profiles';
import { readAgentFile } from '../agent-file';
import { HookActivity } from '../hooks/activity';
import { agentNamed, AGENTS, profileIdOf, type AgentId } from '../known';
import type { PlanContext } from '../import/plan-context';
import { ruleVariablesIn } from '../rules/limits';
import { launcherPath } from '../launcher-path';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { writeText } from '../../config/text-file';
import { approvalSettingsOf } from './approval-settings';
import type { PlacedEdit } from './edit';
import { editFile, type EditedFile } from './file-edits';
import { howToSwitchOn } from './hook-status';
import { changesAnything, hasHooks, hookEdits } from './hooks';
import { planMoves } from './moved-servers';
import { desktopAdvice } from './remote-machine';
import type { SharedFile } from './shared-files';
import { rememberSteps } from './undo';
import { connectEdits, entryEdits, serverEntry, type ConnectTarget } from './server-entry';

/** What is left out keeps its value from an earlier setup. */
export interface SetupChoices extends Omit<ProfileChoices, 'label'> {
  /** The host's HTTP address, to use in place of the launcher. */
  httpUrl?: string;
  /** Every setup installs the hooks, unless this is false. It then removes them. */
  hooks?: boolean;
  /** The files of the workspace in which the user has agreed to switch off servers. */
  editShared?: string[];
}

export interface SetupPlan {
  profile: AgentProfile;
  changes: EditedFile[];
  notes: string[];
  /** The agent's hooks are new or changed, so it must show again that it runs them. */
  changesHooks?: boolean;
  /** What more it would change, if the user agreed. */
  sharedFiles?: SharedFile[];
}

/** An agent gets no second shell or editor unless the user asks for one. */
export function defaultChoices(agent: AgentId): ProfileChoices {
  const { label, setup } = AGENTS[agent];
  return { label, builtins: Object.fromEntries(setup.ownTools.map((group) => [group, false])) };
}

/** The agent's profile as it is, or as a first setup would make it. */
export function currentProfile(agent: AgentId, paths: WorkspacePaths): AgentProfile {
  const id = profileIdOf(agent);
  return new AgentProfiles(paths).get(id) ?? withChoices(newProfile(id), defaultChoices(agent));
}

/** Changes nothing. Throws, naming the line, if one of the agent's files is broken. */
export function planSetup(agent: AgentId, context: PlanContext, choices: SetupChoices = {}): SetupPlan {
  const { paths } = context;
  const profile = chosen(currentProfile(agent, paths), choices);
  const known = AGENTS[agent];
  const { label, setup } = known;
  const [folder] = paths.folders;
  const place = setup.server?.workspace;
  const workspace = place === 'pinned' ? folder : place?.variable;
  const connectTo = connectTarget(profile.token, paths.home, choices.httpUrl, workspace);
  const approval = approvalSettingsOf(known, profile.asksItself);
  const edits = connectEdits(known, connectTo, approval.entry);
  for (const { file } of edits) refuseInWorkspace(file, paths);
  edits.push(...(approval.edits ?? []));

  const moves = planMoves(agent, context, choices.editShared);
  const { notes, sharedFiles } = moves;
  const advice = desktopAdvice(agent, paths);
  if (advice) notes.unshift(`${advice.problem} ${advice.remedy}\n${advice.snippet}`);
  if (folder && (place === 'pinned' || choices.httpUrl)) {
    notes.push(
      `${label} will use the workspace ${folder} wherever it runs. Set it up from another to move it.`,
    );
  }
  const wantsHooks = hasHooks(agent) && choices.hooks !== false;
  const hooks = hookEdits(agent, paths.home, wantsHooks);
  const changesHooks = changesAnything(hooks);
  if (wantsHooks && changesHooks) {
    notes.push(`With the hooks, your rules and records also cover ${label}'s own commands and edits.`);
    if (profile.asksItself === false)
      notes.push(
        `Callkeeper's questions and grants also take the place of ${label}'s own prompts, where it lets them.`,
      );
    notes.push(...[howToSwitchOn(agent), setup.hooks?.activation].filter((note) => note !== undefined));
  }
  if (profile.builtins.shell && setup.ownTools.includes('shell')) {
    notes.push(
      `${label} has a shell of its own, and gets Callkeeper's too. That one has no sandbox, and ${label}'s hooks for its own do not run there.`,
    );
  }
  if (approval.note) notes.push(approval.note);
  const hookFiles = wantsHooks ? [...new Set(hooks.map(({ file }) => file))].sort() : undefined;
  const changes = changesOf([...edits, ...moves.edits, ...hooks]);
  const environment = ruleVariablesIn(agent, process.env);
  // An earlier setup has taken its servers out of the agent's file.
  const renamed = { ...profile.renamedServers, ...moves.renamedServers };
  const renamedServers = Object.keys(renamed).length > 0 ? renamed : undefined;
  return {
    profile: { ...profile, hookFiles, environment, renamedServers },
    notes,
    changes,
    changesHooks,
    sharedFiles,
  };
}

/** Plans new choices for an agent that is set up. Its own prompts must be switched to match, or nobody asks. */
export function planChoices(agent: AgentId, paths: WorkspacePaths, choices: SetupChoices): SetupPlan {
  const profile = chosen(currentProfile(agent, paths), choices);
  const { entry, edits = [], note } = approvalSettingsOf(AGENTS[agent], profile.asksItself);
  return {
    profile,
    notes: note ? [note] : [],
    changes: changesOf([...entryEdits(AGENTS[agent], entry), ...edits]),
  };
}

export function applySetup({ profile, changes, changesHooks }: SetupPlan, paths: WorkspacePaths): void {
  // An agent may have written to its file while the diff was being read.
  const fresh = changes.map(({ file, edits }) => editFile(file, readAgentFile(file), edits));
  rememberSteps(paths, profile.id, fresh);
  new AgentProfiles(paths).save(profile);
  if (changesHooks) new HookActivity(paths.home).forget(agentNamed(profile.id) ?? profile.id);
  for (const { file, after, removed } of fresh) {
    writeText(file, removed ? undefined : after, { ownerOnly: after.includes(profile.token) });
    if (after.startsWith('#!')) chmodSync(file, 0o755);
  }
}

/** For any other agent: stores a profile, and returns the JSON to paste into its user-wide settings. */
export function setupSnippet(name: string, paths: WorkspacePaths, choices: SetupChoices = {}): string {
  const profiles = new AgentProfiles(paths);
  const id = profileIdOf(name);
  const agent = agentNamed(name);
  const current = agent ? currentProfile(agent, paths) : (profiles.get(id) ?? newProfile(id));
  const profile = profiles.save(chosen(current, choices));
  const callkeeper = serverEntry(connectTarget(profile.token, paths.home, choices.httpUrl));
  return JSON.stringify({ mcpServers: { callkeeper } }, null, 2);
}

function chosen(profile: AgentProfile, { builtins, asksItself }: SetupChoices): AgentProfile {
  return withChoices(profile, { builtins, asksItself: asksItself ?? profile.asksItself });
}

function connectTarget(token: string, home: string, url?: string, workspace?: string): ConnectTarget {
  return url ? { token, url } : { token, workspace, launcher: launcherPath(home) };
}

function refuseInWorkspace(file: string, { folders }: WorkspacePaths): void {
  const folder = folders.find((candidate) => isInside(candidate, realPathEvenIfMissing(file)));
  if (!folder) return;
  throw new Error(
    `${file} lies in the workspace ${folder}, where no token may be written. Use a snippet instead.`,
  );
}

function changesOf(edits: PlacedEdit[]): EditedFile[] {
  return [...new Set(edits.map(({ file }) => file))]
    .map((file) => {
      const own = edits.flatMap(({ file: target, ...edit }) => (target === file ? [edit] : []));
      return editFile(file, readAgentFile(file), own);
    })
    .filter(({ before, after }) => before !== after);
}
