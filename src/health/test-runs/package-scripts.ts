import { dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import { hasOption, optionValues, readOptions } from '../../bash/options';
import { orNothing } from '../../errors/caught';
import { namesIn } from '../../fs/missing';
import { tryParseJson } from '../../json/values';
import { wildcard } from '../../patterns/wildcard';
import { singleQuoted } from '../../text/single-quoted';
import { argumentsOf, folderAt, type Step } from '../builtin/steps';
import { readProjectFile, type LaunchedLine } from './project-files';

const manifestSchema = z.object({
  name: z.string().optional().catch(undefined),
  scripts: z.record(z.string(), z.string().catch('')).catch({}),
  workspaces: z.array(z.string()).catch([]),
});

type Package = z.infer<typeof manifestSchema> & { folder: string };

function packageIn(folder: string): Package | undefined {
  const manifest = manifestSchema.safeParse(
    tryParseJson(readProjectFile(join(folder, 'package.json')) ?? ''),
  );
  return manifest.data && { ...manifest.data, folder };
}

function nearestPackage(folder: string): Package | undefined {
  return packageIn(folder) ?? (dirname(folder) === folder ? undefined : nearestPackage(dirname(folder)));
}

function foldersMatching(folder: string, [name, ...rest]: string[]): string[] {
  if (name === undefined) return [folder];
  const names = name.includes('*') ? orNothing(() => namesIn(folder).filter(wildcard(name))) : [name];
  return (names ?? []).flatMap((child) => foldersMatching(join(folder, child), rest));
}

/** `chosen` holds names and folders. With none, it stands for every workspace. */
function workspacesOf(root: Package, chosen: string[]): Package[] {
  const isChosen = ({ name, folder }: Package) =>
    chosen.some((one) => one === name || [folder, dirname(folder)].includes(resolve(root.folder, one)));
  return root.workspaces
    .flatMap((pattern) => foldersMatching(root.folder, pattern.split('/')))
    .flatMap((folder) => packageIn(folder) ?? [])
    .filter((workspace) => chosen.length === 0 || isChosen(workspace));
}

/** What `npm test`, `npm run NAME` and their like in yarn, pnpm and bun would run. */
export function packageScriptLines(step: Step): LaunchedLine[] {
  const { program } = step;
  const args = argumentsOf(step);
  const options = readOptions(
    step.words.slice(1).map((word) => (word.text === '-ws' ? { ...word, text: '--ws' } : word)),
    {
      short: 'rsC:F:w:',
      long: 'prefix: cwd: dir: filter: workspace: loglevel:',
      anywhere: program === 'npm',
    },
  );
  const [command = '', ...rest] = options.operands.map(({ text }) => text);
  const isRun = /^run(-script)?$/.test(command);
  // `bun test` is Bun's own runner, and pnpm starts each line of a workspace's output with its name.
  if ((program === 'bun' && !isRun) || hasOption(options, 'r', 'recursive', 'F', 'filter')) return [];
  if (program === 'npm' && !isRun && !/^(test|t|tst)$/.test(command)) return [];
  const [name = '', ...more] = isRun ? rest : [program === 'npm' ? 'test' : command, ...rest];

  const [place] = optionValues(options, 'prefix', 'cwd', 'dir', 'C');
  const start = folderAt(step.folder, place?.text ?? '.');
  const root = start === undefined ? undefined : nearestPackage(start);
  if (!root) return [];
  // yarn and pnpm also run an installed program by its name.
  if (program !== 'npm' && !Object.hasOwn(root.scripts, name))
    return [{ line: args.slice(args.indexOf(name)).map(singleQuoted).join(' '), folder: root.folder }];

  const chosen = optionValues(options, 'w', 'workspace').map(({ text }) => text);
  const inWorkspaces = chosen.length > 0 || hasOption(options, 'ws', 'workspaces');
  return (inWorkspaces ? workspacesOf(root, chosen) : [root]).flatMap(({ scripts, folder }) => {
    if (!Object.hasOwn(scripts, name)) return [];
    const main = [scripts[name], ...more.map(singleQuoted)].join(' ');
    const lines = [scripts[`pre${name}`], main, scripts[`post${name}`]];
    return lines.flatMap((line) => (line ? { line, folder } : []));
  });
}
