import { isUtf8 } from 'node:buffer';
import { structuredPatch } from 'diff';
import { binaryPatch, indexLine } from './binary-patch';
import { shortPath } from './path-names';
import type { FileDiff, Side } from './review';

/** Past this, a file is shown as replaced whole. */
const DIFF_MS = 2000;

/** As git quotes a name, so that no character of it can pass for part of the diff. */
function quote(name: string): string {
  // eslint-disable-next-line no-control-regex
  const escaped = name.replace(/["\\\x00-\x1f\x7f]/g, (character) =>
    /["\\]/.test(character) ? `\\${character}` : `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`,
  );
  return escaped === name ? name : `"${escaped}"`;
}

function gitMode({ kind, mode = 0o644 }: Side): string {
  return kind === 'link' ? '120000' : mode & 0o100 ? '100755' : '100644';
}

/** One file in git's format, which `git apply` takes. `mask` hides the secrets in a file's text. */
export function unifiedDiff(
  diff: FileDiff,
  folders: readonly string[],
  mask: (text: string) => string,
  { binary = false } = {},
): Buffer {
  const { before, after } = diff;
  if (before && after && before.kind !== after.kind)
    return Buffer.concat(
      [
        { ...diff, after: null },
        { ...diff, before: null },
      ].map((half) => unifiedDiff(half, folders, mask, { binary })),
    );
  const name = shortPath(diff.path, folders).replace(/^\//, '');
  const [a, b] = [quote(`a/${name}`), quote(`b/${name}`)];
  const [from, to] = [before ? a : '/dev/null', after ? b : '/dev/null'];
  const header = [`diff --git ${a} ${b}`];
  if (!before && after) header.push(`new file mode ${gitMode(after)}`);
  if (before && !after) header.push(`deleted file mode ${gitMode(before)}`);
  if (before?.mode !== undefined && after?.mode !== undefined && gitMode(before) !== gitMode(after))
    header.push(`old mode ${gitMode(before)}`, `new mode ${gitMode(after)}`);
  const lines = (...more: string[]) => Buffer.from(`${[...header, ...more].join('\n')}\n`);

  const [old, now] = [before, after].map((side) => (side ? side.read() : Buffer.alloc(0)));
  if (!old || !now) return lines(`Files ${from} and ${to} differ. No copy is kept: too large, or expired.`);
  if (old.equals(now)) return lines();
  if (old.includes(0) || now.includes(0)) {
    // Without this line, `git apply` would pass over the file in silence.
    const index = indexLine(before && old, after && now);
    const text = binary ? now.toString('latin1') : undefined;
    const isShown = text !== undefined && mask(text) === text;
    return lines(index, isShown ? binaryPatch(now) : `Binary files ${from} and ${to} differ`);
  }
  // Latin-1 carries any bytes through unchanged.
  const encoding = isUtf8(old) && isUtf8(now) ? 'utf8' : 'latin1';
  const hunks = hunksOf(mask(old.toString(encoding)), mask(now.toString(encoding)));
  if (hunks === '') return lines(`Files ${from} and ${to} differ only in a secret, which is not shown.`);
  // A tab marks the end of a name that has a space.
  const end = (shown: string) => (shown.includes(' ') ? `${shown}\t` : shown);
  return Buffer.concat([lines(`--- ${end(from)}`, `+++ ${end(to)}`), Buffer.from(hunks, encoding)]);
}

function hunksOf(old: string, now: string): string {
  const patch =
    old && now ? structuredPatch('', '', old, now, '', '', { context: 3, timeout: DIFF_MS }) : undefined;
  const hunks = patch?.hunks ?? [wholeHunk(old, now)];
  const range = (start: number, count: number) => `${count === 0 ? start - 1 : start},${count}`;
  return hunks
    .map(
      ({ oldStart, oldLines, newStart, newLines, lines }) =>
        `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@\n${lines.join('\n')}\n`,
    )
    .join('');
}

function wholeHunk(old: string, now: string) {
  const sideOf = (text: string, sign: string) => {
    const lines = text === '' ? [] : text.replace(/\n$/, '').split('\n');
    const ending = text === '' || text.endsWith('\n') ? [] : ['\\ No newline at end of file'];
    return { count: lines.length, lines: [...lines.map((line) => sign + line), ...ending] };
  };
  const [removed, added] = [sideOf(old, '-'), sideOf(now, '+')];
  return {
    oldStart: 1,
    oldLines: removed.count,
    newStart: 1,
    newLines: added.count,
    lines: [...removed.lines, ...added.lines],
  };
}
