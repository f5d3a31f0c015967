import { isPattern, modifiedFiles, pathspecsOf, topFolder, trackedPaths } from '../git/pathspecs';
import { gitConcern } from '../git/trust';
import {
  changes,
  drastic,
  hasOperands,
  isFolder,
  listed,
  named,
  orHere,
  reads,
  type Family,
  type Invocation,
} from '../table/entry';

/** For checkout, every operand after the first is a path, even one that has been deleted. */
function restoredPaths(run: Invocation): string[] {
  if (run.command === 'git restore') return [...run.operands];
  if (run.has('-b -B')) return [];
  const [first = ''] = pathspecsOf(run);
  return run.operands.filter((word, at) => at > 0 || word === first);
}

const reachesMany = (run: Invocation, paths: readonly string[]) =>
  paths.length > 1 || paths.some((name) => isPattern(name) || isFolder(run, name));

const discardCases = (many: string[], one: string) => {
  const operands = (run: Invocation) => trackedPaths(run, 'writes', restoredPaths(run));
  const says = (run: Invocation) => {
    const paths = restoredPaths(run);
    const exact = run.operands.length === paths.length && !run.has('-s --source -S --staged');
    return `Discards uncommitted changes in ${exact ? modifiedFiles(run, paths, listed(paths)) : listed(paths)}`;
  };
  return [
    drastic((run) => reachesMany(run, restoredPaths(run)), says, many, { operands }),
    changes(
      (run) => restoredPaths(run).length > 0,
      (run) => `Discards uncommitted changes in ${listed(restoredPaths(run))}`,
      one,
      { operands, key: (run) => ['--', ...run.operands], counterexamples: [one.replace('a.txt', 'b.txt')] },
    ),
  ];
};

const wholeTree = {
  operands: (run: Invocation) => named('writes', [topFolder(run)], { recursive: 'tracked' }),
};
const DISCARDS_ALL = 'Discards all uncommitted changes';
const IN_PROGRESS = '--continue --abort --skip --quit';

