import { setTimeout as delay } from 'node:timers/promises';
import type { Dispatch } from '../../../contracts/tool';
import { contentDigest } from '../disk/disk';
import type { Disks } from '../disk/disks';
import { parseAddress } from '../ssh/address';
import { judgeReadBack } from './read-back';
import { bytesOf, type UndoCopies } from './undo-copies';

/** The pauses before each try at reading a write back: about an hour in all. */
const PAUSE_SECONDS = [1, 1, 2, 4, 8, 15, 30, 60, 120, 300, 600, 900, 1800];

/** Writes that got no answer. The undo copy is stored before the write, so a later host can settle one too. */
export class LostWrites {
  constructor(
    private readonly machines: Disks,
    private readonly copies: UndoCopies,
  ) {}

  /** Finds out, in the background, what became of a call's write. Any other call is left alone. */
  settle(callId: string, tell: Dispatch['late']): void {
    // If this fails the call stays in doubt, which is the truth.
    this.readBack(callId, tell).catch(() => undefined);
  }

  private async readBack(callId: string, tell: Dispatch['late']): Promise<void> {
    const copy = this.copies.ofCall(callId);
    if (!copy) return;
    const { host, path } = parseAddress(copy.address) ?? { host: undefined, path: copy.address };
    const swap = {
      path,
      ticket: callId,
      expected: contentDigest(bytesOf(copy.before)),
      content: bytesOf(copy.after),
    };
    const disk = this.machines.diskOf(host);

    for (const seconds of PAUSE_SECONDS) {
      await delay(seconds * 1000, undefined, { signal: this.machines.closed, ref: false });
      const { finding, check } = judgeReadBack(swap, await disk.readBack(swap).catch(() => undefined));
      switch (finding) {
        case 'unreadable':
          continue;
        case 'written':
          return tell({ effect: check, outcome: check }, 'A read-back shows that the write happened.');
        case 'untouched':
          this.copies.discard(callId);
          return tell({ effect: check }, 'A read-back shows that the write did not happen.');
        case 'different': {
          const receipt = {
            status: 'could_not_run',
            reason: 'the file has changed since',
            at: Date.now(),
          } as const;
          return tell(
            { effect: { ...check, receipt } },
            'The file has changed since, so a read-back cannot tell.',
          );
        }
      }
    }
  }
}
