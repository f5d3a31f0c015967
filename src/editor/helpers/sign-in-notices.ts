import * as vscode from 'vscode';
import type { Helpers } from '../../helpers/helpers';
import { NoticeBatcher } from '../notice-batcher';
import { listen } from '../listen';
import { commandAction } from '../notices';

/** Offers a sign-in once for each helper that comes to need one, naming the resource and scope. */
export function announceSignIns(helpers: Helpers): vscode.Disposable {
  const announced = new Set<string>();
  const bursts = new NoticeBatcher<{ name: string; advice: string }>(
    ({ name, advice }, count) => ({
      level: 'warning',
      text: count === 1 ? `${name}: ${advice}` : `${count} helpers need you to sign in.`,
      buttons: { 'Sign In': commandAction('callkeeper.signIn', count === 1 ? name : undefined) },
    }),
    'signIn',
  );

  function inspect(): void {
    for (const { name, state, health } of helpers.status()) {
      if (health?.health !== 'needs_auth') {
        if (state.kind === 'running') announced.delete(name);
      } else if (!announced.has(name)) {
        announced.add(name);
        bursts.add({ name, advice: `${health.reason} ${health.next}` });
      }
    }
  }

  return vscode.Disposable.from(bursts, listen(helpers, 'change', inspect));
}
