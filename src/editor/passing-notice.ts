import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { plainMessage } from './plain-text';

const HIDE = 'Hide';

/**
 * Shows a notification that goes when `over` aborts. Resolves with the choice, or with nothing if it went or
 * was hidden. The first choice is a button, and the others are links.
 *
 * A progress notification is the only kind that an extension can close. It has one button, and no close box.
 */
export async function askUntil(
  over: AbortSignal,
  text: string,
  ...[button = HIDE, ...others]: string[]
): Promise<string | undefined> {
  if (over.aborted) return undefined;
  let choose!: (choice?: string) => void;
  const chosen = new Promise<string | undefined>((resolve) => (choose = resolve));
  const withdraw = () => choose();
  over.addEventListener('abort', withdraw);
  const id = `callkeeper.notice.${randomUUID()}`;
  const links = button === HIDE ? [] : [...others, HIDE];
  const commands = links.map((link, at) =>
    vscode.commands.registerCommand(`${id}.${at}`, () => choose(link)),
  );
  // A bracket that is never closed would make the rest of the text a part of the first link.
  const message = plainMessage(text).replace(/\[(?![^\]]*\])/g, '［');
  const title = `${message} ${links.map((link, at) => `[${link}](command:${id}.${at})`).join(' · ')}`;
  // VS Code takes a text here for the button's title, which its API does not declare. Otherwise it is "Cancel".
  const cancellable = button as unknown as boolean;
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable };
  const choice = await vscode.window.withProgress(options, (progress, token) => {
    token.onCancellationRequested(() => choose(button));
    // A full bar stands still, where one with no value would look like work in progress.
    progress.report({ increment: 100 });
    return chosen;
  });
  over.removeEventListener('abort', withdraw);
  vscode.Disposable.from(...commands).dispose();
  return choice === HIDE ? undefined : choice;
}
