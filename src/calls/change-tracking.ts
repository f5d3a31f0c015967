import { assessCommand } from '../bash/assess';
import { within } from '../async/waiting';
import { filesOf, type ChangeSet } from '../changes/change-set';
import { listPaths } from '../changes/path-names';
import { cutListNote } from '../changes/review';
import { scopeOfCommand } from '../changes/scope';
import { notTracked, type Found, type Watching } from '../changes/watching';
import { affectedBy } from '../changes/undo/aftermath';
import type { AdoptedWork, Completion } from '../contracts/tool';
import { messageOf } from '../errors/caught';
import type { CallFact, FileFacts } from '../records/events';
import { visibleText } from '../text/visible-text';
import type { Admitted } from './admission';
import type { Call } from './call';
import { fileUsesOf } from './change-scope';
import type { CallServices } from './services';

/** A record lists this many files. Its diff and its undo cover all. */
const MOST_LISTED = 1000;

/** How a shell reports SIGINT, SIGKILL and SIGTERM. */
const STOP_STATUSES = new Set<unknown>([130, 137, 143]);

const STILL_COMPARING: FileFacts = {
  files: null,
  files_note: 'The files were still being compared when it ended.',
};
const LOST: FileFacts = { files: null, files_note: 'It is not known whether it changed the file.' };

const RUNS_ON = 'It was left running in the background, where its changes to files are not tracked.';

/** Whether it runs on in the background, or has an `&` outside quotes and here-documents with no `wait` after it. */
function leavesProcess(command: string, { runsOn, reply }: Completion): boolean {
  if (reply.kind === 'not_sent' || reply.kind === 'unreported') return runsOn === true;
  const bare = command.replace(/<<[^]*|'[^']*'|"[^"]*"/g, '');
  return /(?<![&<>|\\])&(?![&>])/.test(bare.split(/\bwait\b/).at(-1) ?? '');
}

export interface TrackedCall {
  /** For the agent, and only once: another has changed a file that this call edits. */
  takeWarning(): string | undefined;
  /** Forgets what has changed so far. */
  restart(): Promise<void>;
  /** Call it as soon as the call has run. It never rejects. */
  end(completion: Completion): Promise<FileFacts>;
}

const ONLY_READS: TrackedCall = {
  takeWarning: () => undefined,
  restart: () => Promise.resolve(),
  end: () => Promise.resolve({ files: [] }),
};

/** Puts what each call did to files in its record. */
export class ChangeTracking {
  constructor(private readonly options: Pick<CallServices, 'changes' | 'journal' | 'redactor'>) {}

  /** Takes the snapshot before a call. It never rejects: a call is not held up by its tracking. */
  async begin(call: Call, { tool, action }: Admitted): Promise<TrackedCall> {
    const { tracker, staleReads, folders } = this.options.changes;
    const { session, verifies } = call.request;
    tracker.tree.activity.note();
    if (verifies) return ONLY_READS;
    try {
      const { scope, reads, edits } = fileUsesOf(tool, action, call.request, folders);
      const warnings = [staleReads.takeWarning(session, edits)];
      const takeWarning = () => warnings.pop();
      staleReads.read(session, reads);
      if (action.shell ?? action.paths) tracker.tree.warmUp();
      if (scope.kind === 'reads') return { ...ONLY_READS, takeWarning };
      const caller = {
        callId: call.id,
        sessionId: session.id,
        isDurable: tool.durable !== undefined,
        savesInEditor: action.savesInEditor,
      };
      let watching = await tracker.begin(caller, scope);
      let restarting: Promise<void> | undefined;
      const restart = async () => {
        await watching.end({ wasSent: false });
        watching = await tracker.begin(caller, scope);
      };
      const end = async (completion: Completion) => {
        await restarting;
        if (tool.native && action.shell && leavesProcess(action.shell.command, completion))
          this.options.changes.agentLeftRunning(caller, action.shell.command);
        return this.end(call, watching, completion, scope.kind === 'own');
      };
      return { takeWarning, restart: () => (restarting = restart()), end };
    } catch (error) {
      return { ...ONLY_READS, end: () => Promise.resolve(this.factsOf(call, notTracked(messageOf(error)))) };
    }
  }

