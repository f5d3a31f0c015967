import { createWriteStream } from 'node:fs';
import * as vscode from 'vscode';
import { HEALTH_STATES } from '../../health/classify';
import type { Host } from '../../host';
import { exportRecords } from '../../records/export';
import type { CallFilter, History } from '../../records/history';
import { describeJournalFault, journalOf, verifyJournal } from '../../records/verification';
import { counted } from '../../text/counted';
import { DAY_MS } from '../../time/units';
import { choose, type Option } from '../choose';
import { chooseNewFile } from '../file-dialogs';
import { inform, notify, warn, commandAction, withProgress } from '../notices';

const TITLE = 'Export Records';

export async function showVerification({ paths, journal }: Host): Promise<void> {
  journal.tryFlush();
  const { fault, entries, head, notes } = await withProgress('Verifying the journal', () =>
    verifyJournal(journalOf(paths)),
  );
  if (fault)
    return notify({ level: 'error', text: `The journal is not whole. ${describeJournalFault(fault)}` });
  if (entries === 0) return inform('Nothing has been recorded in this workspace yet.');
  inform([`The journal is whole: ${entries} entries.`, ...notes, `Its head is ${head}`].join(' '), {
    'Copy Head': () => vscode.env.clipboard.writeText(head),
  });
}

async function chooseFilter(history: History): Promise<CallFilter | undefined> {
  const recent = await history.list({}, 2000);
  const agents = new Set(recent.map(({ agent }) => agent));
  const helpers = new Set(recent.flatMap(({ helper }) => helper ?? []));
  const options: Option<CallFilter>[] = [
    { value: {}, label: 'All calls' },
    { value: { since: Date.now() - DAY_MS }, label: 'The last 24 hours' },
    { value: { since: Date.now() - 7 * DAY_MS }, label: 'The last 7 days' },
    ...[...agents].map((agent) => ({ value: { agent }, label: agent, description: 'agent' })),
    ...[...helpers].map((helper) => ({ value: { helper }, label: helper, description: 'helper' })),
    ...HEALTH_STATES.map((health) => ({ value: { health: [health] }, label: health, description: 'health' })),
  ];
  return choose({ title: TITLE, placeholder: 'Which calls?' }, options);
}

const FORMS = (['jsonl', 'csv'] as const).flatMap((format) =>
  [false, true].map((content) => ({
    value: { format, content },
    label: `${format === 'csv' ? 'CSV' : 'JSON Lines'}, ${content ? 'with' : 'without'} content`,
    description: content ? 'Arguments, results and stderr too' : 'Names, states and times',
  })),
);

/** Without `chosen`, it asks which calls. */
export async function exportHistory(
  { redactor }: Host,
  history: History,
  chosen?: { filter: CallFilter; inWords: string },
): Promise<void> {
  const filter = chosen?.filter ?? (await chooseFilter(history));
  const title = chosen ? `${TITLE}: ${chosen.inWords}` : TITLE;
  const form = filter && (await choose({ title, placeholder: 'In which form?' }, FORMS));
  if (!form) return;
  const file = await chooseNewFile(TITLE, `callkeeper-calls.${form.format}`);
  if (!file) return;

  const out = createWriteStream(file, { mode: 0o600 });
  const count = await withProgress('Exporting', () =>
    exportRecords(history.records(filter), out, { ...form, redactor }),
  );
  const text = `Exported ${counted(count, 'call')} to ${file}.`;
  const damage = await history.damage();
  if (damage)
    return warn(`${text} ${damage}`, { 'Verify Journal': commandAction('callkeeper.verifyJournal') });
  if ((await history.status()) === 'open')
    return inform(text, { Open: commandAction('vscode.open', vscode.Uri.file(file)) });
  warn(`${text} Locked history was left out.`, {
    'Unlock History': commandAction('callkeeper.unlockHistory'),
  });
}
