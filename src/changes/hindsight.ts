// What can be told of a command's changes only once it has ended.
import { basename, dirname, join } from 'node:path';
import { clockSlack, type CommandWatch } from './attribution';
import { graver, type Step } from './change-set';
import { statsOf } from './read-path';
import { mentionsWithScripts, writesTo } from './scope';
import { kindOfChange, type Version } from './version';

/** Changes that lie further apart than this are not one piece of work. A stopped command was mostly waiting. */
const PAUSE_MS = { ended: 10_000, stopped: 3000 };
/** A person's save is one file, with no other change this close to it. */
const LONE_MS = 3000;
/** What Vim, nano, Kate, Emacs, JetBrains and LibreOffice keep beside a file that is being edited. */
const EDITOR_TRACE =
  /^(?:\.(.+)\.(?:sw[m-p]|kate-swp|un~)|\.#(.+)|#(.+)#|(.+)___jb_(?:tmp|old)___|\.~lock\.(.+)#)$/;

const FORMATS = /format|fmt|prettier|lint|biome|black|ruff|fix/i;
/** What a formatter adds, removes or exchanges. */
const LAYOUT = /[\s;,'"()]/g;
/** How generators mark their output, in a comment at its top. */
const GENERATED =
  /^\s*(\/[/*]|[#*;]|--|<!--).*(@generated|\bauto-?generated|\bgenerated (by|from|with|using)|do not edit)/im;
const HEADER_BYTES = 1024;
/** How many files' content is read at most, and of what size. */
const EXAMINED = { files: 200, bytes: 1024 * 1024 };

type Read = (version: Version) => Buffer | undefined;
type Ended = Pick<CommandWatch, 'scope' | 'steps' | 'startedAt' | 'endedAt'>;

/** Whether the content shows that it is no person's work: it is marked as generated, or was only laid out anew. */
function isMechanical({ before, after }: Step, command: string, read: Read): boolean {
  const [old, now] = [before, after].map((version) =>
    version && version.size <= EXAMINED.bytes ? read(version)?.toString('latin1') : undefined,
  );
  if (now === undefined) return false;
  if (GENERATED.test(now.slice(0, HEADER_BYTES))) return true;
  return FORMATS.test(command) && old?.replace(LAYOUT, '') === now.replace(LAYOUT, '');
}

/**
 * Nothing reports who wrote a file, and while a server or a long test runs, the user works in other editors and
 * terminals. A command's own work follows on from its start or leads up to its end, so what it does not name
 * and lies apart from both is in doubt. To take back a deletion loses nothing, so those are not.
 */
export function doubtUnnamed(
  { scope, steps, startedAt, endedAt = Infinity }: Ended,
  wasStopped: boolean,
  read: Read,
): void {
  if (scope.isConfined || steps.length === 0) return;
  const pause = wasStopped ? PAUSE_MS.stopped : PAUSE_MS.ended;
  const timeOf = ({ after }: Step) => (after?.kind === 'file' ? (after.modifiedAt ?? 0) : 0);
  let [from, until] = [startedAt, wasStopped ? Infinity : endedAt];
  const all = steps
    .map(timeOf)
    .filter((at) => at > from && at < until)
    .sort((a, b) => a - b);
  const isLone = (at: number, nth: number) =>
    Math.min(at - (all[nth - 1] ?? from), (all[nth + 1] ?? until) - at) > LONE_MS;
  const lone = new Set(all.filter(isLone));
  const times = all.filter((at) => !lone.has(at));
  for (const at of times) if (at - from <= pause) from = at;
  for (const at of times.toReversed()) if (until - at <= pause) until = at;
  const isNamed = mentionsWithScripts(scope);
  let examined = 0;
  for (const step of steps) {
    const { path, before, after } = step;
    // The files that a server or a watcher names are those that the user works on while it runs.
    const isOwn = wasStopped && before ? writesTo(scope, path) : isNamed(path);
    if (!kindOfChange(before, after) || isOwn) continue;
    const at = timeOf(step);
    step.isInferred = true;
    const isApart = lone.has(at) || (at > from && at < until);
    if (isApart && (wasStopped || examined++ >= EXAMINED.files || !isMechanical(step, scope.text, read)))
      step.doubt = graver(step.doubt, 'isolated');
  }
}

/** Other editors report no saves, but many keep a swap or lock file, which changes as the user works. */
export function doubtEdited({
  scope,
  steps,
  ignored,
}: Pick<CommandWatch, 'scope' | 'steps' | 'ignored'>): void {
  const edited = new Set<string>();
  for (const path of [...ignored, ...steps.map((step) => step.path)]) {
    const name = EDITOR_TRACE.exec(basename(path))?.slice(1).find(Boolean);
    if (name && !writesTo(scope, path)) edited.add(path).add(join(dirname(path), name));
  }
  for (const step of steps) if (edited.has(step.path)) step.doubt = graver('editor', step.doubt);
}

/** Marks the files that were moved in from an ignored path, or from outside the workspace. */
export function markMovedIn({ scope, steps, startedAt }: Ended): void {
  const isOlder = (time = 0) => time > 0 && time < startedAt - clockSlack(time);
  // A file that is moved keeps its size and mtime.
  const keyOf = (version: Version | null) => `${version?.size} ${version?.modifiedAt}`;
  const sources = new Set(steps.map(({ before }) => keyOf(before)));
  // From another file system, `mv` makes a new file.
  const isPlainMove = scope.isConfined && /\bmv\s/.test(scope.text);
  for (const step of steps) {
    const { path, before, after } = step;
    if (after?.kind !== 'file' || !isOlder(after.modifiedAt) || sources.has(keyOf(after))) continue;
    if (isPlainMove || (!before && isOlder(statsOf(path)?.birthtimeMs))) step.isMovedIn = true;
  }
}
