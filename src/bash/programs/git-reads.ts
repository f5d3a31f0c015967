import { pathInRevision, pathspecsOf, topFolder, trackedPaths } from '../git/pathspecs';
import { givenFlags, printedBy, shownByHash } from '../git/printed-files';
import { findRepository } from '../git/repository';
import { gitConcern } from '../git/trust';
import {
  each,
  named,
  orHere,
  reads,
  unknown,
  type Family,
  type Invocation,
  type NamedPath,
} from '../table/entry';
import { HOLE } from '../words';

export const READS_REPOSITORY = 'Only reads the repository';
export const listsRepository = (run: Invocation) => named('lists', [run.folder, topFolder(run)]);

const SUMMARY_FLAGS =
  '-s --no-patch --stat=? --shortstat --numstat --name-only --name-status --summary --quiet';
const PATCH_FLAGS = '-p -u --patch -U=? --unified=? --word-diff=? --check';
const DIFF_FLAGS = `${SUMMARY_FLAGS} ${PATCH_FLAGS} -b -w -z -M=? --color=? --no-color --diff-filter= --no-ext-diff
  --no-textconv --no-renames --find-renames=? --ignore-all-space --ignore-space-change --patience --histogram`;
const REVISION_FLAGS = `-<n> -n= -i --max-count= --skip= --all --branches=? --tags=? --remotes=? --since= --after=
  --until= --before= --author= --committer= --grep= --merges --no-merges --first-parent --reverse --left-right`;
const FORMAT_FLAGS =
  '--oneline --graph --decorate=? --no-decorate --abbrev-commit --date= --format=? --pretty=?';

/** The flags that choose which commits and files a diff has. */
const SELECTING_FLAGS = `${REVISION_FLAGS} -S= -G= --follow --diff-filter= --cached --staged --merge-base`;

/** The contents that a diff shows. `patch` says whether it shows them unless told otherwise. */
const diffPaths =
  (patch: boolean) =>
  (run: Invocation): NamedPath[] => {
    const revisions = run.operands.slice(0, run.dashesAt);
    const blobs = revisions.flatMap((word) => pathInRevision(run, word) ?? []);
    const shows = run.has(PATCH_FLAGS) || (patch && !run.has(SUMMARY_FLAGS));
    const onlyBlobs = blobs.length > 0 && blobs.length === run.operands.length;
    // Outside a repository, `git diff a b` compares any two folders.
    const reach = findRepository(run.folder, run.disk) ? 'tracked' : 'all';
    const tracked = trackedPaths(run, shows && !onlyBlobs ? 'reads' : 'lists', pathspecsOf(run), reach);
    const diff = {
      command: [...run.command.split(' ').slice(1), ...givenFlags(run, SELECTING_FLAGS)],
      operands: [
        ...revisions,
        ...(run.dashesAt === undefined ? [] : ['--', ...run.operands.slice(run.dashesAt)]),
      ],
    };
    const printed = reach === 'tracked' && shows && !onlyBlobs ? printedBy(diff, tracked, run) : [];
    const isExact = printed.length > 0 && blobs.length === 0 && !run.afterChanges;
    return [
      ...listsRepository(run),
      ...named('reads', blobs, { recursive: run.command === 'git show' ? undefined : reach }),
      ...printed,
      ...(reach === 'tracked' ? shownByHash(revisions, run) : []),
      ...(isExact ? [] : tracked),
    ];
  };

function grepPaths(run: Invocation): NamedPath[] {
  const from = run.has('-e') ? 0 : 1;
  const pathspecs = pathspecsOf(run, from);
  const trees = run.operands.slice(from).flatMap((word) => pathInRevision(run, word) ?? []);
  const tracked = trackedPaths(run, 'reads', trees.length > 0 ? [...pathspecs, ...trees] : orHere(pathspecs));
  // A revision holds the tracked files, and those in which it differs from the index.
  const older = run.operands
    .slice(from, run.dashesAt)
    .filter((word) => !pathspecs.includes(word))
    .map((revision) => [revision.replace(/:.*/, ''), '--', ...orHere(pathspecs)])
    .flatMap((operands) => printedBy({ command: ['diff', '--cached'], operands }, tracked, run));
  return [...listsRepository(run), ...tracked, ...older];
}

export const checksSignatures = (example: string) =>
  unknown(
    (run) => run.values('--format --pretty --sort').some((format) => /%[-+ ]?G|signature/.test(format)),
    'Runs a program that checks signatures',
    example,
  );

