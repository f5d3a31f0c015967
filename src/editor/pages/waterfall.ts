import type { CallSummary } from '../../records/history';
import type { CallTimes } from '../../records/record';
import { html, type Html } from './html';
import { styleOf } from './status-style';
import { badge, button } from './components';
import { mainArgumentOf, subjectOf } from './main-argument';
import { legend, phasesOf, runTimeOf, track } from './timeline';
import { formatDuration, timeOfDay } from './times';

/** A pause is named once it is this long. */
const NOTABLE_PAUSE_MS = 60_000;
/** All pauses together get at most this much of the width that the calls have. */
const PAUSES_SHARE = 0.25;

/**
 * Places calls, oldest first, on one axis. An agent thinks for far longer than its calls take, so
 * pauses are shortened. Overlaps, and the lengths of calls, stay true to scale.
 */
export function placeCalls(calls: readonly CallTimes[], now: number) {
  const start = calls[0]?.received ?? 0;
  let busyUntil = start;
  // For each call, how long nothing had been running when it came.
  const pauses = calls.map(({ received, ended = now }) => {
    const pause = Math.max(0, received - busyUntil);
    busyUntil = Math.max(busyUntil, received, ended);
    return pause;
  });
  const busy = busyUntil - start - pauses.reduce((sum, pause) => sum + pause, 0);
  const longest = (Math.max(1, busy) * PAUSES_SHARE) / Math.max(1, pauses.filter(Boolean).length);
  const width = busy + pauses.reduce((sum, pause) => sum + Math.min(pause, longest), 0) || 1;
  let cut = 0;
  return pauses.map((pause) => {
    const origin = start + (cut += Math.max(0, pause - longest));
    return { pause, axis: (at: number) => (at - origin) / width };
  });
}

/** `calls` are oldest first. */
export function waterfall(calls: readonly CallSummary[], folders: readonly string[], now: number): Html {
  const allTimes = calls.map(({ times }) => times);
  const placings = placeCalls(allTimes, now);
  const rows = calls.map((call, index) => {
    const { pause = 0, axis = () => 0 } = placings[index] ?? {};
    const { call_id, name, times } = call;
    const ran = runTimeOf(times);
    const argument = mainArgumentOf(call, folders, calls);
    const label = call.kind ? subjectOf(call, argument) : html`${name} <span class="note">${argument}</span>`;
    const gap = html`<tr>
      <td colspan="5" class="pause">${formatDuration(pause)} later</td>
    </tr>`;
    return html`${pause >= NOTABLE_PAUSE_MS && gap}
      <tr>
        <td class="time">${timeOfDay(times.received)}</td>
        <th scope="row">${button('link', 'openRecord', call_id, label)}</th>
        <td>${badge(styleOf(call))}</td>
        <td class="${styleOf(call).tone}">${track(phasesOf(times, now), axis)}</td>
        <td class="number">${ran !== undefined && formatDuration(ran)}</td>
      </tr>`;
  });
  return html`${legend()}
    <table class="waterfall">
      <thead>
        <tr>
          <th class="time">Received</th>
          <th>Call</th>
          <th class="state">State</th>
          <th class="chart">Time, with pauses shortened</th>
          <th class="number">Ran</th>
        </tr>
      </thead>
      ${rows}
    </table>`;
}
