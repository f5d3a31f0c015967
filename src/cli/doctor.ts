import { HOOK_FAULTS, hookStatuses, type HookStatus } from '../agents/setup/hook-status';
import { stateHome } from '../state/workspace-paths';
import { visibleText } from '../text/visible-text';
import { describeProblem, type ConfigProblem } from '../config/problem';
import type { HelperStatus } from '../helpers/lifecycle/status';
import { withOwnHelpers, type ConfigFlags } from './own-helpers';
import type { Command } from 'commander';
import { configOption, workspaceOption } from './workspace';

interface Report {
  problems: ConfigProblem[];
  unaccepted: string[];
  helpers: HelperStatus[];
  hooks: HookStatus[];
}

export function addDoctorCommand(program: Command): void {
  program
    .command('doctor')
    .description('check the config and the hooks, try each helper, and say what is wrong and how to fix it')
    .argument('[helpers...]', 'only these helpers')
    .addOption(workspaceOption())
    .addOption(configOption())
    .option('--json', 'print one JSON object')
    .action(doctor);
}

/** Starts each helper once, apart from any running host. The exit status is 1 if anything needs fixing. */
async function doctor(names: string[], { json, ...flags }: ConfigFlags & { json?: boolean }): Promise<void> {
  await withOwnHelpers(flags, {}, async (helpers, config) => {
    const all = new Map(helpers.status().map((status) => [status.name, status]));
    const tried = (names.length > 0 ? names : [...all.keys()]).map(async (name) => {
      const status = all.get(name);
      return status?.state.kind === 'disabled' ? status : helpers.start(name);
    });
    const report = {
      problems: config.problems,
      unaccepted: config.pending.map(({ file }) => file),
      helpers: await Promise.all(tried),
      hooks: names.length > 0 ? [] : hookStatuses(stateHome()),
    };
    console.log(json ? JSON.stringify(report) : visibleText(describe(report), { multiline: true }));
    const broken =
      report.problems.some(({ severity }) => severity === 'error') ||
      report.hooks.some(({ state }) => state === 'missing' || state === 'switched_off');
    if (broken || report.unaccepted.length > 0 || !report.helpers.every(isHealthy)) process.exitCode = 1;
  });
}

function isHealthy({ state, health }: HelperStatus): boolean {
  return state.kind === 'disabled' || (state.kind === 'running' && !health);
}

function describe({ problems, unaccepted, helpers, hooks }: Report): string {
  const faults = [
    ...problems.map(describeProblem),
    ...unaccepted.map((file) => `${file} is not accepted, so its helpers are off. Run: callkeeper accept`),
  ];
  const lines = faults.length > 0 ? ['Config:', ...faults.map(indent)] : ['Config: ok'];
  if (helpers.length === 0) lines.push('No helpers are in force. Add some with: callkeeper import');
  return [...lines, ...helpers.flatMap(describeHelper), ...hooks.map(describeHooks)].join('\n');
}

function describeHooks({ label, state, lastFired = 0, fix }: HookStatus): string {
  if (state === 'working') return `${label}'s hooks: ok, last fired ${new Date(lastFired).toISOString()}`;
  const verdict = state === 'never_fired' ? 'installed, but have never fired' : HOOK_FAULTS[state];
  return `${label}'s hooks: ${verdict}\n${indent(`Its own calls are not checked or recorded. ${fix}`)}`;
}

function describeHelper(status: HelperStatus): string[] {
  const { name, state, health, revision, toolCount = 0, omissions, strayLines } = status;
  if (state.kind === 'disabled') return [`${name}: switched off`];
  if ('cause' in state) {
    const details = [state.cause, state.fix, state.stderr && `Its stderr:\n${indent(state.stderr)}`];
    const verdict = state.kind === 'needs_auth' ? 'needs a sign-in' : 'failed';
    return [`${name}: ${verdict}`, ...details.flatMap((detail) => (detail ? indent(detail) : []))];
  }
  const notes = health ? [`${health.reason} ${health.next}`, ...omissions] : [...omissions];
  if (strayLines > 0)
    notes.push(`It printed ${strayLines} lines on stdout that are not protocol. They belong on stderr.`);
  return [`${name}: ${health?.health ?? 'ok'}, MCP ${revision}, ${toolCount} tools`, ...notes.map(indent)];
}

function indent(text: string): string {
  return text.replace(/^/gm, '  ');
}
