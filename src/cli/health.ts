import { InvalidArgumentError, Option, type Command } from 'commander';
import * as z from 'zod';
import { visibleText } from '../text/visible-text';
import { classify, explain, HEALTH_STATES, type Health, type HealthVerdict } from '../health/classify';
import { readCases } from '../health/evidence-file';
import { History } from '../records/history';
import { failUnlessWhole, sinceOption } from './log-selection';
import { findHistoryPaths } from './history-paths';
import { workspaceOption } from './workspace';

interface HealthOptions {
  workspace?: string;
  json?: true;
  since?: number;
  failOn?: Health[] | true;
}

type Row = HealthVerdict & { id: string; name?: string };

const QUIET: readonly Health[] = ['working', 'stopped', 'unverified', 'healthy'];

function fromFile(file: string): Row[] {
  return readCases(file).map(({ id, evidence, now }) => ({ id, ...classify(evidence, now) }));
}

async function* fromJournal(history: History, since: number | undefined): AsyncGenerator<Row> {
  for await (const { call_id, name, health, evidence, looked_at } of history.records({ since })) {
    const verdict = classify(evidence, evidence.request?.reply ? undefined : Date.now());
    if (health) yield { id: call_id, name, ...verdict, reason: explain(verdict, looked_at) };
  }
}

async function printHealth(file: string | undefined, options: HealthOptions): Promise<void> {
  const { json, failOn = [] } = options;
  const failing = failOn === true ? HEALTH_STATES.filter((state) => !QUIET.includes(state)) : failOn;
  const counts = new Map<Health, number>();
  const source = file ?? new History({ paths: await findHistoryPaths(options.workspace) });
  for await (const row of typeof source === 'string'
    ? fromFile(source)
    : fromJournal(source, options.since)) {
    const { id, name, health, reason, next } = row;
    counts.set(health, (counts.get(health) ?? 0) + 1);
    const words = [health.padEnd(20), id, name, reason, !QUIET.includes(health) && next];
    console.log(json ? JSON.stringify(row) : visibleText(words.filter(Boolean).join('  ')));
  }
  const seen = HEALTH_STATES.filter((state) => counts.has(state));
  const summary = seen.map((state) => `${counts.get(state)} ${state}`);
  if (!json) console.log(summary.join(', ') || 'No call has been dispatched.');
  if (typeof source !== 'string') await failUnlessWhole(source);
  const failed = failing.filter((state) => counts.has(state));
  if (failed.length > 0) throw new Error(`Some calls are ${failed.join(', ')}.`);
}

function states(text: string): Health[] {
  const parsed = z.array(z.enum(HEALTH_STATES)).safeParse(text.split(',').map((state) => state.trim()));
  if (!parsed.success) throw new InvalidArgumentError(`The states are ${HEALTH_STATES.join(', ')}.`);
  return parsed.data;
}

export function addHealthCommand(program: Command): void {
  const failOn =
    'exit with 1 if a call is in one of these states (default: all but working, stopped, unverified and healthy)';
  program
    .command('health [evidence-file]')
    .description("print each call's health, or classify a file of evidence offline")
    .addOption(workspaceOption())
    .addOption(new Option('--fail-on [states]', failOn).argParser(states))
    .addOption(sinceOption())
    .option('--json', 'one JSON object a line')
    .action(printHealth);
}
