import { Option } from 'commander';
import { LiveConfig } from '../config/live-config';
import type { WorkspacePaths } from '../state/workspace-paths';
import { findWorkspace } from './workspace-search';

export function workspaceOption(): Option {
  return new Option(
    '--workspace <dir>',
    'the workspace (default: the nearest folder with a host or a config)',
  );
}

export function configOption(): Option {
  return new Option('--config <file>', "a config to use, and trust, in place of the workspace's");
}

export async function findWorkspacePaths(workspace?: string): Promise<WorkspacePaths> {
  return (await findWorkspace(workspace)).paths;
}

export async function openConfig(workspace?: string): Promise<{ paths: WorkspacePaths; config: LiveConfig }> {
  const paths = await findWorkspacePaths(workspace);
  return { paths, config: LiveConfig.read({ paths }) };
}
