import { basename, dirname, join } from 'node:path';
import { Disk } from '../bash/disk';
import { absolutePath } from '../patterns/path-glob';
import type { WorkspacePaths } from '../state/workspace-paths';
import { isWithin } from '../tools/files/boundaries';
import { OWN_FILES, protectedKindOf } from '../tools/files/protected-files';
import type { CallFacts } from './call-facts';
import { followLinks, spellings, type NamedFile } from './named-files';

export interface ProtectedWrite {
  readonly path: string;
  /** What it changes, in words: "git's config or hooks". */
  readonly kind: string;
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
      elsewhere.find(({ path }) => isWithin(path.toLowerCase(), file.path.toLowerCase()))?.kind;
    if (kind) return { path: file.named, kind };
  }
  return undefined;
}

/** Spares a helper's call the search for links when its arguments are plain words. */
function looksLikePath({ path, named }: NamedFile, { request }: CallFacts): boolean {
  return path !== named || dirname(named) !== request.session.folder || basename(named).includes('.');
}

/** Where a project's protected files really are, if they are links, as when `.mcp.json` is kept in `config/`. */
function linkedFrom(folder: string, depth = 3): ProtectedWrite[] {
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
function hooksFolderOf(folder: string): ProtectedWrite[] {
  const config = new Disk().read(join(folder, '.git', 'config'))?.toString() ?? '';
  const named = /^[ \t]*hookspath[ \t]*=[ \t]*"?([^"\r\n]+)/im.exec(config)?.[1];
  const path = named && followLinks(absolutePath(folder, named.trim()));
  return path && path !== '/dev/null' ? [{ path, kind: "git's config or hooks" }] : [];
}
