import { analyzeCommand, type CommandAnalysis } from '../bash/analysis';
import { assessCommand } from '../bash/assess';
import type { LineAssessment, PathUse, ShellContext } from '../bash/assessment';
import { filesReached } from '../bash/files-reached';
import type { Command } from '../bash/parse';
import type { Action, TouchedPath } from '../contracts/tool';
import { filesIn, spellsAny } from './argument-files';
import { namedFiles, statsOf, withoutMessages, type NamedFile } from './named-files';
import { readingsAsBash } from './powershell';
import type { ApprovalRequest } from './request';

/** What an assignment or a `for` loop puts in a variable. */
const VARIABLE_VALUES = /\w=[^\s;&|]+|\bfor \w{1,64} in [^;\n]*/g;

const HAS_VERB = /^(npm|pnpm|yarn|bun|make|cargo|go|git|docker)$/;

/** A file or folder that a call is known to use. */
export interface FileUse extends NamedFile {
  readonly access: TouchedPath['access'];
  /** False if only names, sizes and dates are read. */
  readonly contents: boolean;
}

export interface ShellFacts {
  readonly command: string;
  readonly context: ShellContext;
  /** Every command that it may run, which rules are matched against. */
  readonly analysis: CommandAnalysis;
  readonly assessment: LineAssessment;
}

/** What lies below the folders that a command searches, copies or removes whole. */
export interface FilesBelow {
  readonly files: readonly string[];
  /** The folders that were too large to look through. */
  readonly unsearched: readonly string[];
}

/** The assessment that was made when the call was prepared, or else a new one. */
export function assessmentOf(
  action: Action,
  { command, folder }: NonNullable<Action['shell']>,
  workspaceFolders: readonly string[],
) {
  const env = action.environment ?? process.env;
  return action.assessment ?? assessCommand(command, { folder, workspaceFolders, env });
}

/** What one call would do, as far as that can be told before it runs. The disk is read once, on demand. */
export class CallFacts {
  readonly shell?: ShellFacts;
  readonly uses: readonly FileUse[];
  private rough?: readonly CallFacts[];
  private named?: readonly NamedFile[];
  private written?: readonly NamedFile[];
  private readonly walked: Partial<Record<FileUse['access'], FilesBelow>> = {};

  constructor(
    readonly request: ApprovalRequest,
    readonly workspaceFolders: readonly string[],
  ) {
    const { shell, paths = [], environment: env = process.env } = request.action;
    if (!shell) {
      this.uses = paths.map(({ path, named = path, access }) => ({ path, named, access, contents: true }));
      return;
    }
    const { command, folder } = shell;
    const context = { folder, workspaceFolders, env };
    // By the time of the agent's prompt, the disk may have changed.
    const prepared = request.asking?.stage === 'prompt' ? undefined : request.action.assessment;
    const assessment = prepared ?? assessCommand(command, context);
    this.shell = { command, context, analysis: analyzeCommand(command), assessment };
    this.uses = [...assessment.reads.map(useAs('read')), ...assessment.writes.map(useAs('write'))];
  }

  /** Guesses at what a PowerShell line does. Undefined for any other call, and if it could do anything. */
  get guesses(): readonly CallFacts[] | undefined {
    const { request, workspaceFolders } = this;
    const { powerShell, assessment, ...action } = request.action;
    if (powerShell === undefined || !action.shell) return undefined;
    const { folder } = action.shell;
    return (this.rough ??= readingsAsBash(powerShell)?.map((command) => {
      const shell = { command, folder };
      return new CallFacts({ ...request, action: { ...action, shell } }, workspaceFolders);
    }));
  }

  /** Helpers and unknown programs do not say which files they open, so any argument may be one. */
  get arguments(): readonly NamedFile[] {
    return (this.named ??= this.findArguments());
  }

