import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { orNothing } from '../errors/caught';
import { commandLineOf as windowsCommandLine } from './windows/process-list';

/** A process's arguments, or none if they cannot be read. macOS splits an argument that has spaces. */
export function commandLineOf(pid: number): string[] {
  if (process.platform === 'win32') return windowsWords(orNothing(() => windowsCommandLine(pid)) ?? '');
  const read = () =>
    process.platform === 'linux'
      ? readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0')
      : psWords(psColumn('comm', pid), psColumn('args', pid));
  return orNothing(read)?.filter(Boolean) ?? [];
}

function psColumn(name: string, pid: number): string {
  // In any other locale, ps escapes accents.
  const options = { encoding: 'utf8', env: { LC_ALL: 'en_US.UTF-8' } } as const;
  return execFileSync('/bin/ps', ['-ww', '-o', `${name}=`, '-p', String(pid)], options).trim();
}

/** `ps` joins the words with spaces, and a program's path may have its own, as in `Application Support`. */
export function psWords(program: string, line: string): string[] {
  if (!line.startsWith(`${program} `) && line !== program) return line.split(/\s+/);
  return [program, ...(line.slice(program.length).match(/\S+/g) ?? [])];
}

/** Splits a command line as the C runtime does: backslashes are special only before a quote. */
export function windowsWords(line: string): string[] {
  const words = line.match(/(?:\\[\\"]|[^\s"]|"(?:\\[\\"]|[^"])*"?)+/g) ?? [];
  const unescaped = (_: string, slashes: string) =>
    '\\'.repeat(Math.floor(slashes.length / 2)) + (slashes.length % 2 === 1 ? '"' : '');
  return words.map((word) => word.replace(/(\\*)"/g, unescaped));
}
