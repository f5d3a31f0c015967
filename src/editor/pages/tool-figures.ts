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
  const tools = new Map<string, { calls: number; states: Map<StatusStyle, number>; times: number[] }>();
  for (const call of calls) {
    const tool = tools.get(call.name) ?? { calls: 0, states: new Map<StatusStyle, number>(), times: [] };
    tools.set(call.name, tool);
    const [style, ran] = [styleOf(call), runTimeOf(call.times)];
    tool.calls++;
    tool.states.set(style, (tool.states.get(style) ?? 0) + 1);
    if (ran !== undefined) tool.times.push(ran);
  }
  return [...tools]
    .map(([name, { calls, states, times }]) => {
      times.sort((a, b) => a - b);
      return {
        name,
        calls,
        states: [...states].sort(([, a], [, b]) => b - a),
        median: median(times),
        p95: times[Math.ceil(times.length * 0.95) - 1],
      };
    })
    .sort((a, b) => b.calls - a.calls || a.name.localeCompare(b.name));
}
