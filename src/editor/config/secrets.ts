import * as vscode from 'vscode';
import { within } from '../../async/waiting';
import { isSecretName, type Secrets, type SecretStore, type SecretVault } from '../../secrets/secrets';
import { askText, choose, type Option } from '../choose';
import { inform } from '../notices';
import { plainMessage } from '../plain-text';

/** After this, the helper fails with the way to set the secret, and no longer holds up its calls. */
const ASK_TIMEOUT_MS = 120_000;

export const STORES: Record<SecretStore, string> = {
  editor: "VS Code's secret storage",
  file: 'An owner-only file',
};

export function enterSecret(name: string): Promise<string | undefined> {
  const prompt = 'Only a helper that names it gets it, and it is masked in every record.';
  return askText({ title: `Secret “${name}”`, prompt, password: true });
}

/** A notification comes first: an input box that opened by itself would store stray typing as the secret. */
async function ask(name: string, helper: string): Promise<string | undefined> {
  const text = plainMessage(`The helper “${helper}” asked for the secret “${name}”.`);
  const pressed = Promise.resolve(vscode.window.showWarningMessage(text, 'Enter Secret'));
  if (await within(ASK_TIMEOUT_MS, pressed)) return enterSecret(name);
  void pressed.then((button) => button && vscode.commands.executeCommand('callkeeper.setSecret', name));
  return undefined;
}

/** The places where something secret can be kept, each with what that means for it. */
export function storeOptions(details: Record<SecretStore, string>): Option<SecretStore>[] {
  return [
    { value: 'editor', icon: 'key', label: STORES.editor, detail: details.editor },
    { value: 'file', icon: 'file', label: STORES.file, detail: details.file },
  ];
}

function chooseStore(): Promise<SecretStore | undefined> {
  const stores = storeOptions({
    editor: 'In your keychain. Helpers that need one run only while VS Code is open.',
    file: 'Not encrypted. It also serves terminal agents while VS Code is closed.',
  });
  return choose(
    { title: 'Where should Callkeeper keep secrets?', placeholder: 'You are asked once' },
    stores,
  );
}

/** Gives the host the editor's secret storage, and the prompts for a missing secret. */
export function secretPorts(storage: vscode.SecretStorage) {
  const editorVault: SecretVault = {
    get: async (name) => storage.get(name),
    set: async (name, value) => storage.store(name, value),
    delete: async (name) => storage.delete(name),
  };
  return { editorVault, ask, chooseStore };
}

export async function setSecret(secrets: Secrets, given?: string): Promise<void> {
  const prompt = 'Its name, as a config writes it in ${secret:name}';
  const validateInput = (text: string) =>
    isSecretName(text) ? undefined : 'Use letters, digits, dots, dashes and underscores.';
  const name = given ?? (await askText({ title: 'Set Secret', prompt, validateInput }));
  const value = name && isSecretName(name) && (await enterSecret(name));
  if (!name || !value) return;
  await secrets.set(name, value);
  inform(`The secret “${name}” is stored. A helper that is running gets it when you restart it.`);
}

export async function deleteSecret(secrets: Secrets): Promise<void> {
  const placeholder = 'It is asked for again when a helper needs it';
  const options = secrets
    .names()
    .map((name) => ({ value: name, label: name, description: STORES[secrets.storeOf(name) ?? 'file'] }));
  const name = await choose({ title: 'Delete Secret', placeholder, empty: 'No secret is stored.' }, options);
  if (name === undefined) return;
  await secrets.delete(name);
  inform(`The secret “${name}” is deleted.`);
}
