import * as vscode from 'vscode';
import { NotHosting } from '../host';
import { askUntil } from './passing-notice';
import { plainMessage } from './plain-text';
import { messageOf } from '../errors/caught';

/** What a notification offers: each button's title, and what it does. */
export type Buttons = Record<string, () => unknown>;

export interface Notice {
  level: 'info' | 'warning' | 'error';
  /** It may hold untrusted text, since it is shown as plain text. */
  text: string;
  buttons?: Buttons;
  /** For a text that is true only for a while. The notification goes when this aborts. */
  until?: AbortSignal;
}

const SHOW = {
  info: vscode.window.showInformationMessage,
  warning: vscode.window.showWarningMessage,
  error: vscode.window.showErrorMessage,
};

/** Shows a notification and returns at once, since it may never be answered. */
export function notify({ level, text, buttons = {}, until }: Notice): void {
  const titles = Object.keys(buttons);
  const pressed = until ? askUntil(until, text, ...titles) : SHOW[level](plainMessage(text), ...titles);
  void pressed.then((title) => reportingFailure(() => title && buttons[title]?.()));
}

/** At most one notification about a state, which goes when that state does. */
export class StateNotice implements vscode.Disposable {
  private shown: AbortController | undefined;

  show(text: string, buttons: Buttons): void {
    this.clear();
    this.shown = new AbortController();
    notify({ level: 'warning', text, buttons, until: this.shown.signal });
  }

  clear(): void {
    this.shown?.abort();
  }

  dispose(): void {
    this.clear();
  }
}

export function inform(text: string, buttons?: Buttons): void {
  notify({ level: 'info', text, buttons });
}

export function warn(text: string, buttons?: Buttons): void {
  notify({ level: 'warning', text, buttons });
}

/** VS Code would show a command's error itself, but with any links in it live. */
export async function reportingFailure(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    const buttons =
      error instanceof NotHosting ? { 'Take Over': commandAction('callkeeper.takeOver') } : undefined;
    notify({ level: 'error', text: messageOf(error), buttons });
  }
}

/** A button's action that runs a command. */
export function commandAction(command: string, ...args: unknown[]): () => unknown {
  return () => vscode.commands.executeCommand(command, ...args);
}

/** Asks in a modal dialog, and resolves with the button that was pressed. */
export async function confirmModal<Button extends string>(
  question: string,
  detail: string,
  ...buttons: Button[]
): Promise<Button | undefined> {
  return vscode.window.showWarningMessage(plainMessage(question), { modal: true, detail }, ...buttons);
}

/** In the status bar or, with `cancel`, in a notification whose Cancel button aborts it. */
export async function withProgress<Result>(
  title: string,
  work: () => Promise<Result>,
  cancel?: AbortController,
): Promise<Result> {
  const options = {
    location: cancel ? vscode.ProgressLocation.Notification : vscode.ProgressLocation.Window,
    title: plainMessage(title),
    cancellable: cancel !== undefined,
  };
  return vscode.window.withProgress(options, (_, token) => {
    token.onCancellationRequested(() => cancel?.abort());
    return work();
  });
}
