import { forEachChild, parse, type Command, type Redirection, type SyntaxNode } from 'unbash';
import { MAX_WRAPPER_DEPTH } from './analysis';
import type { ShellContext } from './assessment';
import type { Disk } from './disk';
import { expandWord } from './expansion/expand';
import { inputOf, parseScript } from './parse';
import { withPaths } from './paths';
import { rateAssignment, rateCommand } from './rate-command';
import { atLeast, combine, isHarmless, rating, type Rating } from './rating';
import { rateRedirection } from './redirections';
import { named } from './table/entry';
import { HOLE, isLiteral, wordOf, type Word } from './words';
import { always, cdTarget, either, type Outcome, type ShellState } from './working-folder';

export const MAX_COMMANDS = 256;
export const MAX_WORDS = 4096;

/** One simple command of a line, or a piece of syntax that is not understood. */
export interface CommandStep {
  readonly words: readonly string[];
  readonly folder?: string;
  readonly rating: Rating;
}

/** Builtins after which a name, a glob or the folder may mean something else. */
const CHANGES_SHELL =
  /^(\.|source|eval|exec|builtin|command|export|declare|typeset|local|readonly|unset|read|readarray|mapfile|let|getopts|printf|alias|hash|enable|shopt|set|trap|pushd|popd)$/;

const SYNTAX: Partial<Record<SyntaxNode['type'], string>> = {
  Function: 'Defines a function',
  For: 'Runs commands in a loop',
  While: 'Runs commands in a loop',
};

/** Goes through a line in the order in which Bash runs it, follows `cd`, and rates each command. */
export class LineWalker {
  readonly steps: CommandStep[] = [];
  private afterChanges = false;
  private readonly written = new Set<string>();

  constructor(
    private readonly env: ShellContext['env'],
    private readonly disk: Disk,
    private readonly depth = 0,
  ) {}

  walkSource(source: string, state: ShellState): void {
    const { opaque, extra = '', unparsed, commands } = parseScript(source);
    if (commands.length > MAX_COMMANDS || commands.flatMap(({ words }) => words).length > MAX_WORDS) {
      return this.addUnknown(source, 'Is too large to analyse', false);
    }
    if (opaque) this.addUnknown(source, extra.charAt(0).toUpperCase() + extra.slice(1), false);
    if (!unparsed) this.walk(parse(source), state);
  }

  private addUnknown(word: string, summary: string, pathsComplete = true): void {
    this.steps.push({ words: [word], rating: rating('unknown', summary, { pathsComplete }) });
  }

  private walk(node: SyntaxNode, state: ShellState, piped = false): Outcome {
    switch (node.type) {
      case 'Script':
      case 'CompoundList':
        return node.commands.reduce(
          ({ ok, failed }, next) => this.walk(next, either(ok, failed), piped),
          always(state),
        );
      case 'Statement': {
        const outcome = this.walk(node.command, state, piped);
        if (node.background) this.addUnknown('&', 'Leaves a command running in the background');
        return node.background ? always(state) : outcome;
      }
      case 'AndOr':
        return node.commands.reduce((before, next, at) => {
          const onFailure = node.operators[at - 1] === '||';
          const reached = onFailure ? before.failed : before.ok;
          const { ok, failed } = this.walk(next, reached.folders.length > 0 ? reached : state, piped);
          if (at === 0) return { ok, failed };
          if (reached.folders.length === 0) return before;
          return onFailure
            ? { ok: either(before.ok, ok), failed }
            : { ok, failed: either(before.failed, failed) };
        }, always(state));
      case 'Pipeline': {
        // Each command of a real pipeline has a shell of its own. `!` and `time` make a pipeline of one.
        const [only, ...others] = node.commands.map((each, at) => this.walk(each, state, piped || at > 0));
        return always(only && others.length === 0 ? either(only.ok, only.failed) : state);
      }
      case 'Subshell':
        this.walk(node.body, state, piped);
        return always(state);
      case 'BraceGroup':
        return this.walk(node.body, state, piped);
      case 'If': {
        let reached = state;
        for (const part of [node, ...node.elif]
          .flatMap(({ clause, then }) => [clause, then])
          .concat(node.else ?? [])) {
          const { ok, failed } = this.walk(part, reached, piped);
          reached = either(reached, ok, failed);
        }
        return always(reached);
      }
      case 'Redirected': {
        this.addCommand({ prefix: [], args: [], name: undefined, redirects: node.redirects }, state, piped);
        const { ok, failed } = this.walk(node.command, state, piped);
        return { ok, failed: either(state, failed) };
      }
      case 'Command':
        return this.addCommand(node, state, piped);
      default: {
        this.addUnknown(
          node.type.toLowerCase(),
          SYNTAX[node.type] ?? 'Uses shell syntax that Callkeeper does not follow',
          false,
        );
        const uncertain = { ...state, uncertain: true };
        return always(either(uncertain, ...this.walkNested(node, uncertain)));
      }
    }
  }

  /** Walks the commands inside a node, such as substitutions and a loop's body. Gives the state after each. */
  private walkNested(node: SyntaxNode, state: ShellState): ShellState[] {
    const after: ShellState[] = [];
    forEachChild(node, (child) => {
      if (/^(Script|CompoundList|BraceGroup|Subshell|Redirected|Command)$/.test(child.type)) {
        const { ok, failed } = this.walk(child, state);
        after.push(either(ok, failed));
      } else after.push(...this.walkNested(child, state));
    });
    return after;
  }

