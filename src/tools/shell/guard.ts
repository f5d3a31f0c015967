import type { Config } from '../../config/schema/config';
import { Refusal } from '../../contracts/tool';
import { editorAdvice } from './guard-editors';
import { viewCallsFor } from './guard-search';
import type { Command, Setting } from '../../bash/parse';
import { hasOption, readOptions } from '../../bash/options';
import { analyzeCommand, type CommandAnalysis } from '../../bash/analysis';
import { programName } from '../../bash/words';

const UNIT_SECONDS: Record<string, number> = { '': 1, s: 1, m: 60, h: 3600, d: 86_400 };

const SNAPSHOT = 'For one snapshot, run `top -b -n 1` (`top -l 1` on macOS) or `ps aux`.';
const REPEAT = 'Run the command once, or wait for a condition with a loop: `until CHECK; do sleep 2; done`.';

/** Each program's options that take a value, and those with which it does exit. */
const ENDLESS = new Map([
  ['watch', { short: 'n:q:', exits: ['g', 'chgexit', 'e', 'errexit', 'q', 'equexit', 'v'], advice: REPEAT }],
  ['top', { short: 'd:o:p:s:u:U:', exits: ['n', 'iterations', 'l', 'v', 'V'], advice: SNAPSHOT }],
  ['htop', { short: 'd:F:p:s:u:', exits: ['n', 'max-iterations', 'V'], advice: SNAPSHOT }],
  ['btop', { short: 'p:u:', exits: ['v', 'V'], advice: SNAPSHOT }],
]);

/** Throws a `Refusal` for a command that would only waste a call. What cannot be parsed passes. */
export function refuseWastedCall(
  command: string,
  { config, viewOffered }: { config: Config; viewOffered: boolean },
): void {
  const analysis = analyzeCommand(command);
  if (config.guards.endless) refuseEndless(analysis);
  if (config.guards.endless) refuseEditors(analysis);
  if (config.guards.sleep) refuseIdleSleep(analysis, config.jobs.shellPromoteSeconds);
  if (config.guards.search && viewOffered) refuseLoneGrep(analysis);
}

function nameOf({ words }: Command): string {
  return programName(words[0]?.text ?? '');
}

function isWithin({ within }: Command, ...settings: Setting[]): boolean {
  return within.some((setting) => settings.includes(setting));
}

function refuseEndless({ commands }: CommandAnalysis): void {
  for (const command of commands) {
    const name = nameOf(command);
    const program = ENDLESS.get(name);
    if (!program || isWithin(command, 'piped_out', 'timed', 'background', 'deferred')) continue;
    const options = readOptions(command.words.slice(1), { short: program.short, anywhere: name !== 'watch' });
    if (hasOption(options, 'h', 'help', 'version', ...program.exits)) continue;
    throw new Refusal(`Nothing was run: ${name} never exits. ${program.advice}`, 'endless');
  }
}

function refuseEditors({ commands, files }: CommandAnalysis): void {
  for (const command of commands) {
    const advice = editorAdvice(command.words, isWithin(command, 'pipeline') || files.length > 0);
    // Its input may be a script of keystrokes.
    if (!advice || command.input || isWithin(command, 'timed', 'background', 'deferred')) continue;
    throw new Refusal(
      `Nothing was run: ${nameOf(command)} would wait for a person, and nobody is there. ${advice}`,
      'endless',
    );
  }
}

function secondsOf(duration: string): number {
  if (/^inf(inity)?$/i.test(duration)) return Infinity;
  const unit = /[smhd]$/.exec(duration)?.[0] ?? '';
  return Number(duration.slice(0, duration.length - unit.length)) * (UNIT_SECONDS[unit] ?? 1) || 0;
}

function refuseIdleSleep({ commands }: CommandAnalysis, windowSeconds: number): void {
  const opener = commands.find((command) => !command.wraps && !isWithin(command, 'deferred'));
  const sleeps = commands.filter(
    (command) =>
      nameOf(command) === 'sleep' &&
      !isWithin(command, 'loop', 'condition', 'pipeline', 'background', 'deferred') &&
      !command.words.some(({ text }) => text === '--help' || text === '--version'),
  );
  const opens = sleeps.some((sleep) => sleep === opener);
  const seconds = sleeps
    .filter((sleep) => !isWithin(sleep, 'timed'))
    .flatMap(({ words }) => words.slice(1))
    .reduce((sum, { text }) => sum + secondsOf(text), 0);
  if (!opens && seconds <= windowSeconds) return;
  const fault = opens ? 'begins with a sleep' : `sleeps for longer than ${windowSeconds} s`;
  throw new Refusal(
    `Nothing was run: this command ${fault}, which only waits. To wait for a job, call job_wait with its ` +
      'URI. To wait for anything else, poll for it: `until CHECK; do sleep 2; done`. Otherwise run the ' +
      'command without the sleep.',
    'sleep',
  );
}

function refuseLoneGrep({ commands, files }: CommandAnalysis): void {
  const [only, ...others] = commands.filter(({ wraps }) => !wraps);
  if (!only || others.length > 0 || files.length > 0) return;
  if (only.within.some((setting) => setting !== 'timed')) return;
  const calls = viewCallsFor(only).map((call) => `view(${JSON.stringify(call)})`);
  if (calls.length === 0) return;
  throw new Refusal(
    `Nothing was run: search with the view tool, which gives line ids for editing. Call ${calls.join(' and ')}. ` +
      'grep still runs as part of a pipeline or a condition.',
    'search',
  );
}
