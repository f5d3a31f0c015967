import { basename } from 'node:path';
import { isInside } from '../fs/paths';
import type { LineAssessment } from '../bash/assessment';

/** A call that may change any file, so that the whole tree is compared. */
export interface TreeScope {
  readonly kind: 'tree';
  /** The paths that it is known to write. */
  readonly paths: readonly string[];
  /** The command, in which any other file that it changes may be mentioned. */
  readonly text: string;
  /** Where the command runs. */
  readonly folder?: string;
  /** It writes nothing but `paths` and what is below them. */
  readonly isConfined: boolean;
  readonly irreversible: readonly string[];
}

/** A call that changes only the files that it names. */
export interface PathsScope {
  /** `own` stores its change set itself. `guessed` are a helper's arguments, which may be no paths at all. */
  readonly kind: 'own' | 'named' | 'guessed';
  readonly paths: readonly string[];
  readonly irreversible: readonly string[];
}

/** Where to look for what a call changes. */
export type Scope = { readonly kind: 'reads' } | TreeScope | PathsScope;

/** These write only to their operands and redirections. `sed -i.bak` also writes a name that begins with one. */
const PLAIN_WRITERS = /^(echo|printf|cat|tee|touch|rm|rmdir|mv|cp|mkdir|chmod|sed)$/;

export function scopeOfCommand(
  { command: text, folder }: { command: string; folder: string },
  assessment: LineAssessment,
): Scope {
  const { risk, writes, commands, pathsComplete } = assessment;
  if (risk === 'reads' && writes.length === 0) return { kind: 'reads' };
  const acting = commands.filter((command) => command.risk !== 'reads');
  const isConfined =
    pathsComplete &&
    acting.every(({ words, risk }) => risk !== 'unknown' && PLAIN_WRITERS.test(words[0] ?? ''));
  const irreversible = [
    ...acting.flatMap(({ words: [program], network, risk, summary, writes }) => {
      if (network) return `What it did over the network: ${summary}.`;
      if (program === 'git')
        return `What git keeps itself, such as commits, branches and the index: ${summary}.`;
      return risk === 'drastic' && writes.length === 0 ? `Its effects other than on files: ${summary}.` : [];
    }),
    ...writes
      .filter(({ inWorkspace, realPath }) => !inWorkspace && !realPath.startsWith('/dev/'))
      .map(({ path }) => `${path}, which is outside the workspace.`),
  ];
  const paths = writes.flatMap(({ path, realPath }) => (path === realPath ? [path] : [path, realPath]));
  return { kind: 'tree', paths, text, folder, isConfined, irreversible };
}

/** Whether the call is known to write this path, something in it, or a backup of it. */
export function writesTo({ paths }: TreeScope, path: string): boolean {
  return paths.some((named) => path.startsWith(named) || isInside(path, named));
}

export function mentions(scope: TreeScope, path: string): boolean {
  const isWritten = scope.paths.some((named) => isInside(named, path) || isInside(path, named));
  return isWritten || scope.text.split(/[\s"'`=;&|<>(),/\\]+/).includes(basename(path));
}
