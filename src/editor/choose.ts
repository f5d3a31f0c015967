import * as vscode from 'vscode';
import { inform } from './notices';
import { plainLabel, plainLine, plainMessage } from './plain-text';
import { messageOf } from '../errors/caught';

/** A row of a quick-pick. Its texts are shown as plain text. */
export interface Option<Value> {
  value: Value;
  label: string;
  description?: string;
  detail?: string;
  icon?: string;
  picked?: boolean;
}

export interface Prompt {
  title: string;
  placeholder: string;
  /** Said in place of the quick-pick when there is nothing to choose from. */
  empty?: string;
}

/** What a command is given: an id, a tree element, or nothing from the Command Palette. */
export type Subject = string | { id?: string } | undefined;

export function idOf(subject: Subject): string | undefined {
  return typeof subject === 'string' ? subject : subject?.id;
}

function rowOf<Value>({ value, label, description, detail, icon, picked }: Option<Value>) {
  return {
    value,
    picked,
    label: plainLabel(label),
    description: description && plainLabel(description),
    detail: detail && plainLabel(detail),
    iconPath: icon === undefined ? undefined : new vscode.ThemeIcon(icon),
  };
}

function optionsOf({ title, placeholder }: Prompt): vscode.QuickPickOptions {
  return {
    title: plainLine(title),
    placeHolder: plainLine(placeholder),
    matchOnDescription: true,
    ignoreFocusOut: true,
  };
}

export async function choose<Value>(
  prompt: Prompt,
  options: readonly Option<Value>[],
  token?: vscode.CancellationToken,
): Promise<Value | undefined> {
  if (options.length === 0 && prompt.empty) return void inform(prompt.empty);
  return (await vscode.window.showQuickPick(options.map(rowOf), optionsOf(prompt), token))?.value;
}

export async function chooseMany<Value>(
  prompt: Prompt,
  options: readonly Option<Value>[],
  token?: vscode.CancellationToken,
): Promise<Value[] | undefined> {
  if (options.length === 0 && prompt.empty) return void inform(prompt.empty);
  const pickOptions = { ...optionsOf(prompt), canPickMany: true } as const;
  const rows = await vscode.window.showQuickPick(options.map(rowOf), pickOptions, token);
  return rows?.map(({ value }) => value);
}

export function cancelledBy(signal: AbortSignal): vscode.CancellationToken {
  const source = new vscode.CancellationTokenSource();
  if (signal.aborted) source.cancel();
  else signal.addEventListener('abort', () => source.cancel(), { once: true });
  return source.token;
}

/** An input box whose title and prompt are plain text. It shows what `check` throws for a text that is not empty. */
export async function askText(
  { title, prompt, ...options }: vscode.InputBoxOptions & { title: string; prompt: string },
  check?: (text: string) => unknown,
  token?: vscode.CancellationToken,
): Promise<string | undefined> {
  function validateInput(text: string): string | undefined {
    try {
      return void (text.trim() && check?.(text));
    } catch (error) {
      return plainMessage(messageOf(error));
    }
  }
  const texts = { title: plainLine(title), prompt: plainMessage(prompt) };
  return vscode.window.showInputBox({ ...texts, ignoreFocusOut: true, validateInput, ...options }, token);
}
