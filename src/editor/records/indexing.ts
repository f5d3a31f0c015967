import * as vscode from 'vscode';
import type { History } from '../../records/history';
import { listen } from '../listen';

const DELAY_MS = 5000;
/** The first time also opens the keys and the newest page, which the first rows would otherwise wait for. */
const FIRST_DELAY_MS = 500;

/** Indexes the history soon after it grows, also while no view shows it, so that a filter is quick. */
export function keepIndexed(history: History): vscode.Disposable {
  let timer: NodeJS.Timeout | undefined;
  function schedule(ms: number): void {
    timer ??= setTimeout(() => {
      timer = undefined;
      // The index only saves time, and a view that meets the same failure shows it.
      history.prepare().catch(() => undefined);
    }, ms);
  }
  schedule(FIRST_DELAY_MS);
  const growth = listen(history, 'change', () => schedule(DELAY_MS));
  return vscode.Disposable.from(growth, { dispose: () => clearTimeout(timer) });
}
