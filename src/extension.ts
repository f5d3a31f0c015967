import type * as vscode from 'vscode';
import { Lifetime } from './editor/hosting/lifetime';

let lifetime: Lifetime | undefined;

// The manifest keeps VS Code from activating us in a workspace that is not trusted.
export function activate(context: vscode.ExtensionContext): Promise<void> {
  lifetime = new Lifetime(context);
  return lifetime.start();
}

export function deactivate(): Promise<void> | undefined {
  return lifetime?.close();
}
