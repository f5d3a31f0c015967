import * as vscode from 'vscode';
import { wasReconciled } from '../../calls/reconciliation/unresolved-effects';
import { planForRecord, verifiersOf } from '../../calls/verification-plan';
import { VERSION } from '../../state/version';
import type { Host } from '../../host';
import { inertJson, withoutContent } from '../../records/export';
import type { History } from '../../records/history';
import type { CallRecord } from '../../records/record';
import { choose, type Option } from '../choose';
import { inform, withProgress } from '../notices';
import { canReconcile, verdictOf } from '../pages/verdict';

async function copy(text: string, what: string): Promise<void> {
  await vscode.env.clipboard.writeText(text);
  vscode.window.setStatusBarMessage(`Copied ${what}.`, 4000);
}

// A secret may have become known only after the record was made, so it is masked again.
export function copyRecord({ redactor }: Host, record: CallRecord): Promise<void> {
  return copy(inertJson(redactor.known(record), 2), 'the record');
}

export function copyBugReport({ redactor }: Host, record: CallRecord): Promise<void> {
  const versions = `Callkeeper ${VERSION}, VS Code ${vscode.version}, Node ${process.versions.node}, ${process.platform}`;
  const facts = inertJson(redactor.value(withoutContent(record)), 2);
  const report = `${versions}\n\n\`\`\`json\n${facts}\n\`\`\`\n`;
  return copy(report, 'a report with no arguments, result or output');
}

/** Changes or takes back what was said of a call. Its agent may have been told the opposite. */
async function correct({ unresolved, calls }: Host, record: CallRecord): Promise<void> {
  const { call_id, name, session_id, evidence } = record;
  const happened = evidence.effect?.receipt?.status === 'passed';
  const placeholder = `It is on record that it ${happened ? 'happened' : 'did not happen'}. ${record.target ?? ''}`;
  // The first row is what a stray Enter picks, so it changes nothing.
  const answer = await choose({ title: `Reconcile ${name}`, placeholder }, [
    { value: undefined, icon: 'check', label: 'That is right' },
    happened
      ? {
          value: 'did not happen',
          icon: 'close',
          label: 'It did not happen after all',
          detail: 'A retry may run.',
        }
      : { value: 'did happen', icon: 'pass', label: 'It happened after all', detail: 'A retry is told so.' },
    {
      value: 'may have happened',
      icon: 'question',
      label: 'I am not sure',
      detail: 'A retry is blocked again.',
    },
  ]);
  if (!answer) return;
  unresolved.reopen(record);
  if (answer !== 'may have happened') unresolved.decide(call_id, !happened);
  calls.notices.tell(
    session_id,
    `The user has corrected a finding: your call ${call_id} of ${name} ${answer}.`,
  );
}

export async function reconcile(host: Host, history: History, record: CallRecord): Promise<void> {
  const { call_id, name } = record;
  if (!canReconcile(record)) return inform('Nothing about that call is in doubt.');
  if (wasReconciled(record)) return correct(host, record);
  const plan = planForRecord(host.config.current, record);
  const check: Option<'recheck' | 'add'> =
    verifiersOf(plan).length > 0
      ? {
          value: 'recheck',
          icon: 'refresh',
          label: 'Check again',
          detail: 'Runs its verifier against the destination.',
        }
      : {
          value: 'add',
          icon: 'add',
          label: 'Add a verifier',
          detail: 'Can show that it did not happen, and settles the next lost reply.',
        };
  const prompt = { title: `Reconcile ${name}`, placeholder: `Did it happen? ${record.target ?? ''}` };
  // The first row is what a stray Enter picks, so it decides nothing.
  const answer = await choose<'recheck' | 'add' | boolean>(prompt, [
    check,
    {
      value: true,
      icon: 'check',
      label: 'It happened',
      detail: 'A retry, also one that waits now, is told so and does not run.',
    },
    {
      value: false,
      icon: 'close',
      label: 'It did not happen',
      detail: 'A retry, also one that waits now, may run.',
    },
  ]);
  if (typeof answer === 'boolean') host.unresolved.decide(call_id, answer);
  if (answer === 'add') await vscode.commands.executeCommand('callkeeper.addVerifier', call_id);
  if (answer !== 'recheck') return;
  await withProgress(`Checking ${name}`, () => host.recheck(record));
  const { sentence, next } = verdictOf((await history.get(call_id)) ?? record);
  inform(`${sentence} ${next}`);
}
