import type { TestStatus } from '../../changes/test-status';
import type { SessionSummary } from '../../records/history';
import { counted } from '../../text/counted';
import { badge, button, note } from './components';
import { type Content, html } from './html';
import { testStyle } from './test-wording';
import { dateAndTime } from './times';
import { relativePath } from './wording';

const FILES_NAMED = 10;

function changedSince({ changed }: TestStatus, folders: readonly string[]): string {
  if (!changed) return 'Whether files have changed since is not known.';
  if (changed.length === 0) return 'No file has changed since.';
  const named = changed.slice(0, FILES_NAMED).map((path) => relativePath(folders, path));
  const unnamed = changed.length - named.length;
  return `Changed since: ${named.join(', ')}${unnamed > 0 ? ` and ${counted(unnamed, 'other')}` : ''}.`;
}

/** Whether a session's tests passed on the files as they are now. */
export function testVerdict(
  { files }: SessionSummary,
  status: TestStatus | undefined,
  folders: readonly string[],
): Content {
  if (!status)
    return files.length > 0 && note('It changed files, and no test run by a known runner was seen.');
  const { call_id, command, ended_at } = status.run;
  const style = testStyle(status);
  const link = button('link', 'openRecord', call_id, html`<code>${command}</code>`);
  return html`<div class="verdict ${style.tone}" role="status">
    <p>${badge(style)} ${link} ${dateAndTime(ended_at)}</p>
    <p>${changedSince(status, folders)}</p>
  </div>`;
}
