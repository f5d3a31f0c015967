import * as z from 'zod';
import { hasOption, optionValues, readOptions } from '../../bash/options';
import { isLiteral, type Word } from '../../bash/words';
import { sha256 } from '../../text/sha256';
import type { Finding } from '../finding';
import { folderAt, type Step } from './steps';

/** Runs git in a folder. Gives what it printed, or undefined if it failed. */
export type Git = (folder: string, ...args: string[]) => Promise<string | undefined>;

export const gitPlanSchema = z.object({
  command: z.enum(['commit', 'push']),
  folder: z.string(),
  /** Of a push: the remote and the refspecs. */
  operands: z.array(z.string()),
  /** The line may skip it, or move the refs again afterwards, so refs that do not fit show no failure. */
  isExcused: z.boolean(),
  /** Before the call: a hash of the newest entry in HEAD's log, or a mark for each remote-tracking ref. */
  before: z.string(),
});

export type GitPlan = z.infer<typeof gitPlanSchema>;

const COMMIT_OPTIONS = { short: 'm:F:C:c:t:', long: 'message: file: author: date:', anywhere: true };
const PUSH_OPTIONS = { short: 'o:', long: 'push-option: repo: receive-pack: exec:', anywhere: true };
const LEAVES_REFS = /^(status|log|show|diff|add|rev-parse|ls-remote|ls-files|remote|tag|push)$/;
const LOG_ENTRIES = 100;
const MARK_DIGITS = 10;

function readGitCommand({ program, words, folder: start }: Step) {
  if (program !== 'git') return undefined;
  const options = readOptions(words.slice(1), { short: 'PpC:c:', long: 'no-pager git-dir: work-tree:' });
  const [command, ...args] = options.operands;
  const folder = optionValues(options, 'C').reduce((from, { text }) => folderAt(from, text), start);
  return { command: command?.text, args, folder: hasOption(options, 'git-dir') ? undefined : folder };
}

/** Undefined if the command changes no ref, or none that can be named. */
function operandsOf(command: GitPlan['command'], args: Word[]): string[] | undefined {
  const options = readOptions(args, command === 'commit' ? COMMIT_OPTIONS : PUSH_OPTIONS);
  if (hasOption(options, 'dry-run', 'help', 'h', 'short', 'porcelain') && command === 'commit')
    return undefined;
  if (command === 'commit') return [];
  const others = ['dry-run', 'n', 'help', 'h', 'all', 'branches', 'mirror', 'tags', 'repo'];
  if (hasOption(options, ...others) || !options.operands.every(isLiteral)) return undefined;
  const deletes = hasOption(options, 'd', 'delete');
  return options.operands.map(({ text }, at) => (deletes && at > 0 ? `:${text}` : text));
}

async function refLog(git: Git, folder: string, ref: string, entries: number): Promise<string[]> {
  const format = ['--no-show-signature', '--date=unix', '--format=%H %gd %gs'];
  const log = await git(folder, 'log', '--walk-reflogs', `-${entries}`, ...format, ref, '--');
  return log ? log.split('\n') : [];
}

/** Short, since a repository may have thousands of refs. With no commit, it is the start of any mark of that ref. */
function markOf(ref = '', commit = ''): string {
  return `${sha256(ref).slice(0, MARK_DIGITS)}:${commit.slice(0, MARK_DIGITS)}`;
}

async function readRefs(git: Git, command: GitPlan['command'], folder: string): Promise<string> {
  if (command === 'commit') return sha256((await refLog(git, folder, 'HEAD', 1))[0] ?? '');
  const refs = await git(folder, 'for-each-ref', '--format=%(refname) %(objectname)', 'refs/remotes');
  return (refs ?? '')
    .split('\n')
    .map((line) => markOf(...line.split(' ')))
    .join(' ');
}

