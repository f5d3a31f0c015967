import { basename, relative, resolve } from 'node:path';
import { isInside } from '../fs/paths';
import type { CommandAssessment, LineAssessment } from '../bash/assessment';
import { startOfLine, stepsOf } from '../health/builtin/steps';
import { planTestRun } from '../health/test-runs/plan';
import { readProjectFile } from '../health/test-runs/project-files';
import { singleQuoted } from '../text/single-quoted';
import { operandsOf, type Operands } from './only-copies';

/** A call that may change any file, so that the whole tree is compared. */
export interface TreeScope {
  readonly kind: 'tree';
  /** The paths that it is known to write. */
  readonly paths: readonly string[];
  /** The command, in which any other file that it changes may be mentioned. */
  readonly text: string;
  /** The files that it is given to read, among which is any script that it runs. */
  readonly inputs?: readonly string[];
  /** The scripts that it runs, which the user may well be editing meanwhile. */
  readonly scripts?: readonly string[];
  readonly operands?: readonly Operands[];
  /** Where the command runs. */
  readonly folder?: string;
  /** It writes nothing but `paths` and what is below them. */
  readonly isConfined: boolean;
  /** It runs tests, and but for those it is confined. */
  readonly onlyTests?: boolean;
  readonly irreversible: readonly string[];
}

/** A call that changes only the files that it names. */
export interface PathsScope {
  /** `own` stores its change set itself. `guessed` are a helper's arguments, which may be no paths at all. */
  readonly kind: 'own' | 'named' | 'guessed';
  readonly paths: readonly string[];
  readonly irreversible: readonly string[];
}

/** Where to look for what a call changes. */
export type Scope = { readonly kind: 'reads' } | TreeScope | PathsScope;

/** These write only to their operands and redirections. */
const PLAIN_WRITERS =
  /^(:|true|echo|printf|cat|tee|touch|rm|unlink|rmdir|mv|cp|mkdir|chmod|chown|chgrp|truncate|dd|sed|sleep|kill|date|seq|ls|wc|head|tail|sort|uniq|cut|tr|grep|rg|jq|diff)$/;
/** These run no hook, and change no file of the working tree. */
const PLAIN_GIT = /^(add|fetch|branch|tag|status|diff|log|show)$/;
/** A runner that is told to update its snapshots may rewrite the tests that hold them. */
const UPDATES_TESTS = /(^|\s)-u\b|update|accept|bless/i;
/** What test runs leave behind. */
const TEST_OUTPUT =
  /snap|golden|cover|cache|report|result|junit|testdata|fixture|te?mp|target\/|\.(lock|sum|log|out|pyc)$/i;
const MOST_INPUTS = 5;
const INTERPRETER = /^(node|tsx|ts-node|nodemon|deno|bun|python[\d.]*|uv|go|ruby|php|(ba|z)?sh)$/;
/** A script reads what it imports. */
const IMPORT = /\b(require|import) ?\(\s*['"]\.|\bfrom ['"]|^\s*(import|source|\.) /;

function isPlain({ words: [program = '', verb = ''], risk }: CommandAssessment): boolean {
  return risk !== 'unknown' && (PLAIN_WRITERS.test(program) || (program === 'git' && PLAIN_GIT.test(verb)));
}

function runsTests({ words, folder }: CommandAssessment): boolean {
  const line = words.map(singleQuoted).join(' ');
  return folder !== undefined && planTestRun(stepsOf(line, startOfLine(folder)))?.isOnlyTests === true;
}

function scriptOf({ words: [program = '', ...args], folder }: CommandAssessment): string[] {
  const name = INTERPRETER.test(basename(program))
    ? args.find((arg) => !/^(-|run$|watch$)/.test(arg))
    : program;
  return folder === undefined || name === undefined ? [] : [resolve(folder, name)];
}

export function scopeOfCommand(
  { command: text, folder }: { command: string; folder: string },
  assessment: LineAssessment,
): Scope {
  const { risk, writes, commands, pathsComplete } = assessment;
  if (risk === 'reads' && writes.length === 0) return { kind: 'reads' };
  const acting = commands.filter((command) => command.risk !== 'reads');
  const others = acting.filter((command) => !isPlain(command));
  const isConfined = pathsComplete && others.length === 0;
  const onlyTests = pathsComplete && !isConfined && !UPDATES_TESTS.test(text) && others.every(runsTests);
  const inputs = others.flatMap(({ reads }) => reads.map(({ realPath }) => realPath)).slice(0, MOST_INPUTS);
  const irreversible = [
    ...acting.flatMap(({ words: [program], network, risk, summary, writes }) => {
      if (network) return `What it did over the network: ${summary}.`;
      if (program === 'git')
        return `What git keeps itself, such as commits, branches and the index: ${summary}.`;
      return risk === 'drastic' && writes.length === 0 ? `Its effects other than on files: ${summary}.` : [];
    }),
    ...writes
      .filter(({ inWorkspace, realPath }) => !inWorkspace && !realPath.startsWith('/dev/'))
      .map(({ path }) => `${path}, which is outside the workspace.`),
  ];
  const paths = writes.flatMap(({ path, realPath }) => (path === realPath ? [path] : [path, realPath]));
  const [scripts, operands] = [others.flatMap(scriptOf), commands.flatMap((each) => operandsOf(each) ?? [])];
  return {
    kind: 'tree',
    paths,
    text,
    inputs,
    scripts,
    operands,
    folder,
    isConfined,
    onlyTests,
    irreversible,
  };
}

/** Whether the call is known to write this path, something in it or above it, or a backup of it by `sed -i.bak`. */
export function writesTo({ paths, text }: TreeScope, path: string): boolean {
  const flags = () => text.replace(/['"]/g, '').replace(/ -[Enrsuz]+i/g, ' -i');
  const isBackup = (named: string) =>
    path.startsWith(named) &&
    ['-i', '--in-place=', '-i '].some((flag) => flags().includes(flag + path.slice(named.length)));
  return paths.some((named) => isInside(named, path) || isInside(path, named) || isBackup(named));
}

/** False if the call is known to leave this path alone. */
export function mayWrite(scope: TreeScope, path: string): boolean {
  if (scope.onlyTests)
    return (
      writesTo(scope, path) || TEST_OUTPUT.test(relative(scope.folder ?? '', path).replaceAll('\\', '/'))
    );
  return !scope.isConfined || writesTo(scope, path);
}

const wordsOf = (text: string) => text.split(/[\s"'`=;&|<>(),/\\]+/);

export const namesFile = (text: string, path: string) => wordsOf(text).includes(basename(path));

export function mentions(scope: TreeScope, path: string): boolean {
  return writesTo(scope, path) || namesFile(scope.text, path);
}

/** The same, but it also looks in the scripts that the command runs. To run or import a file does not count. */
export function mentionsWithScripts(scope: TreeScope): (path: string) => boolean {
  const lines = scope.inputs?.flatMap((input) => (readProjectFile(input) ?? '').split('\n')) ?? [];
  const words = new Set(lines.filter((line) => !IMPORT.test(line)).flatMap(wordsOf));
  return (path) =>
    scope.scripts?.includes(path)
      ? writesTo(scope, path)
      : words.has(basename(path)) || mentions(scope, path);
}
