// Decides whose work a change is. It touches no file.
import { graver, type Doubt, type Step } from './change-set';
import { mayWrite, mentions, namesFile, type PathsScope, type TreeScope } from './scope';
import { isSame, type Version } from './version';

/** File times come from a coarser clock than `Date.now()`. */
const CLOCK_SLACK_MS = 25;
/** A call that had run this long when another began is a server or a watcher, and the less likely author. */
const BACKGROUND_MS = 10_000;

/** How much too early a file's time may be. One in whole seconds may have been rounded down by up to two. */
export const clockSlack = (time: number) => (time % 1000 === 0 ? 2000 : CLOCK_SLACK_MS);

interface WatchedCall {
  readonly callId: string;
  readonly sessionId: string;
  readonly startedAt: number;
}

/** A command, from its dispatch until the scan that follows it has ended. */
export interface CommandWatch extends WatchedCall {
  readonly scope: TreeScope;
  readonly steps: Step[];
  /** The ignored paths that changed, and the files that the user saved. */
  readonly ignored: Set<string>;
  readonly saved: Set<string>;
  /** The commands that had left a process running meanwhile, by call or by session. */
  readonly leftovers: Map<string, string>;
  /** Set while the scan that should have come before the command still runs. */
  catchUp?: 'late' | 'adopted' | 'unseen';
  endedAt?: number;
}

/** A call that names its files, while it runs. */
export interface PathsWatch extends WatchedCall {
  readonly scope: PathsScope;
  readonly savesInEditor?: boolean;
  readonly doubts: Map<string, Doubt>;
}

/** Shares out what scans find among the calls that are running. */
export class Attribution {
  readonly commands = new Set<CommandWatch>();
  /** Each with its paths, of which an undo may have many thousands. */
  private readonly edits = new Map<PathsWatch, ReadonlySet<string>>();
  /** The same as a command's, for those that run now. */
  readonly leftovers = new Map<string, string>();
  /** Steps that are known to be an edit's, and that no scan has met yet. */
  private readonly explained = new Map<string, Step[]>();

  constructor(private readonly now: () => number) {}

  openEdit(watch: PathsWatch): void {
    for (const [other, paths] of this.edits) {
      for (const path of watch.scope.paths.filter((each) => paths.has(each))) {
        const doubt = other.sessionId === watch.sessionId ? 'overlap' : 'shared';
        for (const each of [watch, other]) addDoubt(each, path, doubt);
      }
    }
    this.edits.set(watch, new Set(watch.scope.paths));
  }

  closeEdit(watch: PathsWatch): void {
    this.edits.delete(watch);
  }

  /** Keeps an edit's step from being put down to a command that runs meanwhile. */
  explain(step: Step): void {
    this.explained.set(step.path, [...(this.explained.get(step.path) ?? []), step]);
  }

  explains(path: string): boolean {
    return this.explained.has(path);
  }

  forgetExplained(before: number): void {
    for (const [path, steps] of this.explained)
      if (steps.every(({ at }) => at < before)) this.explained.delete(path);
  }

  leftRunning(callId: string, command: string, key = callId): void {
    this.leftovers.set(key, command);
    for (const watch of this.commands) if (watch.callId !== callId) watch.leftovers.set(key, command);
  }

  userSaved(path: string): void {
    for (const command of this.commands) if (command.endedAt === undefined) command.saved.add(path);
    for (const [edit, paths] of this.edits)
      if (!edit.savesInEditor && paths.has(path)) addDoubt(edit, path, 'saved');
  }

  /** Takes a difference that a scan found. `changedAt` is the path's ctime. */
  found(path: string, before: Version | null, after: Version | null, changedAt?: number): void {
    let from = before;
    for (const step of this.explained.get(path) ?? []) {
      this.assign({ path, before: from, after: step.before, at: step.at - 0.0005 });
      from = step.after;
    }
    this.explained.delete(path);
    this.assign({ path, before: from, after, at: this.now() }, changedAt);
  }

  private assign(step: Step, changedAt?: number): void {
    if (isSame(step.before, step.after)) return;
    const { path } = step;
    const edits = [...this.edits].flatMap(([edit, paths]) => (paths.has(path) ? edit : []));
    if (edits.some(({ scope }) => scope.kind === 'own')) return;
    const running = [...this.commands].filter((command) => couldHaveMade(command, changedAt));
    const inTime = narrow(running, ({ endedAt = Infinity }) => (changedAt ?? 0) <= endedAt + CLOCK_SLACK_MS);
    const naming = inTime.filter(({ scope }) => mentions(scope, path));
    // An edit of this very file is under way, and is far likelier than a command that does not name it.
    if (edits.length > 0 && naming.length === 0) return;
    const able = narrow(inTime, ({ scope }) => mayWrite(scope, path));
    const likely = naming.length > 0 ? naming : able;
    const newest = Math.max(...likely.map(({ startedAt }) => startedAt));
    const authors = likely.filter(({ startedAt }) => startedAt > newest - BACKGROUND_MS);

    const isShared = new Set(authors.map(({ sessionId }) => sessionId)).size > 1;
    const overlap = isShared ? 'shared' : inTime.length + edits.length > 1 ? 'overlap' : undefined;
    for (const edit of edits) addDoubt(edit, path, 'shared');
    for (const author of authors)
      author.steps.push({ ...step, doubt: graver(ownDoubt(author, step, changedAt), overlap) });
  }
}

function addDoubt({ doubts }: PathsWatch, path: string, doubt: Doubt): void {
  doubts.set(path, graver(doubts.get(path), doubt) ?? doubt);
}

/** Those that pass the test, unless none does. */
function narrow<Each>(all: Each[], test: (each: Each) => boolean): Each[] {
  const passing = all.filter(test);
  return passing.length > 0 ? passing : all;
}

function couldHaveMade({ catchUp, startedAt }: CommandWatch, changedAt: number | undefined): boolean {
  return !catchUp || changedAt === undefined || changedAt >= startedAt - clockSlack(changedAt);
}

function ownDoubt(
  { scope, catchUp, leftovers, startedAt, endedAt = Infinity }: CommandWatch,
  { path, before }: Step,
  changedAt?: number,
): Doubt | undefined {
  if (!mayWrite(scope, path)) return 'unnamed';
  const isAfterwards = changedAt !== undefined && changedAt > endedAt + CLOCK_SLACK_MS;
  if (catchUp === 'unseen' && (isAfterwards || (changedAt === undefined && !mentions(scope, path))))
    return 'unseen';
  if (catchUp === 'late' || isAfterwards) return 'late';
  const isNamedByLeftover = [...leftovers.values()].some((command) => namesFile(command, path));
  if (mentions(scope, path)) return isNamedByLeftover ? 'leftover' : undefined;
  if (isNamedByLeftover) return 'unnamed';
  // It was edited after the scan had passed it, and before the command began. A larger gap is another machine's clock.
  const early =
    changedAt === undefined || before?.kind !== 'file' ? 0 : startedAt - changedAt - clockSlack(changedAt);
  if (early > 0 && early < 1000) return 'late';
  return leftovers.size > 0 ? 'leftover' : undefined;
}
