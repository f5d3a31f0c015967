import { readdirSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import { orNothing } from '../../errors/caught';
import { isFolder } from '../../fs/missing';
import { globMatcher, splitGlob } from '../../patterns/glob';
import { argumentsOf, type Step } from '../builtin/steps';
import { readProjectFile } from './project-files';

const SCRIPT = /\.[cm]?[jt]s$/;
/** What `node --test` runs when it is given no file. */
const FOUND_BY_NODE = /(^|\/)test\/|(^|\/)test(-[^/]*)?\.\w+$|[._-]test\.\w+$/;
const DECLARES_TEST = /(?<![.\w])(test|it|describe|suite)(\.\w+)?\s*\(|node:test/;
const MOST_FOLDERS = 200;

/** It ends with undefined if there are too many folders to look at. */
function* scriptsBelow(top: string, isWanted: (name: string) => boolean): Iterable<string | undefined> {
  const folders = [top];
  for (const [count, folder] of folders.entries()) {
    if (count === MOST_FOLDERS) {
      yield undefined;
      return;
    }
    for (const entry of orNothing(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      const path = join(folder, entry.name);
      if (entry.isDirectory() && !/^(\.|node_modules$)/.test(entry.name)) folders.push(path);
      else if (SCRIPT.test(path) && isWanted(relative(top, path).replaceAll(sep, '/'))) yield path;
    }
  }
}

function* filesRunBy(step: Step, folder: string): Iterable<string | undefined> {
  const named = argumentsOf(step).filter(
    (arg) => !arg.startsWith('-') && (SCRIPT.test(arg) || /[*$]/.test(arg) || isFolder(resolve(folder, arg))),
  );
  if (named.length === 0) yield* scriptsBelow(folder, (name) => FOUND_BY_NODE.test(name));
  for (const arg of named) {
    const { base, glob } = splitGlob(arg);
    const matches = arg.includes('*') ? orNothing(() => globMatcher(glob)) : undefined;
    if (matches) yield* scriptsBelow(resolve(folder, base), matches);
    else if (isFolder(resolve(folder, arg))) yield* scriptsBelow(resolve(folder, arg), () => true);
    else yield resolve(folder, arg);
  }
}

/** Whether the files that Node is to run are all known, and none of them declares a test. */
export function declaresNoTest(step: Step): boolean {
  if (step.folder === undefined) return false;
  let hasFile = false;
  for (const path of filesRunBy(step, step.folder)) {
    const text = path && readProjectFile(path);
    if (text === undefined || DECLARES_TEST.test(text)) return false;
    hasFile = true;
  }
  return hasFile;
}
