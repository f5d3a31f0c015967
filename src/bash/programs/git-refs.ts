import { join } from 'node:path';
import { findRepository, textOf } from '../git/repository';
import { gitConcern } from '../git/trust';
import {
  changes,
  drastic,
  each,
  hasOperands,
  listed,
  named,
  reads,
  unknown,
  type Family,
  type Invocation,
} from '../table/entry';
import { checksSignatures, listsRepository, READS_REPOSITORY } from './git-reads';

function currentBranch({ folder, disk }: Invocation): string | undefined {
  const repository = findRepository(folder, disk);
  const head = repository && textOf(join(repository.gitFolder, 'HEAD'), disk);
  return head?.startsWith('ref: refs/heads/') ? head.slice('ref: refs/heads/'.length) : undefined;
}

/** A remote's URL may hold a login, so printing it counts as reading the file that it is in. */
const printsUrls = {
  operands: ({ folder, disk }: Invocation) => {
    const config = join(findRepository(folder, disk)?.commonFolder ?? folder, 'config');
    return named('reads', disk.inWorkspace(config) ? [config] : []);
  },
};

/** `origin/main` for `git push origin +topic:main`. */
function pushTargets(run: Invocation): string {
  const [remote, ...refspecs] = run.operands;
  if (!remote) return `the remote of ${currentBranch(run) ?? 'this branch'}`;
  const branches = refspecs
    .map((refspec) => refspec.slice(refspec.indexOf(':') + 1).replace(/^\+?(refs\/heads\/)?/, ''))
    .map((branch) => (branch === 'HEAD' ? (currentBranch(run) ?? branch) : branch));
  return branches.length > 0 ? listed(branches.map((branch) => `${remote}/${branch}`)) : remote;
}

const anyRefspec = (pattern: RegExp) => (run: Invocation) =>
  run.operands.slice(1).some((word) => pattern.test(word));
const overwritesHistory = (run: Invocation) => `Overwrites history on ${pushTargets(run)}`;
const deletesBranch = (run: Invocation) => `Deletes ${pushTargets(run)}`;

/** `git push` and `git push origin HEAD` go elsewhere once another branch is checked out. */
function pushedBranch(run: Invocation): string[] {
  const implicit = run.operands.length < 2 || anyRefspec(/^(HEAD|@)$/)(run);
  return implicit ? ['from', currentBranch(run) ?? 'HEAD'] : [];
}

const LISTING_FLAGS = '-l --list --contains= --merged= --no-merged= --points-at=';
const creates = (run: Invocation) => hasOperands(run) && !run.has(LISTING_FLAGS);
const listing = { concern: gitConcern, operands: listsRepository };
const changing = { operands: 'text' } as const;

const REMOTE_COMMANDS = each({ network: true, operands: 'key' }, [
  changes('git push', (run) => `Pushes commits to ${pushTargets(run)}`, 'git push -u origin topic', {
    flags: '-q -u -v --quiet --set-upstream --verbose',
    keyFlags: '--tags --follow-tags --all --no-verify',
    key: pushedBranch,
    cases: [
      changes('-n --dry-run', 'Shows what a push would do, and runs its hooks', 'git push -n origin topic', {
        counterexamples: ['git push origin topic'],
      }),
      drastic('-f --force --force-with-lease=? --mirror', overwritesHistory, [
        'git push --force origin main',
        'git push -uf origin main',
        'git push origin main --force-with-lease',
        'git -c a=b push -f',
      ]),
      drastic('-d --delete --prune', deletesBranch, 'git push origin --delete topic'),
      drastic(anyRefspec(/^\+/), overwritesHistory, 'git push origin +main'),
      drastic(anyRefspec(/^:/), deletesBranch, 'git push origin :topic'),
    ],
    counterexamples: [
      'git push origin main',
      'git push other topic',
      'git push origin topic:main',
      'git push --forc',
    ],
  }),
  changes('git fetch', 'Fetches commits', 'git fetch origin main', {
    flags: '-q -t -v --quiet --tags --no-tags --depth= --unshallow',
    keyFlags: '-p --prune --all',
    operands: 'text',
    key: ({ operands }) => operands.slice(0, 1),
    cases: [
      drastic(anyRefspec(/^\+/), 'Overwrites local branches', 'git fetch origin +main:main'),
      changes(anyRefspec(/:/), 'Fetches into local branches', 'git fetch origin main:main', {
        operands: 'key',
      }),
    ],
    counterexamples: ['git fetch --upload-pack=id origin', 'git fetch https://example.com/x'],
  }),
  changes('git pull', 'Fetches commits, and merges them', 'git pull --ff-only', {
    flags: '-q --quiet --ff-only --no-edit --no-rebase',
    keyFlags: '-r --rebase --autostash',
    cases: [drastic(anyRefspec(/^\+/), 'Overwrites local branches', 'git pull origin +main:main')],
  }),
  changes('git clone', 'Clones %s', 'git clone --depth 1 https://example.com/x', {
    flags: '-q -b= --branch= --depth= --quiet --single-branch',
    operands: ({ operands }) => named('writes', [operands[1] ?? '.']),
    key: ({ operands }) => operands,
  }),
  reads('git ls-remote', 'Lists the branches of a remote', 'git ls-remote origin', {
    flags: '--heads --tags',
    concern: gitConcern,
  }),
  changes('git submodule update', 'Fetches and checks out submodules', 'git submodule update --init', {
    keyFlags: '--init --recursive --remote',
  }),
]);

