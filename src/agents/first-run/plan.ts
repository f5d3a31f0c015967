// The first run: every installed agent's servers are imported and every agent is set up, as one plan.
import { isDeepStrictEqual } from 'node:util';
import { describeProblem } from '../../config/problem';
import { secretsNamedIn } from '../../config/variables';
import { messageOf } from '../../errors/caught';
import type { ImportedHelper } from '../import/place';
import {
  applyImport,
  configChanges,
  planSource,
  type SettingsDiff,
  type ImportContext,
} from '../import/plan';
import type { PlanContext } from '../import/plan-context';
import { readSource } from '../import/source';
import { AGENTS, existingFiles, profileIdOf, type AgentId } from '../known';
import { AgentProfiles } from '../profiles';
import { planMoves } from '../setup/moved-servers';
import { applySetup, planSetup, type SetupChoices, type SetupPlan } from '../setup/plan';
import type { SharedFile } from '../setup/shared-files';
import { afterImport } from './after-import';
import { installedAgents } from './installed';

export interface FirstRunChoices {
  /** By default those that are installed, if they are not connected yet or have new servers. */
  agents?: AgentId[];
  /** The agents' own prompts stay, where Callkeeper's questions would take their place. */
  keepPrompts?: boolean;
  /** The files of the workspace in which the user has agreed to switch off servers. */
  editShared?: string[];
  /** The `mcp.json` of the editor's profile, where that is in no usual place. */
  editorFile?: string;
}

export interface FoundHelper extends ImportedHelper {
  /** The agent's file that it comes from. */
  source: string;
}

export interface AgentPlan extends SetupPlan {
  agent: AgentId;
}

export interface FirstRunPlan {
  helpers: FoundHelper[];
  setups: AgentPlan[];
  /** Callkeeper's configs first, then the agents' files. */
  changes: SettingsDiff[];
  /** What the import did not carry over. Each setup has notes of its own. */
  notes: string[];
  /** Why an agent is left out. */
  problems: string[];
  sharedFiles: SharedFile[];
}

/** Two agents often have the same server, and one helper then serves both. */
const NO_LOSS = /: not imported, as it is (already there$|Callkeeper itself)/;

/** Changes nothing. An agent whose files are broken is left out whole, and the others go ahead. */
export function planFirstRun(context: PlanContext, choices: FirstRunChoices = {}): FirstRunPlan {
  const helpers: FoundHelper[] = [];
  const [notes, problems]: [string[], string[]] = [[], []];
  const included: AgentId[] = [];
  // A broken config is the same for every agent, so it is thrown.
  const broken = context.config.problems.find(({ severity }) => severity === 'error');
  if (broken) throw new Error(`Fix the config first. ${describeProblem(broken)}`);

  const setUp = (agent: AgentId, imported: FoundHelper[]): AgentPlan => ({
    agent,
    ...planSetup(agent, afterImport(context, imported), setupChoices(agent, context, choices)),
  });
  for (const agent of choices.agents ?? installedAgents()) {
    try {
      const found = importFrom(agent, afterImport(context, helpers), choices.editorFile);
      const all = [...helpers, ...found.helpers];
      const hasCopies = () => planMoves(agent, afterImport(context, all)).edits.length > 0;
      if (!choices.agents && isConnected(agent, context) && found.helpers.length === 0 && !hasCopies())
        continue;
      // This finds a broken file of the agent before its servers are taken in.
      setUp(agent, all);
      helpers.push(...found.helpers);
      notes.push(...found.notes);
      included.push(agent);
    } catch (error) {
      problems.push(`${AGENTS[agent].label} is left out. ${messageOf(error)}`);
    }
  }
  const setups = included.map((agent) => setUp(agent, helpers));
  return {
    helpers,
    setups,
    changes: [...configChanges(context.config, helpers), ...setups.flatMap(({ changes }) => changes)],
    notes: [...new Set(notes)],
    problems,
    sharedFiles: setups.flatMap(({ sharedFiles = [] }) => sharedFiles),
  };
}

function importFrom(agent: AgentId, context: PlanContext, editorFile?: string) {
  const { folders } = context.paths;
  const helpers: FoundHelper[] = [];
  const notes: string[] = [];
  const usual = existingFiles(agent, folders);
  const unusual = agent === 'vscode' && editorFile && !usual.includes(editorFile) ? [editorFile] : [];
  for (const file of [...usual, ...unusual]) {
    const scope = file === editorFile ? 'user' : undefined;
    const plan = planSource(readSource(file, folders, agent), afterImport(context, helpers), { scope });
    if (unusual.includes(file) && plan.helpers.length > 0)
      notes.push(`${file} is left as it is. Remove its servers from it, or the chat also runs its own.`);
    helpers.push(...plan.helpers.map((helper) => ({ ...helper, source: file })));
    notes.push(...plan.notes.filter((note) => !NO_LOSS.test(note)));
  }
  return { helpers, notes };
}

function profileOf(agent: AgentId, { paths }: PlanContext) {
  return new AgentProfiles(paths).get(profileIdOf(agent));
}

/** An agent with no entry to write, which is VS Code's chat, finds Callkeeper by itself. */
export function isConnected(agent: AgentId, context: PlanContext): boolean {
  return !AGENTS[agent].setup.server || profileOf(agent, context) !== undefined;
}

/** What the user chose at an earlier setup holds. The chat settles who asks at its first approval. */
function setupChoices(agent: AgentId, context: PlanContext, choices: FirstRunChoices): SetupChoices {
  const { editShared, keepPrompts } = choices;
  if (!AGENTS[agent].setup.server) return { editShared };
  const profile = profileOf(agent, context);
  if (profile) return { editShared, hooks: profile.hookFiles !== undefined };
  return { editShared, asksItself: keepPrompts ? undefined : false };
}

/**
 * Whether two plans do the same. An agent that is running rewrites its own file all the time, so a change
 * elsewhere in a file does not count.
 */
export function isSamePlan(shown: FirstRunPlan, fresh: FirstRunPlan): boolean {
  const effects = ({ helpers, changes, setups }: FirstRunPlan) => [
    helpers,
    setups.map(({ agent }) => agent),
    changes.map(({ diff }) => diff.split('\n').filter((line) => /^[-+]/.test(line))),
  ];
  return isDeepStrictEqual(effects(shown), effects(fresh));
}

/** The secrets that a plan's helpers need and that no file had, as for a README's placeholder. */
export function missingSecrets({ helpers }: FirstRunPlan, { secrets }: PlanContext): string[] {
  const named = helpers.flatMap(({ helper }) => (helper.disabled ? [] : secretsNamedIn(helper)));
  return [...new Set(named)].filter((name) => secrets.storeOf(name) === undefined);
}

/**
 * Imports, then sets up each agent. Resolves with those whose files could not be written.
 *
 * Unless the user has chosen a store, tokens go to the owner-only file. They were in plain files before, and
 * from SecretStorage no terminal agent would get its servers while VS Code is closed.
 */
export async function applyFirstRun(
  plan: FirstRunPlan,
  context: ImportContext,
): Promise<Map<AgentId, string>> {
  await applyImport(plan, context, 'file');
  const failures = new Map<AgentId, string>();
  for (const setup of plan.setups) {
    try {
      applySetup(setup, context.paths);
    } catch (error) {
      failures.set(setup.agent, messageOf(error));
    }
  }
  return failures;
}
