import { setTimeout as delay } from 'node:timers/promises';
import type { Dispatch } from '../../../contracts/tool';
import { contentDigest } from '../disk/disk';
import type { Disks } from '../disk/disks';
import { parseAddress } from '../ssh/address';
import { judgeReadBack } from './read-back';
import type { UndoCopies } from './undo-copies';
import type { Receipt } from '../../../health/evidence';

/** The pauses before each try at reading a write back: about an hour in all. */
const PAUSE_SECONDS = [1, 1, 2, 4, 8, 15, 30, 60, 120, 300, 600, 900, 1800];

/** Settles writes whose SSH connection was lost. It works from the undo copy, so it survives a restart. */
export class LostWrites {
  constructor(
    private readonly disks: Disks,
    private readonly copies: UndoCopies,
  ) {}

  /** Finds out, in the background, what became of a call's write. Any other call is left alone. */
  settle(callId: string, report: Dispatch['late']): void {
    // If this fails, the call's effect stays recorded as unknown.
    this.readBack(callId, report).catch(() => undefined);
  }

  private async readBack(callId: string, report: Dispatch['late']): Promise<void> {
    const copy = this.copies.ofCall(callId);
    if (!copy) return;
    const { host, path } = parseAddress(copy.address) ?? { host: undefined, path: copy.address };
    const [expected, content] = [contentDigest(copy.before), copy.after];
    const swap = { path, writeId: callId, expected, content, original: copy.before };
    const disk = this.disks.diskOf(host);

    for (const seconds of PAUSE_SECONDS) {
      await delay(seconds * 1000, undefined, { signal: this.disks.closed, ref: false });
      const { result, check } = judgeReadBack(swap, await disk.readBack(swap).catch(() => undefined));
      switch (result) {
        case 'unreadable':
          continue;
        case 'written':
          return report({ effect: check, outcome: check }, 'A read-back shows that the write happened.');
        case 'untouched':
          this.copies.discard(callId);
          return report({ effect: check }, 'A read-back shows that the write did not happen.');
        case 'different': {
          const reason = 'the file has changed since';
          const receipt: Receipt = { status: 'could_not_run', reason, at: Date.now() };
          const note = 'The file has changed since, so a read-back cannot tell.';
          return report({ effect: { ...check, receipt } }, note);
        }
      }
    }
  }
}
