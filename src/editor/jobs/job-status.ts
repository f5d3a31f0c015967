import * as vscode from 'vscode';
import type { Jobs } from '../../calls/jobs/jobs';
import type { Job } from '../../contracts/job';
import { listen } from '../listen';
import { AT_PROMPT, isAtOwnPrompt } from '../pages/status-style';
import { capitalized, lined } from '../pages/wording';
import { plainBlock, plainLabel, plainLine } from '../plain-text';
import { statusItem } from '../status-item';
import { Throttle } from '../throttle';
import { elapsed } from './elapsed';

const SLOTS = 3;
const TICK_MS = 1000;
const LABEL_LENGTH = 28;

function fill(item: vscode.StatusBarItem, job: Job): void {
  const label = plainLabel(job.label, LABEL_LENGTH);
  const isAtPrompt = isAtOwnPrompt(job);
  item.text = isAtPrompt
    ? `$(${AT_PROMPT.icon}) ${label} · ${AT_PROMPT.words}`
    : `$(loading~spin) ${label} ${elapsed(Date.now() - job.startedAt)}`;
  item.tooltip = plainBlock(lined(job.label, `A job of ${job.agent}`, job.progress?.message).trim());
  // Without the time, which a screen reader would announce every second.
  item.accessibilityInformation = {
    label: `${isAtPrompt ? capitalized(AT_PROMPT.words) : 'Running job'}: ${plainLine(job.label)}`,
  };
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

  // Progress can change a job a thousand times a second.
  const drawing = new Throttle(() => {
    const running = jobs
      .list()
      .filter(({ status }) => status === 'running')
      .sort((one, other) => one.startedAt - other.startedAt);
    items.forEach((item, slot) => (running[slot] ? fill(item, running[slot]) : item.hide()));
    rest.text = `+${running.length - SLOTS} more`;
    if (running.length > SLOTS) rest.show();
    else rest.hide();
    return running.length > 0 ? TICK_MS : undefined;
  });

  drawing.request();
  const listener = listen(jobs, 'change', () => drawing.request());
  return vscode.Disposable.from(...items, rest, listener, drawing);
}
