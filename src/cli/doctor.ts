import { visibleText } from '../text/visible-text';
import { describeProblem, type ConfigProblem } from '../config/problem';
import type { HelperStatus } from '../helpers/lifecycle/status';
import { withOwnHelpers, type ConfigSource } from './own-helpers';

interface Report {
  problems: ConfigProblem[];
  unaccepted: string[];
  helpers: HelperStatus[];
}

/** Starts each helper once, apart from any running host. The exit status is 1 if anything needs fixing. */
export async function doctor(source: ConfigSource, names: string[], json: boolean): Promise<void> {
  await withOwnHelpers(source, {}, async (helpers, config) => {
    const all = new Map(helpers.status().map((status) => [status.name, status]));
    const tried = (names.length > 0 ? names : [...all.keys()]).map(async (name) => {
      const status = all.get(name);
      return status?.state.kind === 'disabled' ? status : helpers.start(name);
    });
    const report = {
      problems: config.problems,
      unaccepted: config.pending.map(({ file }) => file),
      helpers: await Promise.all(tried),
    };
    console.log(json ? JSON.stringify(report) : visibleText(describe(report), { multiline: true }));
    const broken = report.problems.some(({ severity }) => severity === 'error');
    if (broken || report.unaccepted.length > 0 || !report.helpers.every(isWell)) process.exitCode = 1;
  });
}

function isWell({ state, health }: HelperStatus): boolean {
  return state.kind === 'disabled' || (state.kind === 'running' && !health);
}

function describe({ problems, unaccepted, helpers }: Report): string {
  const faults = [
    ...problems.map(describeProblem),
    ...unaccepted.map((file) => `${file} is not accepted, so its helpers are off. Run: callkeeper accept`),
  ];
  return [
    ...(faults.length > 0 ? ['Config:', ...faults.map(indent)] : ['Config: ok']),
    ...(helpers.length > 0
      ? helpers.flatMap(describeHelper)
      : ['No helpers are in force. Add some with: callkeeper import']),
  ].join('\n');
}

function describeHelper(status: HelperStatus): string[] {
  const { name, state, health, revision, toolCount = 0, omissions, strayLines } = status;
  if (state.kind === 'disabled') return [`${name}: switched off`];
  if ('cause' in state) {
    const details = [state.cause, state.fix, state.stderr && `Its stderr:\n${indent(state.stderr)}`];
    const verdict = state.kind === 'needs_auth' ? 'needs a sign-in' : 'failed';
    return [`${name}: ${verdict}`, ...details.flatMap((detail) => (detail ? indent(detail) : []))];
  }
  const notes = [
    ...(health ? [`${health.reason} ${health.next}`] : []),
    ...omissions,
    ...(strayLines > 0
      ? [`It printed ${strayLines} lines on stdout that are not protocol. They belong on stderr.`]
      : []),
  ];
  return [`${name}: ${health?.health ?? 'ok'}, MCP ${revision}, ${toolCount} tools`, ...notes.map(indent)];
}

function indent(text: string): string {
  return text.replace(/^/gm, '  ');
}
