import { readFileSync, statSync } from 'node:fs';
import { orNothing } from '../../errors/caught';

const MAX_BYTES = 256 * 1024;

/** A script, Makefile or manifest. Undefined if it is missing, too large, or not a regular file. */
export function readProjectFile(path: string): string | undefined {
  const stats = orNothing(() => statSync(path));
  if (!stats?.isFile() || stats.size > MAX_BYTES) return undefined;
  return orNothing(() => new TextDecoder().decode(readFileSync(path)).replaceAll('\r\n', '\n'));
}

/** A command line that a launcher such as npm or make hands to a shell. */
export interface LaunchedLine {
  readonly line: string;
  readonly folder: string;
  /** The launcher goes on if it fails. */
  readonly isFailureIgnored?: boolean;
}
