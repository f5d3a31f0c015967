// The part of a call's or a session's page that says what it did to files.
import type { Selection } from '../../changes/review';
import type { CallSummary, SessionSummary } from '../../records/history';
import { MOST_FILES } from '../../records/history/sessions';
import { UNDONE_WORDS } from '../../records/history/words';
import type { CallRecord } from '../../records/record';
import { counted } from '../../text/counted';
import { button, note, section } from './components';
import { type Content, html, type Html } from './html';
import { capitalized, relativePath } from './wording';

/** Whether a call's change to a file has been undone. */
export type IsUndone = (callId: string, path: string) => boolean;

interface FileRow {
  readonly path: string;
  readonly about: Content;
  readonly isUndone: boolean;
  readonly uncertain?: string;
}

function fileTable(rows: readonly FileRow[], whole: Selection, folders: readonly string[]): Html {
  const cells = rows.slice(0, MOST_FILES).map(({ path, about, isUndone, uncertain }) => {
    const id = JSON.stringify({ ...whole, file: path } satisfies Selection);
    const name = relativePath(folders, path);
    const undo = html`<span aria-label="Undo ${name}">Undo…</span>`;
    return html`<tr>
      <td class="wide">
        ${button('link', 'showDiff', id, html`<code>${name}</code>`)}
        ${uncertain && note(`Uncertain: ${uncertain}.`)}
      </td>
      <td>${about}</td>
      <td>${isUndone ? 'Undone' : button('link', 'undoEdit', id, undo)}</td>
    </tr>`;
  });
  return html`<table class="ruled changes">
    ${cells}
  </table>`;
}

function actions(...buttons: Content[]): Html {
  return html`<div class="actions" role="group" aria-label="Actions on the changes">${buttons}</div>`;
}

export function callChanges(record: CallRecord, folders: readonly string[], isUndone?: IsUndone): Content {
  const { call_id, files, files_note, undone_by, undone_in_part, read_only, outcome } = record;
  if (!files?.length) {
    const text = files_note ?? (outcome && read_only === false && 'It changed no tracked file.');
    return text && section('Changes', note(text));
  }
  const isAllUndone = undone_by !== null && !undone_in_part;
  const rows = files.map(({ path, change, uncertain }) => ({
    path,
    uncertain,
    about: capitalized(change),
    isUndone: isAllUndone || (undone_by !== null && isUndone?.(call_id, path) === true),
  }));
  const undone =
    undone_by !== null &&
    html`<p>
      <strong>${capitalized(UNDONE_WORDS[isAllUndone ? 'all' : 'part'])}.</strong>
      ${button('link', 'openRecord', undone_by, 'Open the undo')}
    </p>`;
  return section(
    'Changes',
    undone,
    fileTable(rows, { call: call_id }, folders),
    files.length > MOST_FILES && note(`The first ${MOST_FILES} files. The diff has all.`),
    files_note && note(files_note),
    actions(
      button('secondary', 'showDiff', call_id, 'Show Diff'),
      !isAllUndone && button('secondary', 'undoEdit', call_id, 'Undo Edits…'),
    ),
  );
}

/** What these calls, newest first, did to a file between them. */
function netChange(authors: readonly CallSummary[], path: string): string {
  const steps = authors.map(({ files = [], changes }) => changes?.[files.indexOf(path)]);
  const isNew = steps.at(-1) === 'created';
  if (steps[0] === 'deleted') return isNew ? 'Created, then deleted' : 'Deleted';
  return isNew ? 'Created' : 'Edited';
}

/** `calls` are newest first. */
export function sessionChanges(
  { session_id, files }: SessionSummary,
  calls: readonly CallSummary[],
  folders: readonly string[],
  isUndone?: IsUndone,
): Content {
  const rows = files.toSorted().map((path) => {
    const authors = calls.filter((call) => call.files?.includes(path));
    const [last] = authors;
    const label = authors.length === 1 ? '1 call' : `last of ${authors.length} calls`;
    const isTakenBack = ({ call_id, undone }: CallSummary) =>
      undone === 'all' || (undone === 'part' && isUndone?.(call_id, path) === true);
    return {
      path,
      about: last && html`${netChange(authors, path)} · ${button('link', 'openRecord', last.call_id, label)}`,
      isUndone: last !== undefined && authors.every(isTakenBack),
    };
  });
  const untracked = calls.filter((call) => call.untracked).length;
  return section(
    'Changes',
    rows.length > 0 && fileTable(rows, { session: session_id }, folders),
    rows.length >= MOST_FILES && note(`The first ${MOST_FILES} files. The diff has all.`),
    untracked > 0 && note(`The changes of ${counted(untracked, 'call')} were not tracked.`),
    rows.length + untracked === 0 && note('It has changed no tracked file.'),
    actions(
      rows.length > 0 && button('secondary', 'showSessionDiff', session_id, 'Show Diff'),
      rows.some((row) => !row.isUndone) && button('secondary', 'undoSession', session_id, 'Undo Session…'),
      button('secondary', 'exportSession', session_id, 'Export…'),
    ),
  );
}
