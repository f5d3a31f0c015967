import { dirname } from 'node:path';
import { pathBelow } from '../../fs/paths';
import { AGENT_IDS, AGENTS, type AgentId } from '../known';
import type { OwnLimits, RuleContext } from './own-rule';
import { SettingsReader } from './settings-reader';

/** One reading of an agent's own settings. */
export interface LimitsReading extends OwnLimits {
  readonly agent: AgentId;
  readonly projects: readonly string[];
  /** Why some of its rules are not known. */
  readonly problems: readonly string[];
  isOutdated(): boolean;
}

/** It never throws: what cannot be read is among the problems. */
export function readLimits(agent: AgentId, context: Omit<RuleContext, 'settings'>): LimitsReading {
  const settings = new SettingsReader();
  const { problems } = settings;
  let limits: OwnLimits = { rules: [] };
  try {
    limits = AGENTS[agent].rules?.read({ ...context, settings }) ?? limits;
  } catch (error) {
    problems.push((error as Error).message);
  }
  const rules = limits.rules.filter(({ decision }) => decision !== 'allow');
  return {
    ...limits,
    rules,
    agent,
    projects: context.projects,
    problems,
    isOutdated: () => settings.hasChanged(),
  };
}

/** The workspace's folders, and those from there down to the one where the agent runs. */
export function projectsOf(folder: string, workspaceFolders: readonly string[]): string[] {
  const below = [folder];
  const isBelow = (path: string) => workspaceFolders.some((root) => pathBelow(root, path));
  for (let path = dirname(folder); isBelow(path); path = dirname(path)) below.unshift(path);
  return [...new Set([...workspaceFolders, ...below])];
}

/** Those of the variables that say where the agent's settings are. */
export function ruleVariablesIn(agent: AgentId, env: NodeJS.ProcessEnv): Record<string, string> {
  const names = AGENTS[agent].rules?.variables ?? [];
  return Object.fromEntries(names.flatMap((name) => (env[name] ? [[name, env[name]]] : [])));
}

/** What import adds to a server's name if another helper has it. */
const IMPORT_SUFFIX = new RegExp(`-(${AGENT_IDS.join('|')}|imported)(-\\d+)?$`);

/** The names under which an agent's rules may know a helper. */
export function serverNamesOf(helper: string): string[] {
  return [...new Set([helper, helper.replace(IMPORT_SUFFIX, '')])];
}

/** Why a server must stay in its agent: one of the agent's rules for it could not be made to hold here. */
export function obstacleToMoving(
  server: string,
  helper: string,
  { rules, problems }: LimitsReading,
): string | undefined {
  if (problems[0]) return `its rules cannot be read (${problems[0]})`;
  const isRenamed = !serverNamesOf(helper).includes(server);
  const rule = rules.find(
    ({ unclear, scope }) => (unclear || isRenamed) && scope.tool === 'mcp' && scope.server(server),
  );
  return rule && `Callkeeper cannot apply ${rule.text} in ${rule.source}`;
}
