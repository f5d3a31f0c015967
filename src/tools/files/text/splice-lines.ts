import { FileError } from '../file-error';
import { lineCount, type Lines, type Span } from './lines';

/** Replaces a span of the original lines. An empty span inserts before its `first`. */
export interface LineSplice {
  readonly span: Span;
  readonly content: readonly Buffer[];
}

/** Applies all the splices, each to the lines as they were. Inserts at one place keep their order. */
export function spliceLines(lines: Lines, splices: readonly LineSplice[]): Buffer {
  const ordered = splices
    .map((splice, index) => ({ ...splice, number: index + 1 }))
    .sort((a, b) => a.span.first - b.span.first || a.span.last - b.span.last);

  // A last line with no ending gets one during the edit, and it is removed from the new last line.
  const unterminated = lines.count > 0 && lines.ending(lines.count) === '';
  const parts = [lines.bytes.subarray(0, lines.start(1))];
  let last = { empty: true, ending: '' };
  const put = (text: Buffer, ending: string) => {
    parts.push(text, Buffer.from(ending));
    last = { empty: text.length === 0, ending };
  };
  const keep = (span: Span) => {
    if (lineCount(span) === 0) return;
    parts.push(lines.slice({ first: span.first, last: span.last - 1 }));
    put(lines.text(span.last), lines.endingNear(span.last));
  };

  let previous = { number: 0, last: 0 };
  for (const { span, content, number } of ordered) {
    if (span.first <= previous.last) {
      throw new FileError(
        `Operations ${previous.number} and ${number} overlap at line ${span.first}. Merge them into one.`,
      );
    }
    keep({ first: previous.last + 1, last: span.first - 1 });
    content.forEach((text, index) => {
      const model = index === content.length - 1 ? span.last : Math.min(span.first + index, span.last);
      put(text, lines.endingNear(model));
    });
    previous = { number, last: span.last };
  }
  keep({ first: previous.last + 1, last: lines.count });

  const joined = Buffer.concat(parts);
  return unterminated && !last.empty ? joined.subarray(0, -last.ending.length) : joined;
}
