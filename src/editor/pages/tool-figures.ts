import type { CallSummary } from '../../records/history';
import { type StatusStyle, styleOf } from './status-style';
import { runTimeOf } from './timeline';

export interface ToolFigures {
  name: string;
  calls: number;
  /** The commonest first. */
  states: [StatusStyle, number][];
  /** Of the time from dispatch to the end. Undefined if no call has run to its end. */
  median: number | undefined;
  p95: number | undefined;
}

function median(sorted: number[]): number | undefined {
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? undefined : (low + high) / 2;
}

/** The most called tool first. p95 is by nearest rank, so it is a duration that a call really had. */
export function toolFigures(calls: readonly CallSummary[]): ToolFigures[] {
  const figures = [...new Set(calls.map(({ name }) => name))].map((name) => {
    const own = calls.filter((call) => call.name === name);
    const counts = new Map<StatusStyle, number>();
    for (const style of own.map(styleOf)) counts.set(style, (counts.get(style) ?? 0) + 1);
    const states = [...counts].sort(([, a], [, b]) => b - a);
    const times = own.flatMap((call) => runTimeOf(call.times) ?? []).sort((a, b) => a - b);
    const p95 = times[Math.ceil(times.length * 0.95) - 1];
    return { name, calls: own.length, states, median: median(times), p95 };
  });
  return figures.sort((a, b) => b.calls - a.calls || a.name.localeCompare(b.name));
}
