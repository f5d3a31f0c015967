import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { orNothing } from '../errors/caught';
import { commandLineOf as windowsCommandLine } from './windows/process-list';

/** A process's arguments, or none if they cannot be read. macOS splits a word that has spaces. */
export function commandLineOf(pid: number): string[] {
  if (process.platform === 'win32') return windowsWords(orNothing(() => windowsCommandLine(pid)) ?? '');
  const read = () =>
    process.platform === 'linux'
      ? readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0')
      : execFileSync('ps', ['-ww', '-o', 'args=', '-p', String(pid)], { encoding: 'utf8' }).split(/\s+/);
  return orNothing(read)?.filter(Boolean) ?? [];
}

/** Splits a command line as the C runtime does: backslashes are special only before a quote. */
export function windowsWords(line: string): string[] {
  const words = line.match(/(?:\\[\\"]|[^\s"]|"(?:\\[\\"]|[^"])*"?)+/g) ?? [];
  const unescaped = (_: string, slashes: string) =>
    '\\'.repeat(Math.floor(slashes.length / 2)) + (slashes.length % 2 === 1 ? '"' : '');
  return words.map((word) => word.replace(/(\\*)"/g, unescaped));
}
