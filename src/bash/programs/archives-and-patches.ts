import { each, named, unknown, type Family, type Invocation } from '../table/entry';

/** The line that names a changed file in a unified diff, in one from git, and in Codex's `apply_patch`. */
const FILE_HEADER = /^(?:\+\+\+ (?:b\/)?|diff --git a\/|rename to |\*\*\* (?:\w{1,9} File|Move to): )(\S+)/gm;

const existing = ({ disk, folder }: Invocation, names: readonly string[]) =>
  names.filter((name) => disk.stat(name, folder));

function packedPaths(run: Invocation) {
  const folder = run.values('-C').at(-1);
  const names = run.operands.map((name) => (folder && !name.startsWith('/') ? `${folder}/${name}` : name));
  return named('reads', existing(run, names), { recursive: 'all' });
}

function patchedPaths(run: Invocation) {
  const { disk, folder, operands, input } = run;
  const files = existing(run, [...operands, ...run.values('-i')]);
  const texts = files.map((name) => disk.read(disk.realPath(name, folder))?.toString() ?? '');
  const patch = [input?.text ?? '', ...operands, ...texts].join('\n');
  const changed = new Set([...patch.matchAll(FILE_HEADER)].flatMap(([, name]) => name ?? []));
  return [...named('reads', files), ...named('writes', run.has('--check --dry-run') ? [] : [...changed])];
}

/** They stay unknown, since their files cannot all be told. Rules and protected files see those that can. */
export const ARCHIVES_AND_PATCHES: Family = each({ anyFlags: true }, [
  unknown('tar', 'Packs or unpacks an archive', ['tar czf a.tgz src', 'tar -xf a.tgz'], {
    flags: '-c -t -x -j -J -v -z -f= -C=',
    operands: packedPaths,
  }),
  unknown('zip', 'Packs files into an archive', 'zip -r a.zip src', { operands: packedPaths }),
  unknown('patch|apply_patch', 'Applies a patch', 'patch -p1 -i a.txt', {
    flags: '-i= --dry-run',
    operands: patchedPaths,
  }),
  unknown('git apply', 'Applies a patch', 'git apply a.txt', { flags: '--check', operands: patchedPaths }),
]);
