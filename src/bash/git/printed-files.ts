import { join } from 'node:path';
import type { FilesReached } from '../assessment';
import { named, type Invocation, type NamedPath } from '../table/entry';
import { flagNames } from '../table/flags';
import { topFolder } from './pathspecs';

const SETTINGS = ['diff.relative', 'diff.autoRefreshIndex', 'log.showSignature'];
const NAMES_ONLY = ['--no-color', '--no-renames', '--name-only', '-z', '--format='];

/** Those of these flags that the command has. Each value is attached, so that none can pass for a flag. */
export function givenFlags(run: Invocation, flags: string): string[] {
  return flagNames(flags).flatMap((name) => {
    const values = run.values(name);
    if (values.length === 0) return run.has(name) ? [name] : [];
    const start = name === '-<n>' ? '-n' : name.startsWith('--') ? `${name}=` : name;
    return values.map((value) => start + value);
  });
}

export interface Diff {
  /** The verb and its flags. */
  readonly command: readonly string[];
  readonly operands: readonly string[];
}

/** The same reads, narrowed to the files that git names for this diff. It is asked once, and only on demand. */
export function printedBy(diff: Diff, paths: readonly NamedPath[], run: Invocation): NamedPath[] {
  let answer: { value?: FilesReached } | undefined;
  const askGit = () => (answer ??= { value: namesIn(diff, run) }).value;
  return paths.map((path) => ({ ...path, askGit }));
}

/** A file that is shown by its own hash has no name to judge it by, so it could be any. */
export function shownByHash(revisions: readonly string[], run: Invocation): NamedPath[] {
  const hashes = revisions.flatMap((word) => /^[\da-f]{4,64}(?=$|\^\{)/i.exec(word)?.[0] ?? []);
  const isBlob = (hash: string) => run.disk.git(run.folder, ['cat-file', '-t', hash], run.env) === 'blob\n';
  const askGit = () => ({ files: [], complete: !hashes.some(isBlob) && !run.disk.exhausted });
  const paths = hashes.length > 0 ? named('reads', [topFolder(run)], { recursive: 'tracked' }) : [];
  return paths.map((path) => ({ ...path, askGit }));
}

function namesIn({ command, operands }: Diff, run: Invocation): FilesReached | undefined {
  const { disk, folder, env } = run;
  const root = topFolder(run);
  const settings = SETTINGS.flatMap((name) => ['-c', `${name}=false`]);
  const output = disk.git(folder, [...settings, ...command, ...NAMES_ONLY, ...operands], env);
  if (output === undefined) return disk.exhausted ? { files: [], complete: false } : undefined;
  const names = new Set(output.split(/[\0\n]/).filter(Boolean));
  return { files: [...names].map((name) => join(root, name)), complete: true };
}
