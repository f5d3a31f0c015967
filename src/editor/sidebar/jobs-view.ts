import * as vscode from 'vscode';
import type { Jobs } from '../../calls/jobs';
import { listen } from '../listen';
import { Pace } from '../pages/pace';
import { jobRow } from './job-rows';
import { LiveView } from './live-view';

const ENDED_JOBS = 20;
/** A row follows its job's progress only this often, since VS Code drops a click that crosses a redraw. */
const PROGRESS_MS = 5000;

/** The Jobs view: those that run, then the latest that ended. */
export function showJobsView(jobs: Jobs): vscode.Disposable {
  const standings = () =>
    jobs
      .list()
      .map(({ id, status }) => id + status)
      .join();
  let listed = '';
  const view = new LiveView('jobs', () => {
    const now = Date.now();
    const all = jobs.list();
    listed = standings();
    // Oldest first, so that a new job does not move a Cancel button from under the pointer.
    const open = all.filter(({ status }) => status !== 'ended');
    const ended = all.filter(({ status }) => status === 'ended').slice(-ENDED_JOBS);
    return {
      rows: [...open, ...ended.reverse()].map((job) => jobRow(job, now)),
      staleIn: open.length > 0 ? PROGRESS_MS : undefined,
    };
  });
  // Progress can change a job a thousand times a second.
  const watching = new Pace(() => {
    if (standings() !== listed) view.refresh();
    return Promise.resolve(undefined);
  });
  return vscode.Disposable.from(
    view,
    watching,
    listen(jobs, 'change', () => view.tree.visible && watching.request()),
  );
}
