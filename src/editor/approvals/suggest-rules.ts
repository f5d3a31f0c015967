import * as vscode from 'vscode';
import { planAddingRules } from '../../approvals/suggestions/add-rules';
import { LEAST_CALLS, suggestRules, type Suggestion } from '../../approvals/suggestions/suggest';
import type { Host } from '../../host';
import type { History } from '../../records/history';
import { chooseMany } from '../choose';
import { inform, commandAction } from '../notices';
import type { Previews } from '../previews';
import { confirmChanges } from '../setup/confirm-changes';

const TITLE = 'Suggest Rules';
const CALLS_SHOWN = 10;
const TARGET_CHARACTERS = 100;

export async function showSuggestedRules(host: Host, history: History, previews: Previews): Promise<void> {
  const { paths, config, processes } = host;
  const suggestions = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: 'Reading past approvals' },
    async () =>
      suggestRules({
        paths,
        config: config.current,
        records: history.records(),
        env: await processes.environment(),
      }),
  );
  // What cannot be read may hold a denial.
  if ((await history.status()) === 'locked') {
    return inform('History is locked, so no rule can be suggested.', {
      'Unlock History': commandAction('callkeeper.unlockHistory'),
    });
  }
  const chosen = await chooseMany(
    {
      title: TITLE,
      placeholder: 'Tick what may run unasked. You see the change before it is made',
      empty: `There is no rule to suggest. One needs ${LEAST_CALLS} calls that you allowed, none drastic and none denied.`,
    },
    suggestions.map((suggestion) => ({
      value: suggestion,
      label: suggestion.name,
      description: `would have covered ${suggestion.calls.length} calls`,
      detail: suggestion.summary,
    })),
  );
  if (!chosen?.length) return;

  const plan = planAddingRules(config, chosen);
  const rules = chosen.length === 1 ? 'the rule' : `${chosen.length} rules`;
  const shown = { changes: [plan], notes: chosen.flatMap(coveredCalls) };
  if (!(await confirmChanges(previews, TITLE, `Add ${rules}`, shown))) return;
  plan.apply();
  inform(`Added ${rules} to this workspace's config.`, {
    'Open Config': commandAction('callkeeper.openConfig'),
  });
}

function coveredCalls({ name, calls }: Suggestion): string[] {
  const latest = calls.length > CALLS_SHOWN ? `. The latest ${CALLS_SHOWN}` : '';
  return [
    `${name} would have covered ${calls.length} calls${latest}:`,
    ...calls
      .slice(0, CALLS_SHOWN)
      .map(({ at, target }) => `- ${new Date(at).toLocaleString()}: ${target.slice(0, TARGET_CHARACTERS)}`),
  ];
}
