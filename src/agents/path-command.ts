// "Install Command": small scripts that run the launcher, in a folder of the user's that is on their PATH.
import { appendFileSync, chmodSync, existsSync, lstatSync, mkdirSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join, relative, resolve } from 'node:path';
import { readText, writeText } from '../config/text-file';
import { orNothing } from '../errors/caught';
import { isSamePath } from '../fs/paths';
import { xdgConfig } from './known/folders';
import { launcherPath } from './launcher-path';
import { shellQuoted } from './setup/hook-command';

const MARK = "Written by Callkeeper's Install Command.";

export interface ProfileLine {
  file: string;
  line: string;
}

export interface InstalledCommand {
  folder: string;
  isOnPath: boolean;
  /** What would put the folder on the PATH, if it is not, unless the line is there already. Never on Windows. */
  profile?: ProfileLine;
}

/** Windows puts WindowsApps on every user's PATH, so the registry needs no edit. */
function candidateFolders(): [string, ...string[]] {
  if (process.platform !== 'win32') return [join(homedir(), '.local', 'bin'), join(homedir(), 'bin')];
  return [join(process.env.LOCALAPPDATA || join(homedir(), 'AppData', 'Local'), 'Microsoft', 'WindowsApps')];
}

function scriptsIn(folder: string, home: string): [file: string, text: string][] {
  const launcher = launcherPath(home);
  const forShell = `#!/bin/sh\n# ${MARK}\nexec ${shellQuoted(join(dirname(launcher), 'callkeeper'))} "$@"\n`;
  const scripts: [string, string][] = [[join(folder, 'callkeeper'), forShell]];
  if (process.platform !== 'win32') return scripts;
  // cmd reads a batch file in the console's code page, and the relative path leaves out the user's name.
  const way = relative(folder, launcher).replaceAll('%', '%%');
  const program = way.startsWith('..') ? `%~dp0${way}` : way;
  return [...scripts, [join(folder, 'callkeeper.cmd'), `@rem ${MARK}\r\n@"${program}" %*\r\n`]];
}

/** Throws, and writes nothing, if that folder has a `callkeeper` that someone else put there. */
export function installPathCommand(home: string): InstalledCommand {
  const onPath = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const found = candidateFolders().find((folder) =>
    onPath.some((entry) => isSamePath(resolve(entry), folder)),
  );
  const folder = found ?? candidateFolders()[0];
  const scripts = scriptsIn(folder, home);
  for (const [file] of scripts) {
    if (lstatSync(file, { throwIfNoEntry: false }) && !orNothing(() => readText(file))?.includes(MARK))
      throw new Error(`${file} is there already, perhaps from npm. Remove it to install this one.`);
  }
  for (const [file, text] of scripts) {
    writeText(file, text);
    chmodSync(file, 0o755);
  }
  return { folder, isOnPath: !!found, profile: found ? undefined : missingProfileLine() };
}

export function removePathCommand(home: string): void {
  for (const [file, text] of candidateFolders().flatMap((folder) => scriptsIn(folder, home))) {
    if (orNothing(() => readText(file)) === text) rmSync(file, { force: true });
  }
}

function missingProfileLine(): ProfileLine | undefined {
  if (process.platform === 'win32') return undefined;
  const profile = profileLineOf(basename(process.env.SHELL ?? 'sh'));
  const lines = orNothing(() => readText(profile.file))?.split(/\r?\n/);
  return lines?.includes(profile.line) ? undefined : profile;
}

function profileLineOf(shell: string): ProfileLine {
  const { ZDOTDIR } = process.env;
  const inHome = (name: string) => join(homedir(), name);
  const line = 'export PATH="$PATH:$HOME/.local/bin"';
  if (shell === 'zsh') return { file: join(ZDOTDIR || homedir(), '.zshrc'), line };
  if (shell === 'fish') {
    const file = xdgConfig('fish', 'config.fish');
    return { file, line: 'fish_add_path --path --append $HOME/.local/bin' };
  }
  if (shell !== 'bash') return { file: inHome('.profile'), line };
  // Terminals start a login shell on macOS, which reads only the first of these that exists.
  const files: [string, ...string[]] =
    process.platform === 'darwin' ? ['.bash_profile', '.bash_login', '.profile'] : ['.bashrc'];
  return { file: files.map(inHome).find((file) => existsSync(file)) ?? inHome(files[0]), line };
}

export function appendProfileLine({ file, line }: ProfileLine): void {
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, `\n# ${MARK}\n${line}\n`);
}
