import { isDeepStrictEqual } from 'node:util';
import type { Change } from '../../config/config-edit';
import { isTable, tableAt, valueAt, type Table } from '../../config/jsonc';
import { valueIn } from '../agent-file';
import type { HooksEdit, PlacedEdit } from './edit';
import { runsOurHook, type Hook } from './hook-command';

/** For a file whose `hooks` has a list for each event. Ours leave any event that is no longer wanted. */
export function hookListEdits(
  file: string,
  hooks: readonly Hook[],
  entryOf: (hook: Hook) => Table,
  options: Pick<HooksEdit, 'keepsPositions'> = {},
): PlacedEdit[] {
  const written = Object.entries(tableAt(valueIn(file, ['hooks']), []));
  const events = [
    ...hooks.map(({ event }) => event),
    ...written.flatMap(([event, list]) => (Array.isArray(list) ? event : [])),
  ];
  return [...new Set(events)].map((event) => {
    const entries = hooks.filter((hook) => hook.event === event).map(entryOf);
    return { file, list: ['hooks', event], hooks: entries, ...options };
  });
}

const isOurHandler = (handler: unknown) => runsOurHook(valueAt(handler, ['command']));

function handlersOf(entry: unknown): unknown[] {
  const grouped = valueAt(entry, ['hooks']);
  return Array.isArray(grouped) ? grouped : [entry];
}

function isOurs(entry: unknown): entry is Table {
  const handlers = handlersOf(entry);
  return handlers.length > 0 && handlers.every(isOurHandler);
}

/** The changes that carry out an edit, in order, and the entries of ours that were there before. */
export function hookChanges(file: string, root: unknown, edit: HooksEdit) {
  const { list: path, hooks, keepsPositions } = edit;
  const events = valueAt(root, path.slice(0, -1)) ?? {};
  const list = valueAt(root, path) ?? [];
  if (!isTable(events) || !Array.isArray(list)) {
    if (hooks.length === 0) return { changes: [], previous: [] };
    throw new Error(`${file}: "hooks" must have a list for each event. Fix it, or set up without hooks.`);
  }

  const entries = list as unknown[];
  const ours = entries.flatMap((entry, at) => (isOurs(entry) ? at : []));
  const previous = entries.filter(isOurs);
  if (hooks.length === 0 && ours.length > 0 && ours.length === entries.length) {
    const emptied = Object.keys(events).length === 1 ? path.slice(0, -1) : path;
    return { changes: [{ path: emptied, value: undefined }], previous };
  }

  const changes: Change[] = [];
  // The user may have put a hook of their own into our group.
  for (const [at, entry] of entries.entries()) {
    const index = isOurs(entry) ? -1 : handlersOf(entry).findIndex(isOurHandler);
    if (index >= 0) changes.push({ path: [...path, at, 'hooks', index], value: undefined });
  }
  for (const [index, value] of hooks.entries()) {
    if (!isDeepStrictEqual(previous[index], value))
      changes.push({ path: [...path, ours[index] ?? -1], value });
  }
  for (const at of ours.slice(hooks.length).reverse()) {
    const holdsPlace = keepsPositions && !entries.slice(at).every(isOurs);
    changes.push({ path: [...path, at], value: holdsPlace ? { hooks: [] } : undefined });
  }
  return { changes, previous };
}
