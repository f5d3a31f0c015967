import { join } from 'node:path';
import { isInside, isRemote } from '../fs/paths';
import { Disk } from '../bash/disk';
import type { WorkspacePaths } from '../state/workspace-paths';
import { isCredentialFile } from '../tools/files/credential-files';
import type { CallFacts, FileUse } from './call-facts';
import { followLinks, spellings, statsOf, type NamedFile } from './named-files';

export interface CredentialRead extends NamedFile {
  /** `unsearched` is a folder that was too large to look through for credential files. */
  readonly certainty: 'reads' | 'names' | 'unsearched';
}

/** The well-known credential files whose lines the call may show or pass on, the surest first. */
export function findCredentialReads(facts: CallFacts, paths: WorkspacePaths): CredentialRead[] {
  // The file tools refuse the state folder themselves.
  const state = facts.shell && followLinks(paths.home);
  const isCredential = (path: string) =>
    isCredentialFile(path) || (!!state && isInside(state, path)) || isGitConfigWithLogin(path);
  const found = new Map<string, CredentialRead>();
  const add = ({ path, named }: NamedFile, certainty: CredentialRead['certainty']) =>
    found.has(path) || found.set(path, { path, named, certainty });

  for (const use of facts.uses) {
    const isRead = spellings(use).some(isCredential) && showsLines(use, facts);
    if (isRead && !statsOf(use.path)?.isDirectory()) add(use, 'reads');
  }
  const { files, unsearched } = facts.below('read');
  for (const path of files)
    if (isCredential(path) && !holdsNoSecret(path)) add({ path, named: path }, 'reads');

  const known = new Set(facts.uses.map(({ path }) => path));
  const guesses = [...facts.arguments.filter(({ path }) => !known.has(path)), ...facts.mentioned];
  for (const file of guesses) if (spellings(file).some(namesCredentials)) add(file, 'names');
  for (const path of unsearched) add({ path, named: path }, 'unsearched');
  return [...found.values()];
}

/** An edit shows the lines around its change, so of a file tool's writes only a new file reads nothing. */
function showsLines({ access, contents, path }: FileUse, { shell }: CallFacts): boolean {
  if (access === 'read') return contents;
  return !shell && (isRemote(path) || statsOf(path) !== undefined);
}

/** For text that may be no path at all. A folder counts if it is one like `.ssh`, and not a Python `.env`. */
function namesCredentials(path: string): boolean {
  if (!isCredentialFile(path)) return false;
  const stats = statsOf(path);
  return stats?.isDirectory()
    ? isCredentialFile(join(path, 'file'))
    : isCredentialFile(path, { byEnding: !!stats });
}

/** A clone made with a token keeps it in the remote's URL, or in a header. */
function isGitConfigWithLogin(path: string): boolean {
  if (!/[\\/]\.git[\\/]config$/.test(path)) return false;
  const text = new Disk().read(path)?.toString() ?? '';
  return /https?:\/\/([^\s/@:]{0,64}:[^\s/@]{1,512}|[^\s/@]{32,512})@|^[ \t]*extraheader/im.test(text);
}

/** Projects often commit these two kinds with nothing secret in them, and every `git diff` would then ask. */
function holdsNoSecret(path: string): boolean {
  if (!/\.(npmrc|pem)$/.test(path)) return false;
  const disk = new Disk();
  const text = disk.read(path)?.toString();
  if (text === undefined || disk.exhausted) return false;
  if (path.endsWith('.pem')) return text.includes('BEGIN CERTIFICATE') && !text.includes('PRIVATE KEY');
  const hasLogin = (line: string) =>
    /auth|password|token|key|:\/\/.{0,200}@/i.test(line) && !/=\s*\$\{\w+\}\s*$/.test(line);
  return !text.split('\n').some(hasLogin);
}
