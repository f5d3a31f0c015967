import type { RemoteFiles } from '../../../changes/undo/files';
import { failed, succeeded } from '../../../contracts/results';
import type { Session } from '../../../contracts/session';
import type { Action, Completion, Dispatch, EditPreview } from '../../../contracts/tool';
import { ConnectionLost } from '../disk/disk';
import { FileError } from '../file-error';
import { refuseSealed, type Locator, type ResolvedPath, type Target } from '../locator';
import { explainError, failedOrStopped, refuse } from '../outcome';
import { changeOf, isSameChange, type PlannedChange, type OpenFile, type NewContent } from './change';
import type { LostWrites } from './lost-writes';
import { READ_BACK, type ReadBack } from './read-back';
import { remoteFiles } from './remote-files';
import { reportChange, reportFault } from './report';
import type { UndoCopies } from './undo-copies';
import { FileWriter, type Written } from './writer';
import type { Config } from '../../../config/schema/config';
import type { SeenLinesStore } from '../seen-lines-store';

export interface EditRequest {
  /** How the approval names it, before the path. */
  readonly verb: string;
  readonly path: string;
  /** Another file that it reads. */
  readonly sourcePath?: string;
  /** Decides what the file should become, or throws a `FileError`. Without a `sourcePath`, `source` is the file. */
  transform(file: OpenFile, source: OpenFile): NewContent | Promise<NewContent>;
}

/** An edit whose paths have been resolved for approval. */
interface ClaimedEdit extends EditRequest {
  readonly session: Session;
  readonly claim: ResolvedPath;
  readonly source: ResolvedPath;
}

/** Runs every edit: plans it, shows it for approval, plans it again, writes it, and reads it back. */
export class Edits {
  readonly remote: RemoteFiles;
  private readonly writer: FileWriter;

  constructor(
    private readonly config: () => Config,
    private readonly locator: Locator,
    private readonly seenLines: SeenLinesStore,
    private readonly lostWrites: LostWrites,
    copies: UndoCopies,
  ) {
    this.writer = new FileWriter(config, seenLines, copies);
    this.remote = remoteFiles(locator, this.writer);
  }

  prepare(edit: EditRequest, session: Session): Promise<Action> {
    return this.action(edit, session).catch(refuse);
  }

  private async action(edit: EditRequest, session: Session): Promise<Action> {
    const { locator } = this;
    const claim = await locator.claim(edit.path, session, 'write');
    const source =
      edit.sourcePath === undefined ? claim : await locator.claim(edit.sourcePath, session, 'read');
    if (source !== claim) refuseSealed(source.target);
    if (claim.target?.kind === 'file') refuseSealed(claim.target);

    const paths = [...new Set([source, claim])].map(({ touched }) => touched);
    const target = `${edit.verb} ${paths.map(({ path }) => path).join(' into ')}`;
    const label = `${edit.verb} ${edit.path}`;
    const claimed = { ...edit, session, claim, source };
    let approved: PlannedChange | undefined;
    try {
      if (claim.target && source.target) approved = await this.plan(claimed, claim.target, source.target);
    } catch (error) {
      // The reason why an edit does not apply reveals the file's content, so it needs approval as a read.
      return {
        target: `${target} (it does not apply; the agent is only shown why)`,
        label,
        readOnly: true,
        paths: paths.map((touched) => ({ ...touched, access: 'read' })),
        run: ({ signal }) => Promise.resolve(this.fail(error, session, signal)),
      };
    }
    // Asking for the diff is the user's consent to contact the host. The edit is then held to that diff.
    const fetchPreview = async () => {
      approved = await this.replan(claimed);
      return previewOf(claim.touched.path, approved.original, approved.content);
    };
    return {
      target,
      label,
      readOnly: false,
      storesChanges: true,
      paths,
      preview: approved && previewOf(claim.touched.path, approved.original, approved.content),
      fetchPreview: approved ? undefined : () => fetchPreview().catch(refuse),
      evidence: { outcome: { verifier: READ_BACK } },
      run: (dispatch) =>
        this.writer
          .exclusively(claim.touched.path, () => this.run(claimed, approved, dispatch))
          .catch((error: unknown) => this.fail(error, session, dispatch.signal)),
    };
  }

  private async plan(edit: ClaimedEdit, target: Target, sourceTarget: Target): Promise<PlannedChange> {
    const open = (file: Target) => this.writer.open(file, edit.session.id);
    const file = await open(target);
    const source = sourceTarget.address === target.address ? file : await open(sourceTarget);
    return changeOf(file, await edit.transform(file, source));
  }

  private async replan(edit: ClaimedEdit, signal?: AbortSignal): Promise<PlannedChange> {
    const target = await edit.claim.confirm(signal);
    return this.plan(edit, target, edit.source === edit.claim ? target : await edit.source.confirm(signal));
  }

  private async run(edit: ClaimedEdit, approved: PlannedChange | undefined, dispatch: Dispatch) {
    const { callId, signal } = dispatch;
    const { change, outcome, isSplit }: Written = await this.writer.write(
      callId,
      edit.session.id,
      async () => {
        const change = await this.replan(edit, signal);
        signal.throwIfAborted();
        if (!approved || isSameChange(approved, change)) return change;
        throw new FileError(
          `${change.target.shown} changed while the edit waited, and the edit would no longer do what was approved. ` +
            'View the file, and send the edit again.',
        );
      },
    );
    return outcome instanceof ConnectionLost
      ? this.completeAsUnknown(change, outcome, dispatch)
      : this.complete(change, outcome, edit.session, isSplit);
  }

  private complete(
    change: PlannedChange,
    { result, check }: ReadBack,
    session: Session,
    isSplit = false,
  ): Completion {
    const { address, shown } = change.target;
    const mismatch =
      result === 'written'
        ? ''
        : `${shown} was written, but ${check.receipt?.reason}. View it before going on.\n`;
    const split = isSplit
      ? `${shown} was a hard link, and is now a file of its own. Its other names keep the old content.\n`
      : '';
    const warning = mismatch + split;
    const maxBytes = this.config().output.resultTextBytes - Buffer.byteLength(warning);
    const text = this.seenLines.update(session.id, address, (seen) => reportChange(change, seen, maxBytes));
    return { ...succeeded(warning + text), bounded: true, evidence: { outcome: check } };
  }

  private completeAsUnknown(change: PlannedChange, lost: Error, dispatch: Dispatch): Completion {
    const { address } = change.target;
    this.lostWrites.settle(dispatch.callId, (evidence, note) => dispatch.late(evidence, note));
    const text =
      `${lost.message} The write to ${address} happened either whole or not at all, and it is not known which. ` +
      'Callkeeper will read the file back when it can reach the host. View the file before sending the edit again.';
    const cause = dispatch.signal.aborted ? 'cancelled' : 'disconnected';
    return {
      ...failed(text),
      outcome: 'unknown',
      reply: { kind: 'lost', cause },
      evidence: { effect: { verifier: READ_BACK } },
    };
  }

  private fail(error: unknown, session: Session, signal: AbortSignal): Completion {
    const maxBytes = this.config().output.resultTextBytes;
    const excerpt = error instanceof FileError && !signal.aborted ? error.excerpt : undefined;
    const text = this.seenLines.update(session.id, excerpt?.address ?? '', (seen) =>
      reportFault(explainError(error), excerpt, seen, maxBytes),
    );
    return { ...failedOrStopped(text, signal), bounded: true };
  }
}

function previewOf(path: string, before: Buffer | null, after: Buffer | null): EditPreview {
  return { path, before: before?.toString() ?? '', after: after?.toString() ?? '' };
}
