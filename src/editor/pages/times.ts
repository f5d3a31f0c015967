import { MINUTE_MS } from '../../time/units';

/** At most two units: 12 ms, 1.4 s, 3 min 5 s, 2 h 10 min. */
export function formatDuration(milliseconds: number): string {
  const ms = Math.max(0, Math.round(milliseconds));
  if (ms < 1000) return `${ms} ms`;
  if (ms < 9950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes} min${seconds % 60 ? ` ${seconds % 60} s` : ''}`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ''}`;
}

/** Changes once a minute, since VS Code drops a click on a row that is being redrawn. */
export function wholeMinutes(ms: number): string {
  return ms < MINUTE_MS ? '<1 min' : formatDuration(ms - (ms % MINUTE_MS));
}

/** Making a format loads locale data, which is too slow for activation and for each row. */
function formatting(options: Intl.DateTimeFormatOptions): (at: number) => string {
  let format: Intl.DateTimeFormat | undefined;
  // Some locales put a narrow space before AM, which would be shown as a hidden character.
  return (at) => (format ??= new Intl.DateTimeFormat(undefined, options)).format(at).replace(/\s/g, ' ');
}

// A row has no room for AM and PM.
const minute = formatting({ timeStyle: 'short', hourCycle: 'h23' });
const day = formatting({ month: 'short', day: 'numeric' });
export const timeOfDay = formatting({ timeStyle: 'medium' });
export const dateAndTime = formatting({ dateStyle: 'medium', timeStyle: 'medium' });

export function startOfDay(at: number, daysBefore = 0): number {
  const date = new Date(at);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() - daysBefore).getTime();
}

/** The time, with the day if that is not today. It does not age, so a row need not be redrawn. */
export function shortTime(at: number, now: number): string {
  return startOfDay(at) === startOfDay(now) ? minute(at) : `${day(at)}, ${minute(at)}`;
}
