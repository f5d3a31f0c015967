import * as vscode from 'vscode';
import type { Jobs } from '../../calls/jobs/jobs';
import type { Job } from '../../contracts/job';
import { listen } from '../listen';
import { plainBlock, plainLabel, plainLine } from '../plain-text';
import { statusItem } from '../status-item';
import { elapsed } from './elapsed';

const SLOTS = 3;
const LABEL_LENGTH = 28;

function fill(item: vscode.StatusBarItem, job: Job): void {
  item.text = `$(loading~spin) ${plainLabel(job.label, LABEL_LENGTH)} ${elapsed(Date.now() - job.startedAt)}`;
  item.tooltip = plainBlock(
    [job.label, `A job of ${job.agent}`, job.progress?.message ?? ''].join('\n').trim(),
  );
  // Without the time, which a screen reader would announce every second.
  item.accessibilityInformation = { label: `Running job: ${plainLine(job.label)}` };
  // Setting a command voids the one before it, and with it a click that is on its way.
  if (typeof item.command !== 'object' || item.command.arguments?.[0] !== job.id) {
    item.command = { command: 'callkeeper.showJobs', title: 'Show Job', arguments: [job.id] };
  }
  item.show();
}

/** A status item for each running job, up to three, and then a count. */
export function showJobStatus(jobs: Jobs): vscode.Disposable {
  const items = Array.from({ length: SLOTS }, (_, slot) => statusItem('job', 'Callkeeper Job', slot));
  const rest = statusItem('job', 'Callkeeper Jobs', SLOTS);
  rest.command = 'callkeeper.showJobs';
  rest.tooltip = 'Show all jobs';
  let timer: NodeJS.Timeout | undefined;
  let isStale = false;

  function render(): void {
    const running = jobs
      .list()
      .filter(({ status }) => status === 'running')
      .sort((one, other) => one.startedAt - other.startedAt);
    items.forEach((item, slot) => (running[slot] ? fill(item, running[slot]) : item.hide()));
    rest.text = `+${running.length - SLOTS} more`;
    if (running.length > SLOTS) rest.show();
    else rest.hide();
    isStale = false;
    timer = running.length > 0 ? setTimeout(render, 1000) : undefined;
  }

  // Progress can change a job a thousand times a second.
  function renderSoon(): void {
    if (isStale) return;
    isStale = true;
    clearTimeout(timer);
    timer = setTimeout(render, 100);
  }

  render();
  const stopClock = { dispose: () => clearTimeout(timer) };
  return vscode.Disposable.from(...items, rest, listen(jobs, 'change', renderSoon), stopClock);
}
