import * as vscode from 'vscode';
import type { Jobs } from '../../calls/jobs/jobs';
import type { KeptProcesses } from '../../processes/kept';
import { listen } from '../listen';
import { Throttle } from '../throttle';
import { jobRows } from './job-rows';
import { LiveView } from './live-view';

/** A row follows its job's progress only this often, since VS Code drops a click that crosses a redraw. */
const PROGRESS_MS = 5000;

/** The Jobs view: those that run, what commands left running, then the latest that ended. */
export function showJobsView(jobs: Jobs, kept: KeptProcesses): vscode.Disposable {
  const standings = () =>
    jobs
      .list()
      .map(({ id, status }) => id + status)
      .join();
  let listed = '';
  const view = new LiveView('jobs', () => {
    const all = jobs.list();
    listed = standings();
    return {
      rows: jobRows(all, kept.list(), Date.now()),
      staleIn: all.some(({ status }) => status !== 'ended') ? PROGRESS_MS : undefined,
    };
  });
  // Progress can change a job a thousand times a second.
  const watching = new Throttle(() => {
    if (standings() !== listed) view.refresh();
    return Promise.resolve(undefined);
  });
  return vscode.Disposable.from(
    view,
    watching,
    listen(kept, 'change', () => view.refresh()),
    listen(jobs, 'change', () => view.tree.visible && watching.request()),
  );
}