/** Who the author is runs nothing, and is often set before a first commit. */
function configFileWritten(run: Invocation) {
  const [key = '', value] = run.operands;
  if (value === undefined || /^(get|user\.(name|email))$/.test(key)) return [];
  const file = run.has('--global') ? join(run.env.HOME ?? '', '.gitconfig') : '.git/config';
  return named('writes', [file]);
}

/** The git commands for branches, tags, remotes and settings. */
export const GIT_REFS: Family = [
  ...REMOTE_COMMANDS,
  reads('git branch', READS_REPOSITORY, ['git branch', 'git branch -avv', "git branch --list 'a*'"], {
    ...listing,
    flags: `${LISTING_FLAGS} -a -r -v --all --remotes --verbose --show-current --no-color --sort= --format=`,
    cases: [
      drastic('-D', 'Deletes the branch %s, merged or not', 'git branch -D main', changing),
      drastic(
        '-f --force -M -C',
        'Overwrites or deletes a branch by force: %s',
        'git branch -df main',
        changing,
      ),
      changes('-d --delete', 'Deletes the branch %s', 'git branch -d topic', { operands: 'key' }),
      changes('-m --move', 'Renames a branch: %s', 'git branch -m topic', { operands: 'key' }),
      checksSignatures("git branch --format='%(signature)'"),
      changes(creates, 'Creates the branch %s', 'git branch topic', changing),
    ],
    counterexamples: ['git branch -v topic', 'git branch --unset-upstream', 'git branch --edit-description'],
  }),
  reads('git tag', READS_REPOSITORY, ['git tag', "git tag -l 'v*'"], {
    ...listing,
    flags: `${LISTING_FLAGS} -n=? --sort=`,
    cases: [
      drastic('-d --delete -f --force', 'Deletes or moves the tag %s', 'git tag -d v1', changing),
      changes('-a -m= --annotate --message=', 'Creates the tag %s', 'git tag -a v1 -m x', changing),
      checksSignatures('git tag --sort=signature'),
      changes(creates, 'Creates the tag %s', 'git tag v1', changing),
    ],
  }),
  reads('git remote', READS_REPOSITORY, 'git remote', {
    concern: gitConcern,
    flags: '-v --verbose',
    cases: [reads('-v --verbose', READS_REPOSITORY, 'git remote --verbose', printsUrls)],
  }),
  reads('git remote get-url', READS_REPOSITORY, 'git remote get-url origin', { ...listing, ...printsUrls }),
  changes('git remote add|rename', 'Changes the remotes: %s', 'git remote add up https://example.com/x', {
    operands: 'key',
  }),
  drastic('git remote set-url|remove|rm', 'Changes where pushes go: %s', 'git remote set-url origin x'),
  unknown(
    'git config',
    "Changes git's settings, which can make it run programs",
    'git config core.pager id',
    {
      operands: configFileWritten,
      cases: [
        drastic(
          '--global --system',
          "Reads or changes git's settings for every repository",
          'git config --global a.b c',
        ),
        reads(
          (run) => run.operands.length === 1 && /^user\.(name|email)$/.test(run.operands[0] ?? ''),
          READS_REPOSITORY,
          ['git config user.name', 'git config --get user.email'],
          listing,
        ),
        reads('-l --list --get', "Prints git's settings, which may hold credentials", 'git config -l', {
          operands: 'key',
          looksOutside: true,
        }),
      ],
    },
  ),
  changes('git worktree add', 'Checks a branch out in another folder: %s', 'git worktree add new topic', {
    flags: '-b= --detach',
    operands: ({ operands }) => named('writes', operands.slice(0, 1)),
  }),
  drastic('git worktree remove', 'Deletes the worktree %s', 'git worktree remove -f x'),
  drastic('git update-ref', 'Moves or deletes a branch, with no checks', 'git update-ref -d refs/heads/main'),
];
