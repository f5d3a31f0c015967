import { join } from 'node:path';
import { HOME_STORES } from '../state/stores';

export function launcherPath(home: string): string {
  return join(home, HOME_STORES.launcher, process.platform === 'win32' ? 'callkeeper.cmd' : 'callkeeper');
}
