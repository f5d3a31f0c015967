import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { orNothing } from '../errors/caught';

/** A process's arguments, or none if they cannot be read. Only Linux keeps apart a word that has spaces. */
export function commandLineOf(pid: number): string[] {
  if (process.platform === 'win32') return [];
  const read = () =>
    process.platform === 'linux'
      ? readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0')
      : execFileSync('ps', ['-ww', '-o', 'args=', '-p', String(pid)], { encoding: 'utf8' }).split(/\s+/);
  return orNothing(read)?.filter(Boolean) ?? [];
}
