import { LRUCache } from 'lru-cache';
import type { Session } from '../../contracts/session';
import { pathMatcher } from '../../patterns/path-glob';
import { commandLineOf } from '../../processes/command-line';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { AGENT_IDS, agentNamed, AGENTS, profileIdOf, type AgentId } from '../known';
import { AgentProfiles } from '../profiles';
import { projectsOf, readLimits, type LimitsReading } from './limits';
import type { FileScope, OwnRule } from './own-rule';

const MOST_SESSIONS = 200;

/** What each session's agent forbids by its own settings. They are read again as soon as they change. */
export class SessionLimits {
  private readings: LRUCache<string, { args: string[]; reading: LimitsReading }> | undefined;

  constructor(private readonly paths: WorkspacePaths) {}

  /** Undefined unless it is an agent whose rules we can read. A claimed name will do, as these only restrict. */
  of({ id, agent: name, profile = '', folder, environment, parent }: Session): LimitsReading | undefined {
    const isNamed = (known: AgentId) => AGENTS[known].label === name || AGENTS[known].clientName?.test(name);
    const agent = agentNamed(profile) ?? AGENT_IDS.find(isNamed);
    const rules = agent && AGENTS[agent].rules;
    if (!rules) return undefined;
    this.readings ??= new LRUCache({ max: MOST_SESSIONS });
    // An agent's hooks and its `connect` share an id, but only `connect` knows its variables.
    const key = `${id} ${agent} ${folder} ${!!environment}`;
    const known = this.readings.get(key);
    if (known && !known.reading.isOutdated()) return known.reading;

    const atSetup = new AgentProfiles(this.paths).current(profileIdOf(agent))?.environment;
    const env = environment && !rules.hidesVariables ? environment : { ...process.env, ...atSetup };
    const args = known?.args ?? (parent === undefined ? [] : commandLineOf(parent));
    const reading = readLimits(agent, { projects: projectsOf(folder, this.paths.folders), env, args });
    this.readings.set(key, { args, reading });
    return reading;
  }

  /** The tests for the files that the agent may not read unasked. */
  keptFromReading(session: Session): ((path: string) => boolean)[] {
    const { rules = [], projects = [] } = this.of(session) ?? {};
    return rules.flatMap(({ scope, except }) =>
      scope.tool === 'read' ? pathTest(scope, except, projects) : [],
    );
  }
}

/** Whether a path is in a rule's scope, and in none of its exceptions. */
export function pathTest(scope: FileScope, except: OwnRule['except'] = [], projects: readonly string[]) {
  const testOf = ({ path, test }: FileScope, allows: boolean) =>
    path === undefined ? (test ?? (() => true)) : pathMatcher(path, projects, { allows });
  const covers = testOf(scope, false);
  const exceptions = except.flatMap((other) => (other.tool === scope.tool ? testOf(other, true) : []));
  return (path: string) => covers(path) && !exceptions.some((isExcepted) => isExcepted(path));
}
