import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { absolutePath } from '../patterns/path-glob';
import type { WorkspacePaths } from '../state/workspace-paths';
import { isWithin } from '../tools/files/boundaries';
import { isCredentialFile } from '../tools/files/credential-files';
import { OWN_FILES, protectedKindOf } from '../tools/files/protected-files';
import type { CallFacts } from './call-facts';
import { followLinks, namedFiles, spellings, statsOf, type NamedFile } from './named-files';

export interface ProtectedWrite {
  readonly path: string;
  /** What it changes, in words: "git's config or hooks". */
  readonly kind: string;
}

export interface CredentialRead extends NamedFile {
  /** `unsearched` is a folder that was too large to look through for credential files. */
  readonly certainty: 'reads' | 'names' | 'unsearched';
}

/** The first file that runs code or sets permissions among those that the call writes. */
export function findProtectedWrite(
  facts: CallFacts,
  paths: WorkspacePaths,
  configFiles: readonly string[],
): ProtectedWrite | undefined {
  const { action, tool } = facts.request;
  const guarded = action.paths?.find(({ place, access }) => place === 'guarded' && access === 'write');
  if (guarded) return { path: guarded.path, kind: OWN_FILES };
  const written: NamedFile[] = [
    ...facts.uses.filter(({ access }) => access === 'write'),
    ...(tool.helper !== null && !action.readOnly
      ? facts.arguments.filter((file) => looksLikePath(file, facts))
      : []),
    ...(facts.shell?.assessment.risk === 'reads' ? [] : mentionedInUnclearLine(facts)),
  ];
  if (written.length === 0) return undefined;

  const elsewhere = [
    ...[paths.home, ...configFiles].map((path) => ({ path: followLinks(path), kind: OWN_FILES })),
    ...paths.folders.flatMap((folder) => [...linkedFrom(folder), ...hooksFolderOf(folder)]),
  ];
  for (const file of written) {
    const kind =
      spellings(file).map(protectedKindOf).find(Boolean) ??
      elsewhere.find(({ path }) => isWithin(path.toLowerCase(), file.path.toLowerCase()))?.kind;
    if (kind) return { path: file.named, kind };
  }
  return undefined;
}

/** The well-known credential files whose lines the call may show or pass on. */
export function findCredentialReads(facts: CallFacts, paths: WorkspacePaths): CredentialRead[] {
  const isShell = facts.shell !== undefined;
  const state = isShell ? followLinks(paths.home) : undefined;
  const holdsCredentials = (file: NamedFile) =>
    spellings(file).some((path) => isCredentialFile(path)) || (state && isWithin(state, file.path));
  const isFolder = ({ path }: NamedFile) => statsOf(path)?.isDirectory();
  // An edit shows the lines around its change, so only the making of a new file reads nothing.
  const isEdit = ({ path }: NamedFile) => !isShell && (path.startsWith('ssh://') || statsOf(path));

  const read = facts.uses.filter((use) => use.contents && (use.access === 'read' || isEdit(use)));
  const { files, unsearched } = facts.below('read');
  const known = new Set(facts.uses.map(({ path }) => path));
  const named = [...facts.arguments.filter(({ path }) => !known.has(path)), ...mentionedInUnclearLine(facts)];
  const isNamed = (file: NamedFile) =>
    spellings(file).some((path) => isCredentialFile(path, { byEnding: statsOf(path) !== undefined }));

  const found: CredentialRead[] = [
    ...[...read, ...files.map((path) => ({ path, named: path }))]
      .filter((file) => holdsCredentials(file) && !isFolder(file))
      .map(({ path, named }) => ({ path, named, certainty: 'reads' as const })),
    ...named
      .filter((file) => isNamed(file) && !(isFolder(file) && !isCredentialFile(join(file.path, 'file'))))
      .map((file) => ({ ...file, certainty: 'names' as const })),
    ...unsearched.map((path) => ({ path, named: path, certainty: 'unsearched' as const })),
  ];
  return [...new Map(found.toReversed().map((file) => [file.path, file])).values()].reverse();
}

/** Spares a helper's call the search for links when its arguments are plain words. */
function looksLikePath({ path, named }: NamedFile, { request }: CallFacts): boolean {
  return path !== named || dirname(named) !== request.session.folder || basename(named).includes('.');
}

/** In `f=.env; cat $f` the path is not worked out, but it is there to see. */
function mentionedInUnclearLine({ shell }: CallFacts): NamedFile[] {
  if (!shell || shell.assessment.pathsComplete) return [];
  const words = shell.command.split(/[\s"'`=;&|<>(){},*]+/).filter((word) => word.includes('.'));
  return namedFiles(words, [shell.context.folder]);
}

/** Where a project's protected files really are, if they are links, as when `.mcp.json` is kept in `config/`. */
function linkedFrom(folder: string, depth = 3): ProtectedWrite[] {
  return entriesOf(folder).flatMap((entry) => {
    const path = join(folder, entry.name);
    const kind = entry.isSymbolicLink() || entry.isDirectory() ? protectedKindOf(path) : undefined;
    if (!kind) return [];
    const deeper = depth > 1 && (entry.name === 'hooks' || !folder.endsWith('.git'));
    const inside = deeper ? linkedFrom(path, depth - 1) : [];
    return entry.isSymbolicLink() ? [{ path: followLinks(path), kind }, ...inside] : inside;
  });
}

function entriesOf(folder: string) {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** A repository may keep its hooks in a folder of any name. */
function hooksFolderOf(folder: string): ProtectedWrite[] {
  const config = join(folder, '.git', 'config');
  if (!statsOf(config)?.isFile()) return [];
  const named = /^[ \t]*hookspath[ \t]*=[ \t]*"?([^"\r\n]+)/im.exec(readFileSync(config, 'utf8'))?.[1];
  const path = named && followLinks(absolutePath(folder, named.trim()));
  return path && path !== '/dev/null' ? [{ path, kind: "git's config or hooks" }] : [];
}