/** The git commands that change the index and the working tree. */
export const GIT_CHANGES: Family = [
  changes('git add', 'Stages changes', ['git add -A', 'git add a.txt src'], {
    flags: '-A -N -u -v --all --update --intent-to-add',
    keyFlags: '-f --force',
    // A forced folder brings its ignored files, such as `.env`, into the repository.
    operands: (run) => named('reads', run.operands, { recursive: run.has('-f --force') ? 'all' : undefined }),
    counterexamples: ['git add -f .env'],
  }),
  changes(
    'git commit',
    'Makes a commit',
    ['git commit -am x', `git commit -m "$(cat <<'EOF'\nIt's done\nEOF\n)"`],
    {
      flags: '-a -q -s -v -m= --all --quiet --signoff --message= --allow-empty --no-edit --fixup=',
      keyFlags: '-n --no-verify --no-gpg-sign --author= --date=',
      readFlags: '-F= --file=',
      operands: 'text',
      cases: [
        changes('--amend', 'Rewrites the last commit', 'git commit --amend --no-edit'),
        changes('-n --no-verify', 'Makes a commit, and skips its hooks', 'git commit --no-verify -m x'),
      ],
      counterexamples: [
        'git commit --amend',
        'git commit -nm x',
        'git commit -m "$TOKEN"',
        'git -C .. commit',
      ],
    },
  ),
  changes('git checkout', 'Switches branch', ['git checkout main', 'git checkout -b topic main'], {
    flags: '-q -t -b= --quiet --track --detach',
    operands: 'text',
    cases: [
      drastic('-f --force', DISCARDS_ALL, 'git checkout -f main', wholeTree),
      drastic('-B=', 'Resets a branch, which can lose its commits', 'git checkout -B main'),
      ...discardCases(
        ['git checkout -- .', 'git checkout src', "git checkout main '*.js'"],
        'git checkout -- a.txt',
      ),
    ],
    counterexamples: ['git checkout a.txt', 'git checkout --ours a.txt', 'git checkout -p'],
  }),
  changes('git switch', 'Switches branch', ['git switch main', 'git switch -c topic'], {
    flags: '-d -q -t -c= --create= --detach --quiet --track',
    operands: 'text',
    cases: [
      drastic('-f --force --discard-changes', DISCARDS_ALL, 'git switch -f main', wholeTree),
      drastic('-C= --force-create=', 'Resets a branch, which can lose its commits', 'git switch -C main'),
    ],
  }),
  changes('git restore', 'Restores files', 'git restore', {
    keyFlags: '-S -W -s= --staged --worktree --source=',
    cases: [
      changes(
        (run) => run.has('-S --staged') && !run.has('-W --worktree'),
        'Unstages %s',
        'git restore --staged .',
        {
          operands: 'text',
          counterexamples: ['git restore -SW a.txt', 'git restore a.txt'],
        },
      ),
      ...discardCases(['git restore .', 'git restore :/'], 'git restore a.txt'),
    ],
  }),
  changes('git reset', 'Unstages changes', ['git reset', 'git reset HEAD a.txt'], {
    flags: '-q --quiet --mixed --soft',
    operands: 'text',
    cases: [
      drastic('--hard --merge --keep', DISCARDS_ALL, 'git reset --hard HEAD~5', wholeTree),
      changes(
        (run) => hasOperands(run) && run.operands[0] !== 'HEAD' && pathspecsOf(run).length === 0,
        'Moves the branch to %s, and keeps the files as they are',
        'git reset --soft HEAD~1',
        { operands: 'key', counterexamples: ['git reset --soft HEAD~9'] },
      ),
    ],
    counterexamples: ['git reset HEAD~5', 'git reset --har'],
  }),
  drastic('git clean', 'Deletes untracked files for good', 'git clean -fdx', {
    flags: '-d -f -q -x -X -e= --force --exclude=',
    operands: (run) => named('writes', orHere(run.operands), { recursive: 'all' }),
    cases: [
      reads('-n --dry-run', 'Lists the files that git would delete', 'git clean -nd', {
        operands: 'text',
        looksOutside: true,
        concern: gitConcern,
        counterexamples: ['git clean -f', 'git clean -f -e -n', 'git clean -nf --no-dry-run'],
      }),
    ],
  }),
  changes('git rm', 'Deletes %s, which git can restore', 'git rm a.txt', {
    flags: '-q --quiet',
    operands: (run) => trackedPaths(run, 'writes', run.operands),
    key: ({ operands }) => operands,
    cases: [
      changes('--cached', 'Stops tracking %s', 'git rm -r --cached src', { operands: 'text' }),
      drastic('-f --force', 'Deletes %s, with any uncommitted changes', 'git rm -f a.txt'),
      drastic('-r', 'Deletes %s, with all that is in it', 'git rm -r src'),
    ],
  }),
  changes('git mv', 'Moves files: %s', 'git mv a.txt new.txt', {
    operands: (run) => [...named('reads', run.operands.slice(0, -1)), ...named('writes', run.operands)],
    cases: [drastic('-f --force', 'Moves a file over another: %s', 'git mv -f a.txt b.txt')],
  }),
  changes('git stash', 'Sets uncommitted changes aside', 'git stash -u', {
    flags: '-k -q -u -m= --include-untracked',
  }),
  changes('git stash push|save', 'Sets uncommitted changes aside', 'git stash push -m x', {
    flags: '-k -q -u -m= --include-untracked --keep-index --message=',
    operands: 'text',
    counterexamples: ['git stash drop', 'git stash push -a'],
  }),
  changes('git stash pop|apply', 'Brings stashed changes back', 'git stash pop', {
    flags: '-q --index',
    operands: 'text',
  }),
  drastic('git stash drop|clear', 'Deletes stashed changes for good', ['git stash drop', 'git stash clear']),
  changes('git merge', 'Merges %s', 'git merge --no-ff topic', {
    flags: '-q -m= --ff --ff-only --no-ff --no-edit --no-commit --squash',
    keyFlags: `${IN_PROGRESS} -s= -X= --no-verify`,
    operands: 'text',
    counterexamples: ['git merge --abort', 'git merge -X theirs topic'],
  }),
  changes('git cherry-pick|revert', 'Makes commits from %s', 'git revert --no-edit HEAD', {
    flags: '-n -x -m= --no-commit --no-edit',
    keyFlags: IN_PROGRESS,
    operands: 'text',
  }),
  changes('git rebase', "Rewrites this branch's commits", 'git rebase main', {
    flags: '-q --autostash',
    keyFlags: `${IN_PROGRESS} -i --autosquash --onto=`,
    operands: 'key',
    counterexamples: ['git rebase -x id main', 'git rebase --root', 'git rebase topic main'],
  }),
  changes('git init', 'Creates a repository', 'git init -b main', {
    flags: '-q -b= --initial-branch=',
    operands: 'writes',
  }),
  drastic('git filter-branch|filter-repo', 'Rewrites the whole history', 'git filter-branch --all'),
  drastic('git prune|gc', 'Deletes commits that no branch holds, for good', 'git gc --prune=now'),
  drastic(
    'git reflog expire|delete',
    'Deletes the record that lost commits are found by',
    'git reflog expire --all',
  ),
];
