import { AGENTS } from '../agents/known';
import type { LimitsReading } from '../agents/rules/limits';
import type { Permits } from './allowance';
import type { CallFacts } from './call-facts';
import type { Grant } from './grants';

/** How allowing a call would take it out of its agent's sandbox. */
export type SandboxExit =
  /** Callkeeper would run it. `notice` says so, as a sentence. */
  | { readonly by: 'our_tool'; readonly notice: string }
  /** The agent's own prompt, which Callkeeper would answer, may be about leaving the sandbox. */
  | { readonly by: 'prompt'; readonly notice?: undefined };

export function sandboxExitOf(
  { agent, sandbox }: LimitsReading,
  { shell, request: { tool, action, asking } }: CallFacts,
): SandboxExit | undefined {
  if (!sandbox) return undefined;
  if (tool.native) return asking?.mayLeaveSandbox ? { by: 'prompt' } : undefined;
  const written = action.paths?.filter(({ access }) => access === 'write') ?? [];
  const writesOutside = written.some(
    ({ place }) => sandbox.edits === 'nowhere' || (sandbox.edits && place !== 'workspace'),
  );
  // Our shell has no sandbox, so every command leaves the agent's.
  if (!shell && !writesOutside) return undefined;
  return { by: 'our_tool', notice: `It would run outside ${AGENTS[agent].label}'s sandbox.` };
}

/**
 * What may allow such a call: a grant from a user who was told that it leaves the sandbox. For an agent's
 * own prompt, so may a rule that names a command or a path.
 */
export function permitsToLeave(
  { by }: SandboxExit,
  rules: Permits['rules'],
  grants: readonly Grant[],
): Permits {
  return {
    rules: by === 'prompt' ? rules.filter(({ command, path }) => command ?? path) : [],
    grants: () => grants.filter(({ unsandboxed }) => unsandboxed),
    readOnlyCommands: false,
  };
}
