import type { CallTimes } from '../../records/record';
import { html, type Html } from './html';
import { formatDuration } from './times';
import { capitalized } from './wording';

const KINDS = ['waiting', 'foreground', 'job', 'verifying'] as const;

export interface Phase {
  kind: (typeof KINDS)[number];
  from: number;
  to: number;
}

/** The stretches that a call went through, end to end. One that has not ended runs up to `now`. */
export function phasesOf(times: CallTimes, now: number): Phase[] {
  const { received, awaiting_approval: asked, dispatched, verifying } = times;
  const end = Math.max(received, times.ended ?? now);
  const promoted = times.promoted ?? times.adopted;
  const starts: [Phase['kind'], number][] = [];
  if (asked !== undefined) starts.push(['waiting', received]);
  if (dispatched !== undefined) {
    const begun = asked === undefined ? received : dispatched;
    // A call that became a job while it waited never ran in the foreground.
    const wasJob = promoted !== undefined && promoted <= dispatched;
    starts.push([wasJob ? 'job' : 'foreground', begun]);
    if (promoted !== undefined && !wasJob && promoted < (verifying ?? Infinity))
      starts.push(['job', promoted]);
    if (verifying !== undefined) starts.push(['verifying', verifying]);
  }
  // The wall clock may have been set back meanwhile.
  let from = received;
  return starts.map(([kind], index) => {
    const phase = { kind, from, to: Math.min(end, Math.max(from, starts[index + 1]?.[1] ?? end)) };
    from = phase.to;
    return phase;
  });
}

/** How long it ran, without the wait for approval. Undefined unless it was dispatched and has ended. */
export function runTimeOf({ dispatched, ended }: CallTimes): number | undefined {
  return dispatched === undefined || ended === undefined ? undefined : Math.max(0, ended - dispatched);
}

/** Where a time lies on a track, from 0 to 1. */
export type Axis = (at: number) => number;

/** The thinnest bar, so that an instant call can still be seen. */
const SLIVER = 0.006;
const percent = (share: number) => `${(share * 100).toFixed(2)}%`;

export function track(phases: Phase[], axis: Axis): Html {
  const bars = phases.map(({ kind, from, to }) => {
    const width = Math.max(SLIVER, axis(to) - axis(from));
    const x = Math.min(axis(from), 1 - width);
    return html`<rect class="${kind}" x="${percent(x)}" width="${percent(width)}" height="100%" rx="2" />`;
  });
  return html`<svg class="track" aria-hidden="true">${bars}</svg>`;
}

export function legend(): Html {
  const keys = KINDS.map(
    (kind) => html`<span>${track([{ kind, from: 0, to: 1 }], (at) => at)}${capitalized(kind)}</span>`,
  );
  return html`<p class="legend">${keys}</p>`;
}

/** One line for each phase, on a shared axis. */
export function timeline(phases: Phase[]): Html {
  const [start, end] = [phases[0]?.from ?? 0, phases.at(-1)?.to ?? 0];
  const axis: Axis = (at) => (at - start) / Math.max(1, end - start);
  const rows = phases.map(
    (phase) =>
      html`<tr>
        <th scope="row">${capitalized(phase.kind)}</th>
        <td class="wide">${track([phase], axis)}</td>
        <td class="number">${formatDuration(phase.to - phase.from)}</td>
      </tr>`,
  );
  return html`<table class="timeline">
    ${rows}
  </table>`;
}
