import { basename } from 'node:path';
import {
  changes,
  drastic,
  each,
  isFolder,
  listed,
  named,
  unknown,
  type Family,
  type Invocation,
  type NamedPath,
} from '../table/entry';
import { HOLE } from '../words';

const sourcesOf = ({ operands }: Invocation) => operands.slice(0, -1);

/** A copy into a folder lands under its source's name. */
function destinationsOf(run: Invocation): string[] {
  const last = run.operands.at(-1) ?? '.';
  return isFolder(run, last) ? sourcesOf(run).map((name) => `${last}/${basename(name)}`) : [last];
}

function transferPaths(run: Invocation): NamedPath[] {
  const more = { recursive: sourcesOf(run).some((name) => isFolder(run, name)) ? 'all' : undefined } as const;
  return [
    ...named('reads', sourcesOf(run), more),
    ...named('writes', run.command === 'mv' ? sourcesOf(run) : [], more),
    ...named('writes', destinationsOf(run), more),
  ];
}

const replacesFile = (run: Invocation) => destinationsOf(run).some((name) => run.disk.stat(name, run.folder));
const carriesFolder = (run: Invocation) => sourcesOf(run).some((name) => isFolder(run, name));
const leavesWorkspace = ({ operands, disk, folder }: Invocation) =>
  operands.some((name) => !disk.inWorkspace(disk.realPath(name, folder)));

const transferCases = (program: string, verb: string) => [
  unknown(
    (run) => run.unordered.has(run.operands.at(-1) ?? ''),
    `${verb} files onto one of several that a glob matches`,
    `${program} *.txt`,
  ),
  drastic(
    (run) => replacesFile(run) && carriesFolder(run),
    (run) => `${verb} a folder over what is in ${listed(destinationsOf(run))}`,
    `${program} src/. pkg`,
  ),
  changes(replacesFile, (run) => `Overwrites ${listed(destinationsOf(run))}`, `${program} a.txt b.txt`, {
    overwrites: true,
    counterexamples: [`${program} a.txt package.json`],
  }),
  changes(carriesFolder, `${verb} a folder: %s`, `${program} src lib`, { overwrites: true }),
];

const afterMode = (run: Invocation) =>
  named('writes', run.operands.slice(1), { recursive: run.has('-R --recursive') ? 'all' : undefined });

export const FILE_CHANGES: Family = each({ utility: true, operands: 'writes' }, [
  changes('mkdir', 'Creates %s', 'mkdir -p a/b', {
    flags: '-p -v --parents',
    counterexamples: ['mkdir ~/x'],
  }),
  changes('touch', 'Creates or touches %s', 'touch new.txt', { flags: '-a -c -m' }),
  changes('tee', 'Writes %s', 'tee new.txt', { keyFlags: '-a --append', overwrites: true }),
  changes('cp', 'Copies files: %s', 'cp a.txt new.txt', {
    flags: '-a -f -n -p -r -R -v --recursive',
    operands: transferPaths,
    cases: transferCases('cp', 'Copies'),
    counterexamples: ['cp a.txt b.txt', 'cp a.txt ~/x', 'cp secret-link new.txt', 'cp -t .. a.txt'],
  }),
  changes('mv', 'Moves files: %s', 'mv a.txt new.txt', {
    flags: '-f -n -v',
    operands: transferPaths,
    cases: [
      drastic(leavesWorkspace, 'Moves files into or out of the workspace: %s', 'mv a.txt /dev/null'),
      ...transferCases('mv', 'Moves'),
    ],
    counterexamples: ['mv a.txt b.txt', 'mv src new', 'mv a.txt /dev/null', 'mv a.txt ../x'],
  }),
  changes('ln', 'Makes a link: %s', 'ln -s a.txt new.txt', {
    keyFlags: '-s -f -n',
    operands: (run) => [...named('reads', sourcesOf(run)), ...named('writes', destinationsOf(run))],
    key: ({ operands }) => operands,
    overwrites: true,
  }),
  changes('rm|unlink', 'Deletes %s', ['rm a.txt', 'rm -f a.txt'], {
    flags: '-f -v --force',
    overwrites: true,
    cases: [
      drastic('-r -R --recursive', 'Deletes %s, with all that is in it', ['rm -rf src', 'rm src -R'], {
        recursive: true,
      }),
      drastic(
        ({ operands }) => operands.some((name) => name.includes(HOLE)),
        'Deletes files that are only known when it runs',
        'rm $files',
      ),
      drastic(leavesWorkspace, 'Deletes %s, outside the workspace', 'rm ../outside/secret'),
      drastic(
        ({ unordered }) => unordered.size > 0,
        ({ operands }) => `Deletes ${operands.length} files: ${listed(operands)}`,
        'rm *.txt',
      ),
    ],
    counterexamples: ['rm b.txt', 'rm --rec src', 'ls | xargs rm', 'sudo rm a.txt'],
  }),
  changes('rmdir', 'Deletes the empty folder %s', 'rmdir src'),
  changes('chmod', 'Changes permissions: %s', 'chmod +x a.txt', {
    flags: '-v',
    operands: afterMode,
    key: ({ operands }) => operands.slice(0, 1),
    cases: [drastic('-R --recursive', 'Changes the permissions of everything below: %s', 'chmod -R 777 .')],
    counterexamples: ['chmod 777 a.txt', 'chmod u+s a.txt'],
  }),
  drastic('chown|chgrp', 'Changes who owns files: %s', 'chown -R me src', {
    flags: '-R --recursive',
    operands: afterMode,
  }),
  drastic('truncate|shred', 'Destroys the contents of %s', 'truncate -s 0 a.txt', { flags: '-s= -n= -u -z' }),
  drastic('dd', 'Copies raw bytes over a file or a disk', 'dd if=a.txt of=b.txt', {
    operands: ({ operands }) =>
      operands
        .filter((word) => /^[io]f=/.test(word))
        .flatMap((word) => named(word.startsWith('if') ? 'reads' : 'writes', [word.slice(3)])),
  }),
  unknown('rsync', 'Copies files, perhaps to or from another machine', 'rsync -a src/ lib', {
    anyFlags: true,
    operands: transferPaths,
    network: true,
    cases: [
      drastic(
        '--delete --del',
        'Deletes what the destination has and the source lacks',
        'rsync --delete a b',
      ),
    ],
  }),
]);
