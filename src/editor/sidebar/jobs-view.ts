import type { Job } from '../../contracts/job';
import type { Host } from '../../host';
import { listen } from '../listen';
import { Throttle } from '../throttle';
import { jobRows } from './job-rows';
import { LiveView, type ViewContent } from './live-view';

/** A row follows its job's progress only this often, since VS Code drops a click that crosses a redraw. */
const PROGRESS_MS = 5000;

const statusesOf = (jobs: Job[]) => jobs.map(({ id, status }) => id + status).join();

/** The Jobs view: those that run, what commands left running, then the latest that ended. */
export class JobsView extends LiveView {
  private listedStatuses = '';

  constructor(private readonly host: Host) {
    super('callkeeper.jobs');
    // Progress can change a job a thousand times a second.
    const watching = new Throttle(() => {
      if (statusesOf(host.calls.jobs.list()) !== this.listedStatuses) this.refresh();
    });
    this.subscriptions.push(
      watching,
      listen(host.processes.kept, 'change', () => this.refresh()),
      listen(host.calls.jobs, 'change', () => this.tree.visible && watching.request()),
    );
  }

  protected list(): ViewContent {
    const jobs = this.host.calls.jobs.list();
    this.listedStatuses = statusesOf(jobs);
    return {
      rows: jobRows(jobs, this.host.processes.kept.list(), Date.now()),
      staleIn: jobs.some(({ status }) => status !== 'ended') ? PROGRESS_MS : undefined,
    };
  }
}