  /** Like `arguments.some`, but it also tries what that leaves out of a helper's bulk data. */
  hasArgument(isCaught: (file: NamedFile) => boolean): boolean {
    const { action, args } = this.request;
    if (this.arguments.some(isCaught)) return true;
    return !this.shell && !action.paths && spellsAny(args, this.folders, isCaught);
  }

  /** Every argument as it stands, also those of a command behind `ssh`, whose files are not looked up. */
  get words(): readonly NamedFile[] {
    if (!this.shell) return [];
    const { analysis, context } = this.shell;
    const texts = () => [
      ...analysis.files.map(({ text }) => text),
      ...analysis.commands.flatMap(possiblePaths),
    ];
    return (this.written ??= namedFiles(texts(), [context.folder]));
  }

  /** In `f=.env; cat $f` the path cannot be worked out, but it is there to see. */
  get mentioned(): readonly NamedFile[] {
    const { shell } = this;
    if (!shell || shell.assessment.pathsComplete) return [];
    const { commands, files } = shell.analysis;
    const texts = [
      ...[...files, ...commands.flatMap(withoutMessages)].map(({ text }) => text),
      ...(shell.command.match(VARIABLE_VALUES) ?? []),
    ];
    const words = texts.flatMap((text) => text.split(/[\s"'`=;&|<>(){},*]+/));
    return namedFiles(
      words.filter((word) => word.includes('.')),
      [shell.context.folder],
    );
  }

  below(access: FileUse['access']): FilesBelow {
    const { reads = searchedBy(this.request.action), writes = [] } = this.shell?.assessment ?? {};
    return (this.walked[access] ??= walk(access === 'read' ? reads.filter((use) => use.contents) : writes));
  }

  private get folders(): string[] {
    return [...new Set([this.request.session.folder, ...this.workspaceFolders])];
  }

  private findArguments(): NamedFile[] {
    const { action, args } = this.request;
    if (action.paths) return [];
    if (!this.shell) return filesIn(args, this.folders);
    const { assessment, context } = this.shell;
    return assessment.commands
      .filter(({ risk }) => risk === 'unknown' || risk === 'drastic')
      .flatMap(({ words, folder = context.folder }) => namedFiles(words.slice(1).map(valueOf), [folder]));
  }
}

/** The file in `--env-file=.env` or `@body.json`. */
const valueOf = (word: string) => word.replace(/^([\w-]+=)?@?/, '');

/** A command's arguments, less its messages and verbs: `npm run build` does not name the folder `build`. */
function possiblePaths(command: Command): string[] {
  const words = withoutMessages(command).map(({ text }) => text);
  const verbs = HAS_VERB.test(words[0] ?? '') ? (words[1] === 'run' ? 2 : 1) : 0;
  return words
    .filter((word, at) => at > verbs || (at > 0 && /[./]/.test(word)))
    .flatMap((word) => [word, valueOf(word)]);
}

/** Agents search with ripgrep, where a glob both narrows the search and overrides `.gitignore`. */
function searchedBy({ paths = [] }: Action): PathUse[] {
  return paths.flatMap(({ path: realPath, named: path = realPath, place, searches }) => {
    if (!searches || !statsOf(realPath)?.isDirectory()) return [];
    const { names } = searches;
    const skips = names && ((name: string, isFolder: boolean) => !isFolder && !names(name));
    const reach = { recursive: 'unignored', restores: names, skips } as const;
    return { path, realPath, inWorkspace: place === 'workspace', contents: true, ...reach };
  });
}

function useAs(access: FileUse['access']): (use: PathUse) => FileUse {
  return ({ path, realPath, contents }) => ({ path: realPath, named: path, access, contents });
}

/** Each walk is bounded, and after one that reached its bound the answer is known to be incomplete. */
function walk(uses: readonly PathUse[]): FilesBelow {
  const found: (readonly string[])[] = [];
  for (const use of uses.filter(({ recursive }) => recursive)) {
    const { files, complete } = filesReached(use);
    found.push(files);
    if (!complete) return { files: found.flat(), unsearched: [use.realPath] };
  }
  return { files: found.flat(), unsearched: [] };
}
