import type { CallSummary } from '../../records/history';
import { jobOf } from '../pages/main-argument';
import type { Row } from './row';

/** The job that a call's row goes under. To cancel a job is an act of its own, and keeps its row. */
export function foldsUnder(call: CallSummary): string | undefined {
  return call.kind === 'cancel' ? undefined : jobOf(call);
}

/**
 * Puts the rows of waits and output reads under their job's. `earlier` are rows for the jobs that are too old to
 * be in the list; each takes the place of its latest wait.
 */
export function foldRows(rows: Row[], calls: readonly CallSummary[], earlier: Row[]): Row[] {
  const parents = new Map(calls.map((call) => [call.call_id, foldsUnder(call)]));
  const listed = new Set(rows.map(({ key }) => key));
  const folded = new Map<string, Row[]>();
  const top = rows.flatMap((row) => {
    const parent = parents.get(row.key);
    const job = earlier.find(({ key }) => key === parent && !listed.has(key));
    if (parent === undefined || parents.get(parent) || (!job && !listed.has(parent))) return row;
    const siblings = folded.get(parent) ?? [];
    folded.set(parent, [...siblings, row]);
    return job && siblings.length === 0 ? job : [];
  });
  return top.map((row) => {
    const children = folded.get(row.key);
    return children ? { ...row, children: { stamp: children, rows: () => children } } : row;
  });
}
