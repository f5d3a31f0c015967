import { readAgentFile, valueIn } from '../agent-file';
import { HookActivity } from '../hooks/activity';
import { agentNamed, AGENTS, type AgentId } from '../known';
import { AgentProfiles } from '../profiles';
import { orNothing } from '../../errors/caught';

/** How the hooks that setup installed for one agent are doing. */
export interface HookStatus {
  readonly agent: AgentId;
  readonly label: string;
  /** `missing`: someone has taken them out of the agent's files. */
  readonly state: 'working' | 'never_fired' | 'missing' | 'switched_off';
  readonly lastFired?: number;
  /** What to do, unless they are working. */
  readonly fix?: string;
}

export const HOOK_FAULTS = {
  never_fired: 'never fired',
  missing: 'gone from its settings',
  switched_off: 'switched off',
};

/** Undefined unless the agent's own settings keep it from running any hook. */
export function howToSwitchOn(agent: AgentId): string | undefined {
  const off = AGENTS[agent].setup.hooks?.offSwitch?.();
  if (!off || orNothing(() => valueIn(off.file, off.path)) !== off.value) return undefined;
  return `${AGENTS[agent].label} runs no hooks until you remove "${off.path.join('.')}" from ${off.file}.`;
}

export function hookStatuses(home: string): HookStatus[] {
  const activity = new HookActivity(home);
  return new AgentProfiles({ home }).readable().flatMap(({ id, label, hookFiles }): HookStatus | [] => {
    const agent = agentNamed(id);
    if (!agent || !hookFiles) return [];
    const lastFired = activity.lastFired(agent);
    const isMissing = !hookFiles.some((file) => namesHook(file, agent));
    if (isMissing)
      return { agent, label, state: 'missing', lastFired, fix: `Run: callkeeper setup ${agent}` };
    const fix = howToSwitchOn(agent);
    if (fix) return { agent, label, state: 'switched_off', lastFired, fix };
    if (lastFired !== undefined) return { agent, label, state: 'working', lastFired };
    const steps = [AGENTS[agent].setup.hooks?.activation, `Restart ${label}, and have it run a command.`];
    return { agent, label, state: 'never_fired', fix: steps.filter(Boolean).join(' ') };
  });
}

function namesHook(file: string, agent: AgentId): boolean {
  return new RegExp(`hook[ ",]+${agent}`).test(orNothing(() => readAgentFile(file)) ?? '');
}
