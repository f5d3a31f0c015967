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
  /** Draws a line above it, with this heading. Only for a single choice. */
  heading?: string;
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

export function separator(label: string): vscode.QuickPickItem {
  return { label, kind: vscode.QuickPickItemKind.Separator };
}

function withHeadings<Value>(
  options: readonly Option<Value>[],
): (vscode.QuickPickItem & { value?: Value })[] {
  return options.flatMap((option) => [...(option.heading ? [separator(option.heading)] : []), rowOf(option)]);
}

let openPrompts = 0;

/** Whether the user is in one of our boxes, which another would close under them. */
export function isPrompting(): boolean {
  return openPrompts > 0;
}

/** None takes a token: if a box closed by itself, the rest of the typing would reach a file or a terminal. */
export function whileOpen<Answer>(prompt: Thenable<Answer>): Promise<Answer> {
  openPrompts++;
  return Promise.resolve(prompt).finally(() => openPrompts--);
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
): Promise<Value | undefined> {
  if (options.length === 0 && prompt.empty) return void inform(prompt.empty);
  return (await whileOpen(vscode.window.showQuickPick(withHeadings(options), optionsOf(prompt))))?.value;
}

export async function chooseMany<Value>(
  prompt: Prompt,
  options: readonly Option<Value>[],
): Promise<Value[] | undefined> {
  if (options.length === 0 && prompt.empty) return void inform(prompt.empty);
  const pickOptions = { ...optionsOf(prompt), canPickMany: true } as const;
  const rows = await whileOpen(vscode.window.showQuickPick(options.map(rowOf), pickOptions));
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
): Promise<string | undefined> {
  function validateInput(text: string): string | undefined {
    try {
      return void (text.trim() && check?.(text));
    } catch (error) {
      return plainMessage(messageOf(error));
    }
  }
  const texts = { title: plainLine(title), prompt: plainMessage(prompt) };
  return whileOpen(vscode.window.showInputBox({ ...texts, ignoreFocusOut: true, validateInput, ...options }));
}
