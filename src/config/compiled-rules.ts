import { CommandPattern } from '../bash/command-pattern';
import { inOtherWorktrees } from '../bash/git/worktrees';
import { pathMatcher } from '../patterns/path-glob';
import { plainRules } from './rule-spelling';
import type { Rule } from './schema/approvals';
import type { Config } from './schema/config';
import { toolMatcher, type ToolNames } from './tool-patterns';

export type PathMatcher = (path: string) => boolean;

export interface CompiledRule {
  readonly decision: Rule['decision'];
  /** The rule as it was written, for the record. */
  readonly text: string;
  readonly appliesTo: (names: ToolNames) => boolean;
  readonly command?: CommandPattern;
  readonly path?: PathMatcher;
  /** What `path` was compiled from. */
  readonly glob?: string;
  readonly writesOnly: boolean;
}

/** One config's approval rules. A relative path that is kept from agents is kept from them in every worktree. */
export class CompiledRules {
  private rules: readonly CompiledRule[];
  private worktrees = '';

  constructor(
    private readonly config: Config,
    private readonly folders: readonly string[],
  ) {
    this.rules = this.compile([]);
  }

  /** An agent can make a worktree at any time, so ask again for each call. */
  current(): readonly CompiledRule[] {
    if (!this.rules.some(({ path, decision }) => path && decision !== 'allow')) return this.rules;
    const worktrees = this.folders.flatMap(inOtherWorktrees);
    if (worktrees.join('\0') !== this.worktrees) this.rules = this.compile(worktrees);
    this.worktrees = worktrees.join('\0');
    return this.rules;
  }

  private compile(worktrees: readonly string[]): CompiledRule[] {
    const { config, folders } = this;
    const matcherOf = (path: string, allows: boolean) =>
      pathMatcher(path, allows ? folders : [...folders, ...worktrees], { allows });
    return config.approvals.rules.flatMap((written) =>
      plainRules(written).map(({ tool = '*', command, path, decision, writesOnly = false }) => ({
        decision,
        text: describeRule(written),
        appliesTo: toolMatcher(tool, config),
        command: command === undefined ? undefined : new CommandPattern(command),
        path: path === undefined ? undefined : matcherOf(path, decision === 'allow'),
        glob: path,
        writesOnly,
      })),
    );
  }
}

function describeRule({ tool, command, path, decision }: Rule): string {
  const conditions = Object.entries({ tool, command, path }).flatMap(([name, value]) =>
    value === undefined ? [] : [`${name} ${JSON.stringify(value)}`],
  );
  return `${decision} ${conditions.join(', ') || 'every call'}`;
}
