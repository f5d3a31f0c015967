import { join, sep } from 'node:path';
import { isInside } from '../../fs/paths';
import { type Disk } from '../disk';
import type { Concern, Invocation } from '../table/entry';
import { expandHome, readGitConfig, readUserConfig, type GitConfig, type GitSetting } from './config';
import { submodulePaths } from './index-file';
import { findRepository, repositoryAt, textOf, type Repository } from './repository';

const MAX_SUBMODULE_DEPTH = 4;

/** The settings that can make a command that only reads start a program. */
const RUNS_PROGRAM =
  /^(core\.(fsmonitor|pager|alternaterefscommand)|pager\..*|diff\.(external|textconv|command)|filter\.(clean|smudge|process)|gpg\.program|merge\.driver|hook\.command)$/;
const NAMES_NO_PROGRAM = /^(core\.(fsmonitor|pager)|pager\.[\w-]+)=(|true|false|0|1|cat|less)$/;
const GIT_LFS = /^git-lfs (clean|smudge|filter-process)( --skip)?( -- %f)?$/;
const READS_FILE = /^(blame\.ignorerevsfile|mailmap\.file|diff\.orderfile)$/;
const FETCHES_LAZILY = /^(extensions\.partialclone|remote\.promisor)$/;
const REDIRECTS_GIT =
  /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|(ALTERNATE_)?OBJECT_DIRECTOR\w+|EXTERNAL_DIFF|CONFIG|CONFIG_PARAMETERS|TRACE\w*)$/;

const runsOtherCode = (why: string): Concern => ({ risk: 'unknown', summary: `Runs git ${why}` });
const readsMore = (why: string): Concern => ({ risk: 'reads', summary: `Reads with git, ${why}` });
const SHIPPED = runsOtherCode('with a config that the project itself ships, which can run programs');

/** A clone can bring any file in the workspace, except those in a folder named `.git`. */
function isShipped(realPath: string, disk: Disk): boolean {
  const folder = disk.workspaceFolders.find((each) => isInside(each, realPath));
  return folder !== undefined && !realPath.slice(folder.length).split(sep).includes('.git');
}

/** Git runs a setting's command in the top folder, so a relative path in it is the project's. */
function namesProjectFile({ value }: GitSetting, root: string, { disk, env }: Invocation): boolean {
  if (/\b(npx|npm|pnpm|yarn|make|uv|poetry|bundle)\b/.test(value)) return true;
  const programs = (env.PATH ?? '').split(':').filter((each) => disk.inWorkspace(disk.realPath(each, root)));
  return value
    .split(/[\s'"=;|&!]+/)
    .filter(Boolean)
    .flatMap((word) =>
      [root, ...programs].map((from) => disk.realPath(expandHome(word, env), disk.realPath(from, root))),
    )
    .some((path) => disk.inWorkspace(path) && disk.lstat(path)?.isFile());
}

function concernAt(
  repository: Repository,
  user: GitConfig,
  run: Invocation,
  depth: number,
): Concern | undefined {
  const { root, gitFolder, commonFolder, irregular } = repository;
  const { disk, env } = run;
  const own = readGitConfig([join(commonFolder, 'config'), join(gitFolder, 'config.worktree')], env, disk);
  if (irregular || [gitFolder, commonFolder, ...own.files].some((path) => isShipped(path, disk)))
    return SHIPPED;
  if (own.unreadable) return runsOtherCode('with a config that Callkeeper cannot read');

  const runsProgram = ({ key, value }: GitSetting) =>
    RUNS_PROGRAM.test(key) && !NAMES_NO_PROGRAM.test(`${key}=${value}`) && !GIT_LFS.test(value);
  const running =
    own.settings.find(runsProgram) ??
    user.settings.find((each) => runsProgram(each) && namesProjectFile(each, root, run));
  if (running) return runsOtherCode(`where its setting ${running.key} starts another program`);

  const settings = [...user.settings, ...own.settings];
  const pathsOf = (key: RegExp, from: string, among = settings) =>
    among
      .filter((each) => key.test(each.key))
      .map(({ value }) => disk.realPath(expandHome(value, env), from));
  if (pathsOf(/^core\.worktree$/, gitFolder).some((path) => path !== root)) return SHIPPED;
  // `git status` and `git diff` run this hook when they refresh the index.
  const hookFolders = [join(commonFolder, 'hooks'), ...pathsOf(/^core\.hookspath$/, root)];
  if (hookFolders.some((folder) => disk.lstat(join(folder, 'post-index-change')))) {
    return runsOtherCode('where a post-index-change hook starts another program');
  }

  const submodules = depth < MAX_SUBMODULE_DEPTH ? submodulePaths(repository, disk) : undefined;
  if (!submodules) return runsOtherCode('in a repository whose submodules Callkeeper cannot check');
  const concerns = submodules
    .flatMap((path) => repositoryAt(disk.realPath(path), disk) ?? [])
    .flatMap((submodule) => concernAt(submodule, user, run, depth + 1) ?? []);
  if (concerns.length > 0) return concerns.find(({ risk }) => risk === 'unknown') ?? concerns[0];

  if (settings.some(({ key }) => FETCHES_LAZILY.test(key)))
    return readsMore('which may fetch into this partial clone');
  const borrows =
    disk.lstat(join(commonFolder, 'objects', 'info', 'alternates')) ??
    pathsOf(READS_FILE, root, own.settings).some((path) => !disk.inWorkspace(path));
  // A linked worktree's repository lies elsewhere, and names the worktree in return.
  const backLink = textOf(join(gitFolder, 'gitdir'), disk);
  const isWorktree = backLink !== undefined && disk.realPath(backLink, gitFolder) === join(root, '.git');
  const isOwn = depth > 0 || isWorktree || disk.inWorkspace(commonFolder);
  return borrows || !isOwn ? readsMore('from a repository outside the workspace') : undefined;
}

/** Why a git command that only reads should not run unasked here. */
export function gitConcern(run: Invocation): Concern | undefined {
  const { disk, env } = run;
  const variable = Object.keys(env).find((name) => REDIRECTS_GIT.test(name) && env[name]);
  if (variable) return readsMore(`as ${variable} directs it`);
  const user = readUserConfig(env, disk);
  if (user.unreadable) return readsMore('with a user config that Callkeeper cannot read');
  if (user.files.some((path) => isShipped(path, disk) && disk.lstat(path))) return SHIPPED;

  const repository = findRepository(run.folder, disk);
  if (!repository) return undefined;
  const concern = concernAt(repository, user, run, 0);
  if (concern || disk.workspaceFolders.includes(repository.root)) return concern;
  return readsMore(
    disk.inWorkspace(repository.root)
      ? 'in a nested repository, which has a config of its own'
      : `in ${repository.root}, which reaches outside the workspace`,
  );
}
