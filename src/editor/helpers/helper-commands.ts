import * as vscode from 'vscode';
import type { Helpers } from '../../helpers/helpers';
import { choose, idOf, type Subject } from '../choose';
import { inform, notify, commandAction, withProgress } from '../notices';
import type { HelperStatus } from '../../helpers/lifecycle/status';

/** A command about one helper. From the Command Palette, it first asks which. */
export function onHelper(helpers: Helpers, title: string, act: (name: string) => unknown) {
  return async (subject: Subject): Promise<void> => {
    const empty = 'There are no helpers yet. Run Callkeeper: Set Up, or Callkeeper: Add Helper.';
    const options = helpers
      .status()
      .map(({ name, state }) => ({ value: name, label: name, description: state.kind.replace('_', ' ') }));
    const name = idOf(subject) ?? (await choose({ title, placeholder: 'Which helper?', empty }, options));
    if (name !== undefined) await act(name);
  };
}

/** Reports a start that the user asked for. A helper that needs a sign-in has its own notification. */
export function reportStart({ name, state }: HelperStatus): void {
  if (state.kind === 'running') vscode.window.setStatusBarMessage('The helper is running.', 3000);
  if (state.kind === 'disabled') inform(`${name} is switched off in the config.`);
  if (state.kind !== 'failed' && state.kind !== 'restarting') return;
  notify({
    level: 'error',
    text: `${name} did not start. ${state.cause} ${state.fix ?? ''}`,
    buttons: { 'Show Output': commandAction('callkeeper.showHelperOutput', name) },
  });
}

export async function signInWithProgress(helpers: Helpers, name: string): Promise<void> {
  const cancelled = new AbortController();
  const signIn = () => helpers.signIn(name, cancelled.signal);
  try {
    await withProgress(`Signing in to ${name}, in your browser`, signIn, cancelled);
    inform(`Signed in to ${name}.`);
  } catch (error) {
    if (!cancelled.signal.aborted) throw error;
  }
}
