import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import type { LiveConfig, Scope } from '../../config/live-config';

/** Opens a config for editing, and starts it if there is none. */
export async function showConfigFile(config: LiveConfig, scope: Scope): Promise<void> {
  const { file } = config.written(scope);
  if (!existsSync(file)) await config.edit(scope, ['mcpServers'], {});
  await vscode.window.showTextDocument(vscode.Uri.file(file));
}
