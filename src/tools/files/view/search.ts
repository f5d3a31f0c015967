import { basename, dirname, join, posix } from 'node:path';
import type { Query } from '../disk/disk';
import { MATCHES_IN_A_FILE } from '../disk/ripgrep';
import type { Target } from '../locator';
import { plainCount } from '../../../text/counted';
import { BRIEF_LINE_BYTES, type ResultBuilder } from '../result-builder';
import type { SeenLines } from '../seen-lines';
import { Lines, type Span } from '../text/lines';
import { firstBatch, oneRow, type FolderScope } from './scope';

const CREDENTIALS = 'To search a credential file, such as .env, give it as path.';

export interface Search {
  readonly query: Query;
  readonly context: number;
  /** Runs `show` with the session's `SeenLines` of a file, and stores them afterwards. */
  readonly withSeenLines: <Result>(address: string, show: (seen: SeenLines) => Result) => Result;
}

interface Hit {
  readonly line: number;
  readonly text: Buffer;
  readonly isMatch: boolean;
}

export async function searchFolder(builder: ResultBuilder, scope: FolderScope, search: Search) {
  const { folder } = scope;
  const finder = await folder.disk.finder();
  // Names first: they can be sorted, counted and filtered before any line of a file is fetched.
  const found = await finder.filesWith(scope.walk, search.query);
  const files = await scope.searchable(found);
  if (files.length === 0) {
    builder.say(`No match for ${describe(search.query)} in the text ${scope.describe()}. ${CREDENTIALS}`);
    return scope.addNotes(builder, found);
  }

  const batch = firstBatch(files);
  const matches = await finder.lines(folder.path, batch, search.query, search.context);
  let [complete, cut] = [0, matches.stdoutTruncated || batch.length < files.length];
  for (const { file, hits, isLast } of hitsByFile(matches.stdout)) {
    const address = folder.host
      ? folder.host.origin + posix.join(folder.path, file)
      : join(folder.path, file);
    const heading = `${complete > 0 ? '\n' : ''}${oneRow(scope.shown(file))}:`;
    const fitted = builder.add(heading) && addHits(builder, address, hits, search) === undefined;
    if (!fitted || hasTooMany(hits) || (isLast && matches.stdoutTruncated)) {
      cut = true;
      break;
    }
    complete++;
  }
  if (cut) {
    builder.note(
      `Cut off: there are matches in ${plainCount(files.length, 'file')}, and those of ${complete} are shown in full. ` +
        'Narrow path, pattern or content to see the rest.',
    );
  } else if (complete === 0) {
    builder.say('The files that matched changed during the search. Search again.');
  }
  scope.addNotes(builder, found);
}

export async function searchFile(builder: ResultBuilder, file: Target, span: Span, search: Search) {
  const finder = await file.disk.finder();
  const matches = await finder.lines(dirname(file.path), [basename(file.path)], search.query, search.context);
  const [{ hits: all } = { hits: [] }] = hitsByFile(matches.stdout);
  const hits = all.filter(({ line }) => line >= span.first && line <= span.last);
  const stopped = matches.stdoutTruncated || hasTooMany(all);
  const leftOut = hits.some(({ isMatch }) => isMatch) ? addHits(builder, file.address, hits, search) : null;
  if (typeof leftOut === 'number') {
    builder.note(`Cut off: there are more matches. Search again with start ${leftOut} for the rest.`);
  } else if (stopped) {
    builder.note(
      `Cut off: the matching lines are too many or too long, so the search stopped at line ${all.at(-1)?.line ?? 1}. Narrow content.`,
    );
  } else if (leftOut === null) {
    const part = span.first > 1 || span.last < Infinity ? 'that range of ' : '';
    builder.say(`No match for ${describe(search.query)} in ${part}${file.address}.`);
  }
}

function hasTooMany(hits: readonly Hit[]): boolean {
  return hits.filter(({ isMatch }) => isMatch).length > MATCHES_IN_A_FILE;
}

/** Returns the first line that did not fit. */
function addHits(
  builder: ResultBuilder,
  address: string,
  hits: readonly Hit[],
  search: Search,
): number | undefined {
  const { query, context, withSeenLines } = search;
  return withSeenLines(address, (seen) => {
    let previous = Infinity;
    for (const { line, text } of hits) {
      if (context > 0 && line > previous + 1) builder.add('...');
      const at = text.length > BRIEF_LINE_BYTES && !query.regex ? text.indexOf(query.text) : 0;
      const from = Math.max(0, at - BRIEF_LINE_BYTES / 4);
      if (!builder.addLine(seen, line, text, { from, maxBytes: BRIEF_LINE_BYTES })) return line;
      previous = line;
    }
    return undefined;
  });
}

/** Parses grep's output lazily, one file at a time, since the result is usually full long before its end. */
function* hitsByFile(output: Buffer): Generator<{ file: string; hits: Hit[]; isLast?: true }> {
  let group: { file: string; hits: Hit[] } | undefined;
  for (let at = output.indexOf('./'); at >= 0;) {
    const nameEnd = output.indexOf(0, at);
    const end = nameEnd < 0 ? -1 : output.indexOf('\n', nameEnd);
    if (end < 0) break;
    const [prefix = '', digits, kind] =
      /^(\d+)([:-])/.exec(output.toString('latin1', nameEnd + 1, nameEnd + 20)) ?? [];
    const [file, line] = [output.toString('utf8', at + 2, nameEnd), Number(digits)];
    if (group?.file !== file) {
      if (group) yield group;
      group = { file, hits: [] };
    }
    const text = new Lines(output.subarray(nameEnd + 1 + prefix.length, end + 1), line === 1).text(1);
    group.hits.push({ line, text, isMatch: kind === ':' });
    at = output.indexOf('./', end);
  }
  if (group) yield { ...group, isLast: true };
}

function describe({ text, regex }: Query): string {
  const quoted = JSON.stringify(text.slice(0, 200));
  return regex
    ? `the regular expression ${quoted}`
    : `the exact text ${quoted} (not a regex, case-sensitive)`;
}
