import { basename, dirname, join } from 'node:path';
import { isInside } from '../fs/paths';
import { Disk } from '../bash/disk';
import { programName } from '../bash/words';
import { absolutePath } from '../patterns/path-glob';
import type { WorkspacePaths } from '../state/workspace-paths';
import { OWN_FILES, protectedKindOf } from '../tools/files/protected-files';
import type { CallFacts, ShellFacts } from './call-facts';
import { followLinks, spellings, type NamedFile } from './named-files';

interface ProtectedPath {
  readonly path: string;
  /** What it changes, in words: "git's config or hooks". */
  readonly kind: string;
}

export interface ProtectedWrite extends ProtectedPath {
  /** False if the call only names it. */
  readonly isSure: boolean;
}

/** Programs that exist to write the files that they name, though the table cannot tell which of them. */
const WRITES_FILES = /^(install|tar|unzip|7z|cpio|patch|sponge|scp|ed|ex|n?vim?)$/;
const EDITS_IN_PLACE = /^-\w{0,8}i|^--in-?place/;

/** The first file that runs code or sets permissions among those that the call writes, of `onlyKind` if given. */
export function findProtectedWrite(
  facts: CallFacts,
  paths: WorkspacePaths,
  configFiles: readonly string[],
  onlyKind?: string,
): ProtectedWrite | undefined {
  const { action, tool } = facts.request;
  const guarded = action.paths?.find(({ place, access }) => place === 'guarded' && access === 'write');
  if (guarded) return { path: guarded.path, kind: OWN_FILES, isSure: true };
  const sure: NamedFile[] = facts.uses.filter(({ access }) => access === 'write');
  const mayWriteArguments = facts.shell
    ? runsUnlistedWriter(facts.shell)
    : tool.helper !== null && !action.readOnly;
  const written = [
    ...sure,
    ...(mayWriteArguments ? facts.arguments.filter((file) => looksLikePath(file, facts)) : []),
    ...(facts.shell ? linkTargets(facts.shell) : []),
    ...(facts.shell?.assessment.risk === 'reads' ? [] : facts.mentioned),
  ];
  if (written.length === 0) return undefined;

  const elsewhere = [
    ...[paths.home, ...configFiles].map((path) => ({ path: followLinks(path), kind: OWN_FILES })),
    ...paths.folders.flatMap((folder) => [...linkedFrom(folder), ...hooksFolderOf(folder)]),
  ];
  for (const file of written) {
    const kind =
      spellings(file).map(protectedKindOf).find(Boolean) ??
      elsewhere.find(({ path }) => isInside(path.toLowerCase(), file.path.toLowerCase()))?.kind;
    if (kind && (onlyKind ?? kind) === kind) return { path: file.named, kind, isSure: sure.includes(file) };
  }
  return undefined;
}

/** A new link is another name to write by, which the rest of the line may use at once. */
function linkTargets({ assessment }: ShellFacts): NamedFile[] {
  return assessment.commands
    .filter(({ words }) => programName(words[0] ?? '') === 'ln')
    .flatMap(({ reads }) => reads.map(({ path, realPath }) => ({ path: realPath, named: path })));
}

function runsUnlistedWriter({ analysis }: ShellFacts): boolean {
  return analysis.commands.some(({ words }) => {
    const name = programName(words[0]?.text ?? '');
    const inPlace = /^(perl|ruby|yq|gawk)$/.test(name) && words.some(({ text }) => EDITS_IN_PLACE.test(text));
    return inPlace || WRITES_FILES.test(name);
  });
}

/** Spares a helper's call the search for links when its arguments are plain words or prose. */
function looksLikePath({ path, named }: NamedFile, { request }: CallFacts): boolean {
  if (path !== named || dirname(named) !== request.session.folder || protectedKindOf(named)) return true;
  return /^[^\s.]*\.\S*$/.test(basename(named));
}

/** Where a project's protected files really are, if they are links, as when `.mcp.json` is kept in `config/`. */
function linkedFrom(folder: string, depth = 3): ProtectedPath[] {
  return new Disk().entries(folder).flatMap((entry) => {
    const path = join(folder, entry.name);
    const kind = entry.isSymbolicLink() || entry.isDirectory() ? protectedKindOf(path) : undefined;
    if (!kind) return [];
    const deeper = depth > 1 && (entry.name === 'hooks' || !folder.endsWith('.git'));
    const inside = deeper ? linkedFrom(path, depth - 1) : [];
    return entry.isSymbolicLink() ? [{ path: followLinks(path), kind }, ...inside] : inside;
  });
}

/** A repository may keep its hooks in a folder of any name. */
function hooksFolderOf(folder: string): ProtectedPath[] {
  const config = new Disk().read(join(folder, '.git', 'config'))?.toString() ?? '';
  const named = /^[ \t]*hookspath[ \t]*=[ \t]*"?([^"\r\n]+)/im.exec(config)?.[1];
  const path = named && followLinks(absolutePath(folder, named.trim()));
  return path && path !== '/dev/null' ? [{ path, kind: "git's config or hooks" }] : [];
}
