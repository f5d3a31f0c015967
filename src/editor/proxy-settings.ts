import * as vscode from 'vscode';
import { orNothing } from '../errors/caught';
import { saveProxySettings, type EditorProxySettings } from '../network/editor-settings';

export function proxySettings(): EditorProxySettings {
  const http = vscode.workspace.getConfiguration('http');
  if (http.get('proxySupport') === 'off') return {};
  const noProxy = http.get<unknown>('noProxy');
  return {
    proxy: http.get<string>('proxy')?.trim() || undefined,
    noProxy: Array.isArray(noProxy) && noProxy.length > 0 ? noProxy.map(String) : undefined,
    proxyAuthorization: http.get<string | null>('proxyAuthorization') || undefined,
  };
}

/** Keeps a copy of the settings for the background host and the command line. */
export function shareProxySettings(home: string): vscode.Disposable {
  const save = () => orNothing(() => saveProxySettings(home, proxySettings()));
  save();
  return vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration('http') && save());
}
