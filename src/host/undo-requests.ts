// An undo from the command line, as the host sees it. The first request is answered with a preview. The
// second carries that preview's digest, and runs only if the undo would still do the same.
import type { Reply } from '../calls/calls';
import type { Changes } from '../changes/changes';
import { describePlan } from '../changes/undo/describe';
import type { UndoPlan } from '../changes/undo/plan';
import { textOf } from '../contracts/results';
import { messageOf } from '../errors/caught';
import type { UndoAnswer, UndoHello } from '../gateway/socket/hello';
import type { Redactor } from '../secrets/redaction';

interface Undoer {
  readonly changes: Changes;
  readonly redactor: Redactor;
  undo(plan: UndoPlan, by: UndoHello['by']): Promise<Reply>;
}

export async function answerUndo(host: Undoer, hello: UndoHello): Promise<UndoAnswer> {
  const { changes, redactor } = host;
  try {
    const plan = await changes.planUndo(hello.selection);
    const lines = describePlan(plan, changes.folders, { gaps: hello.gaps }).map((line) =>
      redactor.text(line),
    );
    if (plan.conflicts.length > 0) return { state: 'conflicts', lines };
    if (plan.steps.length === 0)
      return { state: plan.hasChanges && plan.skipped.length === 0 ? 'undone' : 'nothing', lines };
    if (hello.digest === undefined) return { state: 'ready', lines, digest: plan.digest };
    const { callId, result } = await host.undo({ ...plan, digest: hello.digest }, hello.by);
    return { state: result.isError ? 'failed' : 'done', lines: [textOf(result)], callId };
  } catch (error) {
    return { state: 'failed', lines: [redactor.text(messageOf(error))] };
  }
}
