// Without -v, `go test` prints the same for a package whose tests passed as for one whose tests all skipped.
import { dirname, join, resolve } from 'node:path';
import { RE2JS } from 're2js';
import * as z from 'zod';
import { orNothing } from '../../errors/caught';
import { isFolder } from '../../fs/missing';
import { argumentsOf, type Step } from '../builtin/steps';
import { readGoPackage, type GoFunction } from './go-source';
import { readProjectFile } from './project-files';

export const goRunSchema = z.object({
  /** Where it runs, and the folders that it names. */
  folders: z.array(z.string()),
  run: z.string().optional(),
  skip: z.string().optional(),
  tags: z.array(z.string()),
  isShort: z.boolean(),
});

export type GoRun = z.infer<typeof goRunSchema>;

/** A helper from another module is known only by its name, as `testutil.SkipIfOffline` is. */
const SKIPS = /\.Skip(f|Now)?\(|[sS]kip\w*\(\s*(t|tb|f)\b/;
const SHORT_GUARD = /if testing\.Short\(\) \{[^{}]*\}/g;
const LEAVES_EARLY = /\breturn\b|os\.Exit\(0\)/;

export function goRunOf(step: Step): GoRun {
  const args = argumentsOf(step);
  const valueOf = (flag: string) => {
    const at = args.findLastIndex((arg) => new RegExp(`^--?(test\\.)?${flag}(=|$)`).test(arg));
    return at < 0 ? undefined : (/=(.*)/.exec(args[at] ?? '')?.[1] ?? args[at + 1]);
  };
  const folder = step.folder && resolve(step.folder, valueOf('C') ?? '');
  const named = args
    .filter((arg) => /^[./]|\.go$/.test(arg))
    .map((arg) => arg.replace(/\.\.\.$|[^/]*\.go$/, ''));
  return {
    folders: folder ? [...named.map((name) => resolve(folder, name)), folder] : [],
    run: valueOf('run'),
    skip: valueOf('skip'),
    tags: [...(valueOf('tags')?.split(/[, ]/) ?? []), ...(args.includes('-race') ? ['race'] : [])],
    isShort: args.some((arg) => /^--?(test\.)?short(=true)?$/.test(arg)),
  };
}

/** The roots of the modules that a folder is in or, through `go.work`, beside. */
function rootsAbove(folder: string): string[] {
  const uses = readProjectFile(join(folder, 'go.work'))?.match(/(?<=\s)\.[\w./-]*/g) ?? [];
  const above = dirname(folder) === folder ? [] : rootsAbove(dirname(folder));
  return [folder, ...uses.map((use) => resolve(folder, use)), ...above];
}

/** Gives the folder of an import path, if it is one of the project's. */
function folderFinder({ folders }: GoRun): (path: string) => string | undefined {
  const modules = [...new Set(folders.flatMap(rootsAbove))].flatMap((root) => {
    const name = /^module\s+"?([^\s"]+)/m.exec(readProjectFile(join(root, 'go.mod')) ?? '')?.[1];
    return name ? { root, name } : [];
  });
  return (path) =>
    path === 'command-line-arguments'
      ? folders[0]
      : modules
          .filter(({ name }) => `${path}/`.startsWith(`${name}/`))
          .map(({ root, name }) => join(root, path.slice(name.length)))
          .find(isFolder);
}

/** The names of the functions that skip, or that use one which does. */
function skippers(functions: readonly GoFunction[], isShort: boolean): Set<string> {
  const users = new Map<string, string[]>();
  const found = new Set<string>();
  for (const { name, code: whole } of functions) {
    const code = isShort ? whole : whole.replace(SHORT_GUARD, '');
    if (SKIPS.test(code)) found.add(name);
    // testify calls these for each test of a suite.
    const implied = code.includes('suite.Run(') ? ['SetupSuite', 'SetupTest'] : [];
    for (const word of new Set([...(code.match(/[\p{L}\w]+/gu) ?? []), ...implied]))
      users
        .set(word, users.get(word) ?? [])
        .get(word)
        ?.push(name);
  }
  for (const name of found) for (const user of users.get(name) ?? []) found.add(user);
  return found;
}

/** Go splits a pattern at each `|` outside brackets, and each part at `/`, for subtests. */
function matches(pattern: string, name: string): boolean {
  const outer = pattern.replace(/\/[^|]*/g, '');
  return orNothing(() => RE2JS.compile(outer).matcher(name).find()) ?? false;
}

/** Whether a package that passed has a test which this run chose, and which has no way to skip. */
export function hasSureTest(run: GoRun, path: string): boolean {
  const folderOf = folderFinder(run);
  const folder = folderOf(path);
  if (!folder) return false;
  const { functions, imports } = readGoPackage(folder, run.tags);
  const main = functions.find(({ name }) => name === 'TestMain')?.code;
  const [beforeTests = ''] = main?.split(/\bm\.Run\(/) ?? [];
  if (LEAVES_EARLY.test(beforeTests.replace(/\breturn\s*$/, '').replace(run.isShort ? '' : SHORT_GUARD, '')))
    return false;
  const helpers = [...imports]
    .flatMap((each) => folderOf(each) ?? [])
    .flatMap((each) => readGoPackage(each, run.tags).functions.filter(({ isTest }) => !isTest));
  const skipping = skippers([...functions, ...helpers], run.isShort);
  const isChosen = (name: string) => matches(run.run ?? '', name) && !(run.skip && matches(run.skip, name));
  return functions.some(({ name, isTest }) => isTest && !skipping.has(name) && isChosen(name));
}