export const GIT_READS: Family = [
  { sharedBy: 'git', beforeVerbOnly: true, folderFlag: '-C', flags: '-C= -P --no-pager --no-optional-locks' },
  reads('git --version|version', 'Only prints a version', 'git --version'),
  ...each({ concern: gitConcern, operands: listsRepository }, [
    reads('git status', READS_REPOSITORY, ['git status', 'git -C src status -sb'], {
      flags: '-b -s -z -u=? --branch --short --porcelain=? --untracked-files=? --ignored=?',
      counterexamples: [
        'git -c core.fsmonitor=id status',
        'git -C .. status',
        'GIT_DIR=x git status',
        'git status -v',
      ],
    }),
    reads('git diff', READS_REPOSITORY, ['git diff', 'git diff --stat HEAD', 'git diff --cached -- src'], {
      flags: `${DIFF_FLAGS} --cached --staged --exit-code --merge-base`,
      operands: diffPaths(true),
      counterexamples: [
        'git diff --output=a.txt',
        'git diff --ext-diff',
        'git diff --no-index a.txt b.txt',
        'git diff a.txt ../outside/secret',
      ],
    }),
    reads('git log', READS_REPOSITORY, ['git log --oneline -5', 'git log -p -- a.txt'], {
      flags: `${DIFF_FLAGS} ${REVISION_FLAGS} ${FORMAT_FLAGS} -S= -G= --follow`,
      operands: diffPaths(false),
      cases: [checksSignatures("git log --format='%G?'")],
      counterexamples: ['git log --output=a.txt', 'git log --show-signature'],
    }),
    reads('git show', READS_REPOSITORY, ['git show --stat HEAD', 'git show HEAD:a.txt'], {
      flags: `${DIFF_FLAGS} ${FORMAT_FLAGS}`,
      operands: diffPaths(true),
      cases: [checksSignatures('git show --pretty=%GG')],
    }),
    reads('git stash show', READS_REPOSITORY, 'git stash show -p', {
      flags: DIFF_FLAGS,
      operands: diffPaths(false),
    }),
    reads('git stash|worktree list', READS_REPOSITORY, 'git stash list', { operands: undefined }),
    reads('git grep', 'Only searches files', ['git grep -n x', 'git grep -e x -- src'], {
      flags:
        '-c -E -F -h -i -I -l -L -n -o -P -v -w -e= -A= -B= -C= --cached --count --line-number --name-only',
      operands: grepPaths,
      cases: [
        unknown(
          (run) => !run.has('-e') && (run.unordered.has(run.operands[0] ?? '') || run.operands[0] === '('),
          'Searches for a pattern that Callkeeper cannot tell from its files',
          'git grep *.txt',
        ),
      ],
      counterexamples: ['git grep -O x', 'git grep --no-index x', 'git grep --untracked x'],
    }),
    reads('git blame', READS_REPOSITORY, 'git blame -L 1,2 a.txt', {
      flags: '-e -l -s -w -L= --date= --porcelain --line-porcelain',
      operands: (run) => [...listsRepository(run), ...named('reads', run.operands)],
      counterexamples: ['git blame --contents secret-link a.txt'],
    }),
    reads('git cat-file', READS_REPOSITORY, 'git cat-file -p HEAD:a.txt', {
      flags: '-e -p -s -t',
      operands: (run) =>
        named(
          'reads',
          run.operands.map((word) => pathInRevision(run, word) ?? HOLE),
        ),
      counterexamples: [
        'git cat-file -p 1a2b3c',
        'git cat-file --batch',
        'git cat-file --filters HEAD:a.txt',
      ],
    }),
    reads('git ls-files', READS_REPOSITORY, 'git ls-files -o --exclude-standard', {
      flags:
        '-c -d -m -o -s -z --cached --deleted --modified --others --stage --exclude-standard --error-unmatch',
    }),
    reads('git ls-tree', READS_REPOSITORY, 'git ls-tree -r HEAD', { flags: '-d -l -r -t --name-only' }),
    reads('git check-ignore', READS_REPOSITORY, 'git check-ignore -v a.txt', { flags: '-q -v' }),
    reads('git rev-parse', READS_REPOSITORY, 'git rev-parse --abbrev-ref HEAD', {
      flags: '-q --abbrev-ref=? --short=? --verify --git-dir --show-toplevel --is-inside-work-tree',
    }),
    reads('git rev-list', READS_REPOSITORY, 'git rev-list --count HEAD', {
      flags: `${REVISION_FLAGS} --count`,
    }),
    reads('git shortlog', READS_REPOSITORY, 'git shortlog -sn HEAD', {
      flags: '-e -n -s --all --no-merges --since=',
    }),
    reads('git merge-base', READS_REPOSITORY, 'git merge-base HEAD main', { flags: '--is-ancestor' }),
    reads('git describe', READS_REPOSITORY, 'git describe --always', {
      flags: '--always --long --tags --abbrev=?',
    }),
    reads('git show-ref', READS_REPOSITORY, 'git show-ref --heads', { flags: '--heads --tags' }),
    reads('git reflog', READS_REPOSITORY, 'git reflog -5', {
      flags: '-<n> -n= --date=',
      operands: undefined,
    }),
  ]),
];
