import { Option, type Command } from 'commander';
import { planAddingRules } from '../approvals/suggestions/add-rules';
import { LEAST_CALLS, suggestRules, type Suggestion } from '../approvals/suggestions/suggest';
import { loginEnvironment } from '../processes/login-environment';
import { History, LOCKED_ADVICE } from '../records/history';
import { visibleText } from '../text/visible-text';
import { confirm, hasTerminal, say } from './terminal';
import { openConfig, workspaceOption } from './workspace';

interface Options {
  workspace?: string;
  json?: boolean;
  add?: string[];
}

const CALLS_SHOWN = 5;
const TARGET_CHARACTERS = 100;

export function addSuggestRulesCommand(program: Command): void {
  program
    .command('suggest-rules')
    .description('propose narrow rules for what you keep allowing, and add those that you choose')
    .addOption(workspaceOption())
    .addOption(new Option('--json', 'print one suggestion a line, as JSON, and add none').conflicts('add'))
    .option('--add <names...>', "add these suggestions to the workspace's config, without asking")
    .action(run);
}

async function run({ workspace, json, add }: Options): Promise<void> {
  const [{ paths, config }, env] = await Promise.all([openConfig(workspace), loginEnvironment()]);
  const history = new History({ paths });
  const suggestions = await suggestRules({ paths, env, config: config.current, records: history.records() });
  // What cannot be read may hold a denial.
  if ((await history.status()) === 'locked') throw new Error(`History is locked. ${LOCKED_ADVICE}`);
  if (json) return suggestions.forEach((suggestion) => console.log(JSON.stringify(asJson(suggestion))));

  const chosen = add ? [...new Set(add)].map((name) => named(name, suggestions)) : await offer(suggestions);
  if (chosen.length === 0) return;
  const plan = planAddingRules(config, chosen);
  say(plan.diff);
  if (!add && !(await confirm('Add them?'))) return say('Nothing was changed.');
  plan.apply();
  say(`Added ${chosen.length === 1 ? 'the rule' : `${chosen.length} rules`} to ${plan.file}.`);
}

function named(name: string, suggestions: readonly Suggestion[]): Suggestion {
  const found = suggestions.find((suggestion) => suggestion.name === name);
  if (found) return found;
  throw new Error(
    `${JSON.stringify(name)} is not suggested, so nothing was added. "callkeeper suggest-rules" lists the names.`,
  );
}

/** Lists them all, and on a terminal asks about each. */
async function offer(suggestions: readonly Suggestion[]): Promise<Suggestion[]> {
  if (suggestions.length === 0) {
    say(
      `There is no rule to suggest. One needs ${LEAST_CALLS} calls that you allowed, none drastic and none denied.`,
    );
    return [];
  }
  const chosen: Suggestion[] = [];
  for (const suggestion of suggestions) {
    console.log(describe(suggestion));
    if (hasTerminal() && (await confirm('Choose this rule?'))) chosen.push(suggestion);
    console.log();
  }
  if (!hasTerminal()) say("To add some, give their first lines: callkeeper suggest-rules --add 'NAME'...");
  return chosen;
}

function describe({ name, rule, summary, calls }: Suggestion): string {
  return [
    name,
    `  ${summary}. The rule: ${JSON.stringify(rule)}`,
    `  It would have covered ${calls.length} calls:`,
    ...calls
      .slice(0, CALLS_SHOWN)
      .map(
        ({ callId, at, target }) =>
          `    ${callId}  ${new Date(at).toLocaleString()}  ${target.slice(0, TARGET_CHARACTERS)}`,
      ),
    ...(calls.length > CALLS_SHOWN ? [`    and ${calls.length - CALLS_SHOWN} more, which --json lists`] : []),
  ]
    .map((line) => visibleText(line))
    .join('\n');
}

function asJson({ calls, ...suggestion }: Suggestion) {
  return { ...suggestion, calls: calls.map(({ callId, ...call }) => ({ call_id: callId, ...call })) };
}
