import type { Measure } from '../disk/disk';
import { plainCount } from '../../../text/counted';
import type { ResultBuilder } from '../result-builder';
import { oneRow, type FolderScope } from './scope';

const MOST_ROWS = 1000;
/** Room in a row for the tab, the count and its noun. */
const COUNT_BYTES = 16;

/** A file, or a folder that stands for the files in it. */
type Row = readonly [name: string, filesInside: number | undefined];

export async function listFolder(builder: ResultBuilder, scope: FolderScope): Promise<void> {
  const { folder, filters } = scope;
  const finder = await folder.disk.finder();
  // A folder at the depth limit is known only by the files below it, so the walk goes on past the limit.
  const folds = !filters.pattern;
  let found = await finder.files({ ...scope.walk, depth: folds ? undefined : filters.depth });
  if (found.stopped && folds) {
    found = { ...(await finder.files({ ...scope.walk, depth: (filters.depth ?? 1) + 1 })), stopped: true };
  }
  const files = await scope.select(found, folds ? Infinity : filters.depth);
  if (files.length === 0) {
    builder.say(
      `${filters.pattern ? 'No file matches' : 'The folder is empty, or holds only what a listing skips'}: there are no ${scope.describe()}.`,
    );
    if (filters.pattern && !filters.pattern.text.includes('*')) {
      builder.note(
        'A glob matches the whole name of a file. Write *text* for a part of it, or folder/** for a folder.',
      );
    }
    return scope.addNotes(builder, found);
  }

  const fitting = (rows: readonly Row[]) => {
    let room = builder.room;
    const end = rows.findIndex(
      ([name], index) =>
        index === MOST_ROWS || (room -= Buffer.byteLength(scope.shown(name)) + COUNT_BYTES) < 0,
    );
    return end < 0 ? rows.length : end;
  };
  let rows = fold(files, (folds && filters.depth) || Infinity);
  if (folds && fitting(rows) < rows.length) {
    let depth = 1;
    for (let deeper = fold(files, 2); fitting(deeper) === deeper.length; deeper = fold(files, depth + 1))
      depth++;
    rows = fold(files, depth);
    if (rows.length < files.length) {
      builder.note(
        `Cut off: ${files.length} files are too many to list, so folders at depth ${depth} are summed up. View one of them, or give a pattern.`,
      );
    }
  }

  const page = rows.slice(0, fitting(rows));
  const plain = page.filter(([, inside]) => inside === undefined).map(([name]) => name);
  const measures = await folder.disk.measure(folder.path, plain);
  const shown = page.filter(([name, inside]) =>
    builder.add(
      `${oneRow(scope.shown(name))}\t${inside === undefined ? describe(measures.shift()) : plainCount(inside, 'file')}`,
    ),
  );
  if (shown.length < rows.length) {
    builder.note(
      `Cut off: showed ${shown.length} of ${rows.length} entries. Narrow path or pattern to see the rest.`,
    );
  }
  scope.addNotes(builder, found);
}

function fold(files: readonly string[], depth: number): Row[] {
  if (depth === Infinity) return files.map((file) => [file, undefined]);
  const rows = new Map<string, number | undefined>();
  for (const file of files) {
    let end = 0;
    for (let level = 0; level < depth && (level === 0 || end > 0); level++) end = file.indexOf('/', end) + 1;
    const folder = file.slice(0, end);
    rows.set(folder || file, folder ? (rows.get(folder) ?? 0) + 1 : undefined);
  }
  return [...rows];
}

function describe(measure: Measure = 'unreadable'): string {
  return typeof measure === 'number' ? plainCount(measure, 'line') : measure;
}
