import { homedir } from 'node:os';
import { join } from 'node:path';

/** Under `~/.config` on every platform, as most command-line programs have it. */
export function xdgConfig(...path: string[]): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), ...path);
}

/** Where a desktop app keeps its settings on this platform. */
export function appData(...path: string[]): string {
  if (process.platform === 'win32') {
    return join(process.env.APPDATA ?? join(homedir(), 'AppData', 'Roaming'), ...path);
  }
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support', ...path);
  return xdgConfig(...path);
}

export function vscodeUserFolders(): string[] {
  return [
    ...['Code', 'Code - Insiders', 'VSCodium'].map((name) => appData(name, 'User')),
    join(homedir(), '.vscode-server', 'data', 'User'),
  ];
}

/** Where an administrator puts a program's settings. */
export function systemFolder(names: { linux: string; others: string; windowsRoot?: string }): string {
  if (process.platform === 'win32') return join(names.windowsRoot ?? 'C:\\ProgramData', names.others);
  if (process.platform === 'darwin') return join('/Library/Application Support', names.others);
  return join('/etc', names.linux);
}
