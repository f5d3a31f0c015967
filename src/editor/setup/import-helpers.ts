import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type * as vscode from 'vscode';
import type { AgentId } from '../../agents/known';
import { applyImport, findSources, planImport } from '../../agents/import/plan';
import type { Host } from '../../host';
import { chooseMany, type Option } from '../choose';
import { chooseFile } from '../file-dialogs';
import { inform, reportingFailure, commandAction } from '../notices';
import type { Previews } from '../previews';
import { confirmChanges } from './confirm-changes';

interface Source {
  /** Absent until the user has chosen one. */
  file?: string;
  agent?: AgentId;
  user?: boolean;
}

/** This editor's own `mcp.json`, if it has one. A portable or served editor keeps it in no usual place. */
export function editorServersFile(context: vscode.ExtensionContext): string | undefined {
  const file = join(context.globalStorageUri.fsPath, '..', '..', 'mcp.json');
  return existsSync(file) ? file : undefined;
}

function sourcesOf(host: Host, context: vscode.ExtensionContext): Option<Source>[] {
  const found: Option<Source>[] = findSources(host.paths).map(({ agent, label, file, servers, error }) => ({
    value: { file, agent },
    label,
    description: error ?? servers.join(', '),
    detail: file,
    picked: error === undefined,
  }));
  const file = editorServersFile(context);
  if (file && !found.some(({ detail }) => detail === file)) {
    const value: Source = { file, agent: 'vscode', user: true };
    found.push({ value, label: 'This VS Code', detail: file, picked: true });
  }
  return found;
}

async function importFrom(host: Host, previews: Previews, source: Source): Promise<string[]> {
  const { file = await chooseFile('Import Helpers'), ...options } = source;
  if (file === undefined) return [];
  await host.secrets.load();
  const plan = planImport(file, host, options);
  const names = plan.helpers.map(({ name }) => name);
  if (names.length === 0) {
    inform(`Nothing was imported from ${file}. ${plan.notes.join('; ')}`);
    return [];
  }
  if (!(await confirmChanges(previews, 'Import Helpers', `Import ${names.join(', ')}`, plan))) return [];
  await applyImport(plan, host);
  return names;
}

export async function importHelpers(
  host: Host,
  previews: Previews,
  context: vscode.ExtensionContext,
): Promise<void> {
  const found = sourcesOf(host, context);
  if (found.length === 0) {
    return inform('There is nothing to import: no agent on this machine has an MCP server.', {
      'Add Helper': commandAction('callkeeper.addHelper'),
      'Import a File': () => importAll(host, previews, [{}]),
    });
  }
  const prompt = { title: 'Import Helpers', placeholder: 'From where? These files are left as they are' };
  const sources = await chooseMany(prompt, [...found, { value: {}, label: 'Another file…' }]);
  await importAll(host, previews, sources ?? []);
}

async function importAll(host: Host, previews: Previews, sources: Source[]): Promise<void> {
  const imported: string[] = [];
  for (const source of sources) {
    // One broken file does not hold up the others.
    await reportingFailure(async () => imported.push(...(await importFrom(host, previews, source))));
  }
  if (imported.length === 0) return;
  inform(`Imported ${imported.join(', ')}. Connect each agent next, so that none of them runs twice.`, {
    'Connect an Agent': commandAction('callkeeper.connectAgent'),
  });
}
