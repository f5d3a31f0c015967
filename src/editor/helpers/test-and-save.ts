import type { ImportedHelper } from '../../agents/import/place';
import { applyImport, type ImportPlan } from '../../agents/import/plan';
import { helperSchema } from '../../config/schema/helper';
import type { Host } from '../../host';
import { counted } from '../../text/counted';
import { confirmModal, inform, withProgress } from '../notices';
import { lined } from '../pages/wording';
import { plainBlock } from '../plain-text';
import { describeStderr } from '../sidebar/helper-rows';

export type Outcome = 'saved' | 'edit' | 'cancelled';

async function tryOut(host: Host, { name, helper }: ImportedHelper, signal: AbortSignal) {
  const { status, tools } = await host.helpers.probe(name, helperSchema.parse(helper), signal);
  const { state } = status;
  if (state.kind === 'needs_auth')
    return { works: true, report: `${name} answers, and needs you to sign in.` };
  if (state.kind === 'disabled')
    return { works: false, report: `${name} is switched off, so it was not tested.` };
  if (!('cause' in state))
    return { works: true, report: `${name} works, and has ${counted(tools.length, 'tool')}.` };
  return { works: false, report: lined(`${name}: ${state.cause}`, state.fix, describeStderr(state.stderr)) };
}

/** Undefined if the user cancels, which stops what was started. */
async function testAll(host: Host, plan: ImportPlan, names: string) {
  const cancel = new AbortController();
  const test = () => Promise.all(plan.helpers.map((helper) => tryOut(host, helper, cancel.signal)));
  try {
    return await withProgress(`Testing ${names}`, test, cancel);
  } catch (error) {
    if (cancel.signal.aborted) return undefined;
    throw error;
  }
}

/** Tests a plan's helpers, and saves them if they work or the user insists. Nothing is left of one that is not saved. */
export async function testAndSave(host: Host, plan: ImportPlan, canEdit: boolean): Promise<Outcome> {
  const { helpers, secrets } = host;
  const tokens = plan.helpers.flatMap((helper) => Object.entries(helper.secrets));
  let earlier = await Promise.all(tokens.map(async ([name]) => [name, await secrets.get(name)] as const));
  try {
    for (const [name, value] of tokens) await secrets.set(name, value);
    const names = plan.helpers.map(({ name }) => name).join(', ');
    const results = await testAll(host, plan, names);
    if (!results) return 'cancelled';
    const reports = results.map(({ report }) => report);
    const allWork = results.every(({ works }) => works);
    if (!allWork) {
      const buttons = canEdit ? ['Edit', 'Save Anyway'] : ['Save Anyway'];
      const detail = plainBlock(reports.join('\n\n'));
      const answer = await confirmModal('The test failed, so nothing was saved.', detail, ...buttons);
      if (answer !== 'Save Anyway') return answer === 'Edit' ? 'edit' : 'cancelled';
    }
    await applyImport(plan, host);
    earlier = [];
    // A running helper still has its old token.
    for (const { name, isUpdate } of plan.helpers)
      if (isUpdate) await helpers.restart(name).catch(() => undefined);
    // The test run caches no catalog, so a new helper's row would have no tools until an agent came.
    for (const { name, state } of helpers.status())
      if (state.kind === 'stopped' && plan.helpers.some((added) => added.name === name))
        void helpers.start(name);
    const done = plan.helpers.every(({ isUpdate }) => isUpdate) ? 'Updated' : 'Added';
    inform([allWork ? `${done}. ${reports.join(' ')}` : `${done} ${names}.`, ...plan.notes].join(' '));
    return 'saved';
  } finally {
    for (const [name, value] of earlier)
      await (value === undefined ? secrets.delete(name) : secrets.set(name, value));
  }
}
