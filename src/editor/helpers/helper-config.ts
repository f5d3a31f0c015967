// Edit, Remove and Secrets, on a helper's row.
import * as vscode from 'vscode';
import { parseJsonc } from '../../config/jsonc';
import { pathAsWritten } from '../../config/settings';
import { secretsNamedIn } from '../../config/variables';
import type { Host } from '../../host';
import { workspaceConfigFile } from '../../state/workspace-paths';
import { orNothing } from '../../errors/caught';
import { choose } from '../choose';
import { enterSecret, STORES } from '../config/secrets';
import { commandAction, confirmModal, inform } from '../notices';
import { lined } from '../pages/wording';
import { plainBlock } from '../plain-text';

function fileOf({ config, paths }: Host, name: string): string {
  const folder = config.folderOf(name);
  return folder === undefined ? paths.userConfig : workspaceConfigFile(folder);
}

export function secretsOf({ config }: Pick<Host, 'config'>, name: string): string[] {
  return secretsNamedIn(config.current.mcpServers[name] ?? {});
}

/** Opens the config that has the helper, at its entry. */
export async function editHelper(host: Host, name: string): Promise<void> {
  const document = await vscode.workspace.openTextDocument(vscode.Uri.file(fileOf(host, name)));
  const parsed = orNothing(() => parseJsonc(document.fileName, document.getText()));
  const { line = 1, column = 1 } = parsed?.locate(pathAsWritten(parsed.value, ['mcpServers', name])) ?? {};
  const at = new vscode.Position(line - 1, column - 1);
  await vscode.window.showTextDocument(document, { selection: new vscode.Range(at, at) });
}

export async function removeHelper(host: Host, name: string): Promise<void> {
  const { config, secrets } = host;
  const others = Object.keys(config.current.mcpServers).filter((other) => other !== name);
  const own = secretsOf(host, name).filter(
    (secret) => secrets.storeOf(secret) && !others.some((other) => secretsOf(host, other).includes(secret)),
  );
  const detail = lined(
    `It is stopped, and its entry is taken out of ${fileOf(host, name)}. Its calls stay on record.`,
    own.length > 0 && `\nNo other helper of this workspace uses its secrets: ${own.join(', ')}.`,
  );
  const buttons = own.length > 0 ? ['Remove', 'Remove with Secrets'] : ['Remove'];
  const answer = await confirmModal(`Remove ${name}?`, plainBlock(detail), ...buttons);
  if (!answer) return;
  await config.edit(config.scopeOf(name), ['mcpServers', name], undefined);
  if (answer === 'Remove with Secrets') for (const secret of own) await secrets.delete(secret);
  if (config.current.mcpServers[name])
    inform(`${name} is removed there, but ${fileOf(host, name)} also has a helper of that name.`);
}

/** Lists the secrets that a helper gets, never their values, and replaces the chosen one. */
export async function showHelperSecrets(host: Host, name: string): Promise<void> {
  const { secrets, helpers } = host;
  const options = secretsOf(host, name).map((secret) => {
    const store = secrets.storeOf(secret);
    const description = store ? STORES[store] : 'Not set';
    return { value: secret, label: secret, description, icon: store ? 'key' : 'warning' };
  });
  const empty = `${name} gets no secret. To give it one, write \${secret:name} in its config.`;
  const secret = await choose(
    { title: `Secrets of ${name}`, placeholder: 'Choose one to set', empty },
    options,
  );
  const value = secret && (await enterSecret(secret));
  if (!secret || !value) return;
  await secrets.set(secret, value, secrets.storeOf(secret));
  // A restart would cut off its calls, so that is left to the user.
  const isRunning = helpers.status().some((each) => each.name === name && each.state.kind === 'running');
  const start = { [isRunning ? 'Restart' : 'Start']: commandAction('callkeeper.restartHelper', name) };
  inform(`The secret “${secret}” is stored. ${name} gets it when it next starts.`, start);
}
