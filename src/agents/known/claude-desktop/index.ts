import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { KnownAgent } from '../../known-agent';
import { appData } from '../folders';
import { CONFIG_NAME, inReadingOrder, packagedConfigFiles } from './config-files';
import { servers } from './servers';
import { setup } from './setup';

function packagedFiles(): string[] {
  const { LOCALAPPDATA } = process.env;
  const packages = process.platform === 'win32' && LOCALAPPDATA && join(LOCALAPPDATA, 'Packages');
  return packages && existsSync(packages) ? packagedConfigFiles(packages, readdirSync(packages)) : [];
}

export const claudeDesktop: KnownAgent = {
  label: 'Claude Desktop',
  servers,
  userFiles: () => inReadingOrder(packagedFiles(), appData('Claude', CONFIG_NAME), existsSync),
  workspaceFiles: () => [],
  setup,
};
