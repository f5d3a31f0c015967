import * as vscode from 'vscode';
import type { Helpers } from '../../helpers/helpers';
import { NoticeBatcher } from '../notice-batcher';
import { listen } from '../listen';
import { commandAction } from '../notices';

/** Offers a sign-in once for each helper that comes to need one, naming the resource and scope. */
export function announceSignIns(helpers: Helpers): vscode.Disposable {
  const announced = new Set<string>();
  /** Each aborts once its helper no longer needs a sign-in. */
  const needs = new Map<string, AbortController>();
  const bursts = new NoticeBatcher<{ name: string; advice: string; own: AbortSignal }>(
    ({ name, advice, own }, count) => ({
      level: 'warning',
      until: count === 1 ? own : AbortSignal.any([own, ...[...needs.values()].map(({ signal }) => signal)]),
      text: count === 1 ? `${name}: ${advice}` : `${count} helpers need you to sign in.`,
      buttons: { 'Sign In': commandAction('callkeeper.signIn', count === 1 ? name : undefined) },
    }),
    'signIn',
  );

  function inspect(): void {
    const statuses = helpers.status();
    for (const [name, need] of needs) {
      if (statuses.some((each) => each.name === name && each.health?.health === 'needs_auth')) continue;
      need.abort();
      needs.delete(name);
    }
    for (const { name, state, health } of statuses) {
      if (health?.health !== 'needs_auth') {
        if (state.kind === 'running') announced.delete(name);
      } else if (!announced.has(name)) {
        announced.add(name);
        const need = new AbortController();
        needs.set(name, need);
        bursts.add({ name, advice: `${health.reason} ${health.next}`, own: need.signal });
      }
    }
  }

  const withdrawal = { dispose: () => needs.forEach((need) => need.abort()) };
  return vscode.Disposable.from(bursts, withdrawal, listen(helpers, 'change', inspect));
}
