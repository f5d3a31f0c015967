/**
 * What running a command can do.
 * - `reads`: it changes nothing. It may still read outside the workspace or use the network: see `harmless`.
 * - `changes`: everyday work, such as a commit, a build or a test run.
 * - `unknown`: the table does not know the program, the verb or a flag, or the line hides what it runs.
 * - `drastic`: it destroys, forces, publishes, or acts beyond the workspace.
 */
export type Risk = 'reads' | 'changes' | 'unknown' | 'drastic';

const RISKS: readonly Risk[] = ['reads', 'changes', 'unknown', 'drastic'];

/** Negative if `a` is the milder one, and zero if they are equal. */
export function compareRisks(a: Risk, b: Risk): number {
  return RISKS.indexOf(a) - RISKS.indexOf(b);
}

/** Where a line would run. */
export interface ShellContext {
  /** The absolute folder that the shell starts in. */
  readonly folder: string;
  readonly workspaceFolders: readonly string[];
  /** The shell's environment. `PATH`, `HOME` and the variables that configure programs are consulted. */
  readonly env: Readonly<Record<string, string | undefined>>;
}

/** A file or folder that a command reads or writes, after `cd`, `~`, braces and globs. */
export interface PathUse {
  /** Absolute, with its symbolic links as the command spelled them. It may not exist. */
  readonly path: string;
  /** The same, with every symbolic link followed. */
  readonly realPath: string;
  /** Whether `realPath` lies in a workspace folder. */
  readonly inWorkspace: boolean;
  /** False if only names, sizes and dates are read, as by `ls` and `find`. */
  readonly contents: boolean;
  /**
   * Which files below a folder are used too. Absent if none. `filesReached` lists them.
   * - `all`: `grep -r`, `rm -r`.
   * - `visible`: all but the hidden and the ignored ones, as `rg` searches.
   * - `unignored`: all but what `.gitignore` lists, as `rg --hidden` searches.
   * - `tracked`: those that git tracks, as in `git grep` and `git diff`.
   */
  readonly recursive?: 'all' | 'visible' | 'unignored' | 'tracked';
  /** The names that a recursive use leaves out, as `grep --exclude-dir` does. */
  readonly skips?: (name: string, isFolder: boolean) => boolean;
  /** The names that a `visible` use reaches even if they are hidden or ignored, as `rg -g` does. */
  readonly restores?: (name: string) => boolean;
  /** Asks git which files a `tracked` use prints, since an old commit may hold others. Undefined if git fails. */
  readonly askGit?: () => FilesReached | undefined;
}

export interface FilesReached {
  /** Absolute. */
  readonly files: readonly string[];
  /** False if the search stopped at its limits. */
  readonly complete: boolean;
}

/** What a grant for similar commands names. */
export interface GrantScope {
  /** Equal for two commands if a grant for one may cover the other. Stable, so that it can be stored. */
  readonly key: string;
  /** The same for people: `git push to origin`, `curl GET http://localhost:3000`. */
  readonly label: string;
}

export interface Effects {
  readonly risk: Risk;
  /** One plain sentence on the risk, with no full stop: "Overwrites history on origin/main". */
  readonly summary: string;
  /**
   * It only reads, only inside the workspace, and `reads` is complete, so it may run unasked.
   * Path rules and credential files are the caller's to check, against `reads`.
   */
  readonly harmless: boolean;
  /** Redirections included. */
  readonly reads: readonly PathUse[];
  readonly writes: readonly PathUse[];
  /**
   * False if a path that it names could not be worked out: a variable, a glob past the limits, a `cd` to an
   * unknown place. What a build or a script goes on to open is never listed, and does not make this false.
   */
  readonly pathsComplete: boolean;
  readonly network: boolean;
  /** Set if it gives one of the user's Callkeeper decisions, to a sentence on what that would do. */
  readonly userDecision?: string;
}

/** One simple command. A wrapper such as `sudo`, `timeout` or `sh -c` is one with what it runs. */
export interface CommandAssessment extends Effects {
  /** The program and its arguments, without quotes, and with each expansion as it was written. */
  readonly words: readonly string[];
  /** The folder that it runs in. Absent if that is not known for sure. */
  readonly folder?: string;
  /**
   * A grant covers another command only if that has the same key and no higher risk. Absent if the command
   * is drastic or unknown, or can be granted only as part of its exact line. A harmless command needs none.
   */
  readonly grant?: GrantScope;
}

/** A whole line. Its risk and summary are those of its riskiest commands, and its paths those of all. */
export interface LineAssessment extends Effects {
  /**
   * In the order written, and never empty. Syntax that is not understood, such as a function definition,
   * is listed as an unknown command. So a line is covered if each entry is harmless or has a covered grant.
   */
  readonly commands: readonly CommandAssessment[];
}
