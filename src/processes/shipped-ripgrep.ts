import { existsSync } from 'node:fs';
import { join } from 'node:path';

export const RIPGREP_NAME = process.platform === 'win32' ? 'rg.exe' : 'rg';

/** The ripgrep that the .vsix has for this platform. A checkout has none, nor has another platform's .vsix. */
export function shippedRipgrep(dist: string): string | undefined {
  const file = join(dist, 'ripgrep', `${process.platform}-${process.arch}`, RIPGREP_NAME);
  return existsSync(file) ? file : undefined;
}