/** Finds a line's commits and pushes, and reads the refs that they should move. */
export async function planGitChecks(steps: Step[], git: Git): Promise<GitPlan[]> {
  const plans: GitPlan[] = [];
  for (const [at, step] of steps.entries()) {
    const { command, args = [], folder } = readGitCommand(step) ?? {};
    if ((command !== 'commit' && command !== 'push') || folder === undefined) continue;
    const operands = operandsOf(command, args);
    if (!operands) continue;
    const later = steps.slice(at + 1).flatMap((next) => readGitCommand(next)?.command ?? []);
    const isExcused = step.isOptional || (command === 'push' && !later.every((one) => LEAVES_REFS.test(one)));
    plans.push({ command, folder, operands, isExcused, before: await readRefs(git, command, folder) });
  }
  return plans;
}

async function checkCommit({ folder, before }: GitPlan, git: Git): Promise<Finding> {
  const log = await refLog(git, folder, 'HEAD', LOG_ENTRIES);
  const known = log.findIndex((entry) => sha256(entry) === before);
  const added = known < 0 ? log : log.slice(0, known);
  if (added.some((entry) => /^\S+ \S+ commit\b/.test(entry))) return {};
  const hasNoLog = log.length === 0 && (await git(folder, 'rev-parse', '--verify', '--quiet', 'HEAD'));
  return hasNoLog ? { doubt: 'the repository keeps no log of HEAD' } : { fault: 'no commit was made' };
}

/** The remote-tracking ref that git moves when the remote accepts a refspec, and what it should then hold. */
async function destinationOf({ folder, operands: [named] }: GitPlan, refspec: string | undefined, git: Git) {
  const fullName = (name: string) => git(folder, 'rev-parse', '--symbolic-full-name', '--verify', name);
  const [source = 'HEAD', target] = refspec?.replace(/^\+/, '').split(':') ?? [];
  const commit = source === '' ? undefined : await git(folder, 'rev-parse', '--verify', source);
  if (source !== '' && !commit) return undefined;
  const sourceName = source && (await fullName(source));
  const usual = refspec === undefined ? await fullName('@{push}') : undefined;
  if (usual && (!named || usual.startsWith(`refs/remotes/${named}/`))) return { ref: usual, commit };

  const remote = named ?? 'origin';
  const branch = (target ?? sourceName)?.replace(/^refs\/heads\//, '');
  const fetched = await git(folder, 'config', '--get-all', `remote.${remote}.fetch`);
  const isTracked = fetched?.includes(`refs/heads/*:refs/remotes/${remote}/*`);
  if (!branch || branch.startsWith('refs/') || sourceName?.startsWith('refs/tags/') || !isTracked)
    return undefined;
  return { ref: `refs/remotes/${remote}/${branch}`, commit };
}

/** It asks no remote, which could prompt for a password. */
async function checkPush(plan: GitPlan, git: Git, sentAt: number): Promise<Finding> {
  const { folder, operands, before } = plan;
  let wasPushed = false;
  for (const refspec of operands.length > 1 ? operands.slice(1) : [undefined]) {
    const destination = await destinationOf(plan, refspec, git);
    if (!destination) return { doubt: 'no remote-tracking branch records that push' };
    const { ref, commit } = destination;
    if ((await git(folder, 'rev-parse', '--verify', '--quiet', ref)) !== commit)
      return { fault: 'the remote branch is not at what was to be pushed', lookedAt: `${ref} in ${folder}` };
    // A fetch moves the same refs.
    const [entry = ''] = await refLog(git, folder, ref, 1);
    const [, seconds] = /@\{(\d+)\} update by push/.exec(entry) ?? [];
    const wasThere = before.includes(markOf(ref, commit));
    wasPushed ||= commit === undefined ? wasThere : !wasThere && Number(seconds) >= Math.floor(sentAt / 1000);
  }
  return wasPushed ? {} : { doubt: 'the remote branch was already so before the call' };
}

export async function checkGit(plan: GitPlan, git: Git, sentAt: number): Promise<Finding> {
  const { command, folder, isExcused } = plan;
  if (!(await git(folder, 'rev-parse', '--git-dir'))) return { doubt: 'its repository could not be read' };
  const finding = await (command === 'commit' ? checkCommit(plan, git) : checkPush(plan, git, sentAt));
  if (finding.fault && isExcused) return { doubt: finding.fault };
  return { lookedAt: `the log of HEAD in ${folder}`, ...finding };
}
