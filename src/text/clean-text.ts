import stripAnsi from 'strip-ansi';

/* eslint no-control-regex: off -- control characters are this file's subject */
const CONTROL = /[\0-\x08\v-\x1f\x7f-\x9f]/g;
/** Line feed, carriage return, and the escapes that go to column one or up some lines. */
const MOTION = /(\n|\r|\x1b\[[01]?G|\x1b\[\d{0,3}[AF])/;

const spelled = (word: string) => [...word].join('\\p{Cf}*');
const SPACE = '[\\s\\p{Cf}]';
const STREAM = ['stderr', 'stdout', 'output'].map(spelled).join('|');
const LIKE_OUR_MARKER = new RegExp(`\\[(?=${SPACE}*(?:${STREAM})${SPACE}+${spelled('truncated')})`, 'giu');

function printable(text: string): string {
  return stripAnsi(text)
    .replace(/[^\b][\b]/gu, '')
    .replace(CONTROL, '');
}

/** Keeps the last state of each line that was drawn more than once. */
function lastStates(text: string): string {
  const lines: string[] = [];
  let current = '';
  for (const [index, piece] of text.split(MOTION).entries()) {
    if (index % 2 === 0) {
      current = printable(piece) || current;
    } else if (piece === '\n') {
      lines.push(current);
      current = '';
    } else if (/[AF]$/.test(piece)) {
      const above = lines.splice(Math.max(0, lines.length - Number(piece.slice(2, -1) || 1)));
      current = above[0] ?? current;
    }
  }
  lines.push(current);
  return lines.join('\n');
}

/**
 * Makes a process's output readable: removes colour codes and other controls, keeps only the last state of a
 * progress bar, and labels any text that imitates one of our truncation markers.
 */
export function cleanText(text: string): string {
  const plain = text.search(CONTROL) === -1 ? text : lastStates(text);
  return plain.replace(LIKE_OUR_MARKER, '[printed by the process: ');
}
