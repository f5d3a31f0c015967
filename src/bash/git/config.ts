import { dirname, join } from 'node:path';
import type { ShellContext } from '../assessment';
import type { Disk } from '../disk';

const MAX_INCLUDE_DEPTH = 10;

export interface GitSetting {
  /** `section.name` in lower case, with any subsection left out. */
  readonly key: string;
  readonly value: string;
}

export interface GitConfig {
  readonly settings: GitSetting[];
  /** The real paths of the files that were read or would be, included ones too. */
  readonly files: string[];
  /** A line was not understood, so it may set anything. */
  unreadable: boolean;
}

const SECTION = /^\[([\w-]+)(?:\.[\w.-]*|[ \t]+"(?:[^"\\]|\\.)*")?\]\s*/;
const VARIABLE = /^([a-z][a-z\d-]*)\s*(?:=(.*)|[#;].*)?$/is;

function unquote(value: string): string {
  const pieces = value.match(/"(?:[^"\\]|\\.)*"?|\\.|[#;].*|[^"\\#;]+/gs) ?? [];
  return pieces
    .filter((piece) => !/^[#;]/.test(piece))
    .join('')
    .replace(/\\(.)|"/gs, '$1')
    .trim();
}

/** Reads git-config(1) files. Conditional includes are all followed, whatever their conditions. */
export function readGitConfig(paths: readonly string[], env: ShellContext['env'], disk: Disk): GitConfig {
  const config: GitConfig = { settings: [], files: [], unreadable: false };

  function readFile(path: string, depth: number): void {
    config.files.push(disk.realPath(path));
    config.unreadable ||= depth > MAX_INCLUDE_DEPTH;
    let section = '';
    let continued = false;
    for (const line of disk.read(path)?.toString().split('\n') ?? []) {
      if (config.unreadable || !disk.spend()) return;
      const [header = '', name] = SECTION.exec(line.trim()) ?? [];
      const rest = line.trim().slice(header.length);
      const [, variable, value = 'true'] = VARIABLE.exec(rest) ?? [];
      const isComment = /^([#;]|$)/.test(rest);
      // A value goes on after a final backslash. That is accepted for aliases, unless it could hide a section.
      if (continued) config.unreadable ||= line.trim().startsWith('[');
      else config.unreadable ||= !variable && !isComment;
      section = name?.toLowerCase() ?? section;
      continued = line.trimEnd().endsWith('\\') && (continued || !isComment);
      config.unreadable ||= continued && section !== 'alias';
      if (!variable) continue;
      const setting = { key: `${section}.${variable.toLowerCase()}`, value: unquote(value) };
      config.settings.push(setting);
      if (/^include(if)?\.path$/.test(setting.key)) {
        config.unreadable ||= /^(~[^/]|%\()/.test(setting.value);
        readFile(disk.realPath(expandHome(setting.value, env), dirname(path)), depth + 1);
      }
    }
  }

  for (const path of paths) readFile(path, 0);
  return config;
}

export function expandHome(path: string, { HOME }: ShellContext['env']): string {
  return HOME && path.startsWith('~/') ? join(HOME, path.slice(2)) : path;
}

/** The system's config, the user's, and what the environment adds to them. */
export function readUserConfig(env: ShellContext['env'], disk: Disk): GitConfig {
  const home = env.HOME ?? '/';
  const paths = env.GIT_CONFIG_GLOBAL
    ? [env.GIT_CONFIG_GLOBAL]
    : [join(env.XDG_CONFIG_HOME || join(home, '.config'), 'git', 'config'), join(home, '.gitconfig')];
  const config = readGitConfig([env.GIT_CONFIG_SYSTEM ?? '/etc/gitconfig', ...paths], env, disk);
  for (let at = 0; env[`GIT_CONFIG_KEY_${at}`]; at++) {
    const parts = (env[`GIT_CONFIG_KEY_${at}`] ?? '').toLowerCase().split('.');
    config.unreadable ||= parts[0]?.startsWith('include') ?? false;
    config.settings.push({ key: `${parts[0]}.${parts.at(-1)}`, value: env[`GIT_CONFIG_VALUE_${at}`] ?? '' });
  }
  return config;
}
