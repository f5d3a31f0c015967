import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Lines } from './lines';

/** A file can have millions of matches. After this many, other agents' requests get their turn. */
const MATCHES_PER_TURN = 50_000;

/** Finds exact text in a file's bytes. LF and CRLF match each other. */
export class Matches {
  /** The file with LF for CRLF. Latin-1 gives one character for each byte. */
  private readonly haystack: string;
  private readonly needle: string;
  /** The offsets in `haystack` of the LFs that lost their CR. */
  private readonly dropped: number[] = [];

  constructor(
    private readonly lines: Lines,
    text: string,
  ) {
    this.needle = Buffer.from(text.replaceAll('\r\n', '\n')).toString('latin1');
    this.haystack = lines.bytes.toString('latin1').replace(/\r\n/g, (_, at: number) => {
      this.dropped.push(at - this.dropped.length);
      return '\n';
    });
  }

  /** The byte offsets of the first few, which may overlap. */
  first(most: number): number[] {
    const [starts, offsetOf] = [[] as number[], this.offsets()];
    for (let at = this.next(this.lines.start(1)); at >= 0 && starts.length < most; at = this.next(at + 1))
      starts.push(offsetOf(at));
    return starts;
  }

  /** Visits the byte range of each, in order and with no overlap. */
  async each(visit: (start: number, end: number) => void): Promise<void> {
    const [{ length }, offsetOf] = [this.needle, this.offsets()];
    for (let at = this.next(this.lines.start(1)), count = 1; at >= 0; at = this.next(at + length), count++) {
      visit(offsetOf(at), offsetOf(at + length));
      if (count % MATCHES_PER_TURN === 0) await nextTurn();
    }
  }

  private next(from: number): number {
    return this.haystack.indexOf(this.needle, from);
  }

  /** Turns rising offsets in `haystack` into offsets in the file. */
  private offsets(): (at: number) => number {
    const { dropped } = this;
    let passed = 0;
    return (at) => {
      while (passed < dropped.length && (dropped[passed] ?? at) < at) passed++;
      return at + passed;
    };
  }
}