  private addCommand(
    node: Pick<Command, 'name' | 'args' | 'prefix' | 'redirects'>,
    state: ShellState,
    piped: boolean,
  ): Outcome {
    // Bare assignments and redirections are steps too.
    if (this.steps.length > 2 * MAX_COMMANDS && !this.disk.spend(Infinity)) return always(state);
    const assignments = node.prefix.filter((each) => each.type === 'Assignment');
    const written = [...(node.name ? [node.name] : []), ...node.args];
    const inner = [...assignments, ...written, ...node.redirects].flatMap((each) =>
      this.walkNested(each, state),
    );
    const variables = assignments.map(({ text, name, value, index, append }) => {
      const word = value.type === 'Word' && !index && !append ? wordOf(value) : { text, shape: HOLE };
      return rateAssignment({ text: `${name}=${word.text}`, shape: `${name}=${word.shape}` });
    });

    const runs = state.folders.map((folder) => {
      const { words, result } = this.rateIn(folder, written, node, piped);
      const all = combine(result, ...variables);
      return { folder, words, result: { ...all, key: [...variables, result].flatMap(({ key }) => key) } };
    });
    const [first = rating('unknown', 'Cannot be reached'), ...others] = runs.map(({ result }) => result);
    let result = combine(first, ...others);
    if (inner.length > 0 && result.risk === 'reads') {
      result = atLeast(result, 'unknown', 'Uses the output of another command');
    }
    if (state.uncertain) {
      result = {
        ...atLeast(result, 'unknown', 'Runs in a shell that the line has changed'),
        pathsComplete: false,
      };
    }
    // Git may be asked only where the command itself could run unasked.
    if (!isHarmless(result)) result = { ...result, reads: result.reads.map(({ askGit, ...use }) => use) };
    const words = written.map((word) => (word.type === 'Word' ? wordOf(word).text : word.text));
    const folder = state.uncertain || others.length > 0 ? undefined : state.folders[0];
    const fallback = [...assignments.map(({ text }) => text), ...node.redirects.map(describeRedirection)];
    this.steps.push({ words: words.length > 0 ? words : fallback, folder, rating: result });

    const mayFail = this.afterChanges || node.redirects.length > 0;
    this.afterChanges ||= result.risk !== 'reads';
    for (const { realPath, recursive } of result.writes)
      if (recursive !== 'tracked') this.written.add(realPath);
    const program = runs[0]?.words[0];
    if (program?.shape === 'cd') return this.changeFolder(runs, state, mayFail);
    const changesShell = program
      ? result.risk !== 'reads' &&
        result.risk !== 'changes' &&
        (!isLiteral(program) || CHANGES_SHELL.test(program.text))
      : variables.some(({ risk, asks }) => risk !== 'reads' || asks);
    return always(changesShell ? { ...state, uncertain: true } : state);
  }

  private rateIn(
    folder: string,
    written: Command['args'],
    node: Pick<Command, 'name' | 'redirects'>,
    piped: boolean,
  ): { words: Word[]; result: Rating } {
    const { env, disk, depth, afterChanges } = this;
    // `echo $?` prints a number. Anywhere else that number could name a file.
    const variables = { HOME: env.HOME, PWD: folder, '?': node.name?.text === 'echo' ? '0' : undefined };
    const place = {
      folder: disk.realPath(folder),
      env,
      disk,
      variables,
      afterChanges,
      searched: new Set<string>(),
    };
    const words = written.flatMap((word) =>
      word.type === 'Word' ? expandWord(word, place) : [{ text: word.text, shape: HOLE }],
    );
    const context = {
      ...place,
      input: inputOf(node),
      piped,
      written: this.written,
      depth,
      rateScript: this.rateScript,
    };
    const redirections = node.redirects.map((each) => rateRedirection(each, place));
    const result = combine(rateCommand(words, context), ...redirections);
    const outside = [...place.searched].filter((path) => !disk.inWorkspace(path));
    return { words, result: withPaths(result, named('lists', outside), place, false) };
  }

  private changeFolder(
    runs: readonly { folder: string; words: readonly Word[] }[],
    state: ShellState,
    mayFail: boolean,
  ): Outcome {
    const { env, disk } = this;
    const targets = runs.map(({ folder, words }) => cdTarget(words.slice(1), folder, env, disk));
    if (!targets.every((target) => target !== undefined)) return always({ ...state, uncertain: true });
    const succeeds =
      !mayFail && targets.every((path) => disk.stat(path)?.isDirectory() && disk.isExecutable(path));
    return {
      ok: either({ ...state, folders: targets }),
      failed: succeeds ? { ...state, folders: [] } : state,
    };
  }

  private readonly rateScript = (source: string, folder: string, depth: number): Rating => {
    if (depth > MAX_WRAPPER_DEPTH || !this.disk.spend(source.length / 8)) {
      return rating('unknown', 'Is too large to analyse', { pathsComplete: false });
    }
    const walker = new LineWalker(this.env, this.disk, depth);
    walker.walkSource(source, { folders: [folder], uncertain: false });
    return combineSteps(walker.steps);
  };
}

function describeRedirection(node: Redirection): string {
  return node.type === 'HereDoc' ? node.operator : `${node.operator}${node.target?.text ?? ''}`;
}

export function combineSteps(steps: readonly CommandStep[]): Rating {
  const [first = rating('reads', 'Changes nothing'), ...others] = steps.map((step) => step.rating);
  return combine(first, ...others);
}
