import { randomUUID } from 'node:crypto';
import type { Changes } from '../changes/changes';
import { describeSelection, filesOfPlan } from '../changes/undo/describe';
import type { UndoPlan } from '../changes/undo/plan';
import { failed, succeeded } from '../contracts/results';
import type { Completion, Tool } from '../contracts/tool';
import { messageOf } from '../errors/caught';
import { READ_BACK } from '../tools/files/edit/read-back';

/** The tool behind one undo that the user has confirmed. No agent is offered it. */
export function undoTool(changes: Changes, plan: UndoPlan): Tool {
  const what = describeSelection(plan.selection, changes.folders);
  const run = async (callId: string, sessionId: string): Promise<Completion> => {
    await changes.applyUndo({ callId, sessionId }, plan);
    const receipt = { status: 'passed', at: Date.now() } as const;
    const text = `Undid ${what}: ${filesOfPlan(plan, changes.folders)}.`;
    return { ...succeeded(text), evidence: { outcome: { verifier: READ_BACK, receipt } } };
  };
  return {
    name: 'undo',
    group: 'files',
    helper: null,
    definition: { name: 'undo', inputSchema: { type: 'object' } },
    promotion: 'never',
    prepare: (_, session) => ({
      target: `undo ${what}`,
      label: `undo ${what}`,
      readOnly: false,
      storesChanges: true,
      // Each undo is planned against the files as they are, so it is never a retry of another.
      exclusive: { identity: randomUUID(), description: 'This undo' },
      paths: plan.steps.map(({ path }) => ({ path, access: 'write', place: 'workspace' })),
      evidence: { outcome: { verifier: READ_BACK } },
      run: ({ callId }) => run(callId, session.id).catch((error: unknown) => failed(messageOf(error))),
    }),
  };
}
