import type { ChangeSet, Doubt } from './change-set';

/** What a call changed, or why that is not known. */
export type Found =
  { readonly set: ChangeSet; readonly note?: string } | { readonly set?: undefined; readonly note: string };

export interface Ending {
  /** False if the call never ran, so that nothing is its work. */
  readonly wasSent: boolean;
  /** When it ended, if that was not just now. */
  readonly endedAt?: number;
  /** It did not end by itself, as a server does not. */
  readonly wasStopped?: boolean;
  /** Falls on all that it seems to have changed. */
  readonly doubt?: Doubt;
}

export interface Watching {
  /** How much longer the call may be kept waiting for `end`. Absent if that reads no file. */
  readonly patienceMs?: number;
  /** Call it once the call has run. It never rejects. */
  end(ending: Ending): Found | Promise<Found>;
}

export interface Caller {
  readonly callId: string;
  readonly sessionId: string;
  /** The next host may adopt it. */
  readonly isDurable?: boolean;
  readonly savesInEditor?: boolean;
}

/** In milliseconds: how long a call may wait for what is read before it, and how long in all. */
export interface Patience {
  readonly before: number;
  readonly total: number;
}

export const notTracked = (why: string): Found => ({
  note: `Its changes to files were not tracked: ${why}.`,
});
