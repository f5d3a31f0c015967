import * as z from 'zod';
import { followLine, type Hunk } from './text/hunks';
import type { Lines } from './text/lines';

const numbers = z.array(z.number());
export const savedLinesSchema = z.object({ lines: numbers, hashes: numbers, doubtful: numbers });
type SavedLines = z.infer<typeof savedLinesSchema>;

/** What one session has been shown of one file: each line's hash, by its number. */
export class SeenLines {
  private hashes: Map<number, number>;
  /** Line numbers to which the session's own edit moved an identical line, so that an old id still matches. */
  private readonly ambiguous: Set<number>;

  constructor(saved?: SavedLines) {
    this.hashes = new Map(saved?.lines.map((line, index) => [line, saved.hashes[index] ?? 0]));
    this.ambiguous = new Set(saved?.doubtful);
  }

  save(): SavedLines {
    return {
      lines: [...this.hashes.keys()],
      hashes: [...this.hashes.values()],
      doubtful: [...this.ambiguous],
    };
  }

  get size(): number {
    return this.hashes.size;
  }

  record(line: number, hash: number): void {
    this.hashes.set(line, hash);
    this.ambiguous.delete(line);
  }

  hashAt(line: number): number | undefined {
    return this.hashes.get(line);
  }

  isAmbiguous(line: number): boolean {
    return this.ambiguous.has(line);
  }

  /** Renumbers what was seen after the session's own edit, whose result told it of the shift. */
  renumber(hunks: readonly Hunk[], after: Lines): void {
    const moved = new Map<number, number>();
    for (const [line, hash] of this.hashes) {
      const now = followLine(line, hunks);
      if (now !== undefined) moved.set(now, hash);
      if (now !== line && line <= after.count && after.hash(line) === hash) this.ambiguous.add(line);
    }
    this.hashes = moved;
  }
}