  /** For a command that an earlier host dispatched. */
  resume(call: Call, { label: command, folder }: AdoptedWork): TrackedCall {
    const { changes } = this.options;
    const scope = scopeOfCommand(
      { command, folder },
      assessCommand(command, { folder, workspaceFolders: changes.folders, env: process.env }),
    );
    if (scope.kind !== 'tree') return ONLY_READS;
    const watching = changes.resume(call.id, scope);
    return { ...ONLY_READS, end: (completion) => this.end(call, watching, completion, false) };
  }

  /** Records how far the undos got in which an earlier host died. */
  async endRecovery(): Promise<void> {
    for (const undo of await this.options.changes.endRecovery()) {
      const note =
        'Callkeeper ended during this undo. Undo the same thing again to finish it, or undo this call to go back.';
      this.append(undo.callId, { note, changed: this.listed(undo) });
      this.markUndone(undo);
    }
  }

  private async end(
    call: Call,
    watching: Watching,
    completion: Completion,
    isOwn: boolean,
  ): Promise<FileFacts> {
    const { patienceMs } = watching;
    const { reply, endedAt, runsOn, exit } = completion;
    const compare = async (): Promise<Found> => {
      const doubt = reply.kind === 'unreported' && !runsOn ? 'unreported' : undefined;
      const wasStopped = reply.kind === 'stopped' || Boolean(exit?.signal) || STOP_STATUSES.has(exit?.status);
      const found = await watching.end({ endedAt, wasSent: reply.kind !== 'not_sent', wasStopped, doubt });
      return runsOn ? { set: found.set?.steps.length ? found.set : undefined, note: RUNS_ON } : found;
    };
    const ending = compare()
      .then((found) => this.factsOf(call, found))
      .catch((error: unknown) => this.factsOf(call, notTracked(messageOf(error))));
    const facts = await (patienceMs === undefined ? ending : within(Math.max(0, patienceMs), ending));
    if (facts) return isOwn && reply.kind === 'lost' ? LOST : facts;
    void Promise.all([ending, call.ended]).then(([changed]) => this.append(call.id, { changed }));
    return STILL_COMPARING;
  }

  private factsOf({ request }: Call, { set, note }: Found): FileFacts {
    const { changes, redactor } = this.options;
    if (!set) return { files: null, files_note: redactor.text(note) };
    if (set.kind === 'undo') this.markUndone(set);
    if (!set.isUsers) changes.staleReads.changed(request.session, set.steps);
    return this.listed(set, note);
  }

  private listed({ steps }: ChangeSet, note?: string): FileFacts {
    const { redactor } = this.options;
    const files = filesOf(steps);
    const cut = files.length > MOST_LISTED ? cutListNote(files.length, MOST_LISTED) : undefined;
    return {
      files: redactor.known(files.slice(0, MOST_LISTED)),
      files_note: note === undefined ? cut : redactor.text(note),
    };
  }

  /** Marks the records of the calls that an undo took back, and tells their agents of one by the user. */
  private markUndone(undo: ChangeSet): void {
    const { changes, redactor } = this.options;
    const names = (paths: string[]) =>
      redactor.text(visibleText(listPaths([...new Set(paths)].sort(), changes.folders)));
    const affected = affectedBy(undo, changes.store);
    for (const { callId, paths, isRestored, undoneBy, isPartial } of affected) {
      const note = `Call ${undo.callId} ${isRestored ? 'restored' : 'undid'} its changes to ${names(paths)}.`;
      this.append(callId, { note, undone_by: undoneBy, undone_in_part: undoneBy !== null && isPartial });
    }
    for (const sessionId of new Set(
      undo.isUsers ? affected.flatMap((each) => (each.isUsers ? [] : each.sessionId)) : [],
    )) {
      for (const isRestored of [false, true]) {
        const paths = affected.flatMap((each) =>
          each.sessionId === sessionId && each.isRestored === isRestored ? each.paths : [],
        );
        if (paths.length === 0) continue;
        const text = isRestored
          ? `The user restored your changes to ${names(paths)}, which had been undone. Read those files again before you edit them.`
          : `The user undid your changes to ${names(paths)}. Read those files again before you edit them, and do not redo the changes unless the user asks.`;
        changes.notices.add(sessionId, text);
      }
    }
  }

  private append(callId: string, fact: Omit<CallFact & { kind: 'evidence' }, 'kind' | 'evidence'>): void {
    this.options.journal.append({ kind: 'evidence', call_id: callId, at: Date.now(), evidence: {}, ...fact });
  }
}
