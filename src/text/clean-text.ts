import stripAnsi from 'strip-ansi';
import { Screen } from './screen';

/* eslint no-control-regex: off -- control characters are this file's subject */
const CONTROL = /[\0-\x08\v-\x1f\x7f-\x9f]/g;
/** A bell or a shift between character sets, unless it separates two fields. */
const MEANINGLESS = /(?<!\S)[\x07\x0e\x0f]|[\x07\x0e\x0f](?!\S)/g;
/** `tput` prints a shift beside a colour code. */
const SHIFT_AT_COLOUR = /(?<=\x1b\[[\d;]{0,20}m)[\x0e\x0f]|[\x0e\x0f](?=\x1b\[)/g;
/** Line ends, backspace, and the escapes that move the cursor or erase (ECMA-48). */
const MOTION = /([\n\r\b]|\x1b\[[\d;]{0,9}[A-HJKdf])/;

/** Unicode's pictures of the C0 controls start here, in the same order. */
const FIRST_PICTURE = 0x2400;
const UNSEEN = '\\p{Cf}\\u2400-\\u2421';
const spelled = (word: string) => [...word].join(`[${UNSEEN}]*`);
const SPACE = `[\\s${UNSEEN}]`;
const STREAM = ['stderr', 'stdout', 'output'].map(spelled).join('|');
const LIKE_OUR_MARKER = new RegExp(`\\[(?=${SPACE}*(?:${STREAM})${SPACE}+${spelled('truncated')})`, 'giu');

/** Programs separate fields with controls, as `find -print0` does, so each stays in sight. */
function pictureOf(control: string): string {
  const code = control.charCodeAt(0);
  return code < 0x20
    ? String.fromCharCode(FIRST_PICTURE + code)
    : code === 0x7f
      ? '␡'
      : `\\x${code.toString(16)}`;
}

function printable(text: string): string {
  return stripAnsi(text.replace(SHIFT_AT_COLOUR, '')).replace(MEANINGLESS, '').replace(CONTROL, pictureOf);
}

function move(screen: Screen, motion: string): void {
  const parameter = Number.parseInt(motion.slice(2)) || 0;
  const count = parameter || 1;
  switch (motion.at(-1)) {
    case '\r':
      return screen.carriageReturn();
    case '\n':
    case 'B':
    case 'E':
      return screen.moveDown(count);
    case 'A':
    case 'F':
      return screen.moveDown(-count);
    case '\b':
    case 'D':
      return screen.moveLeft(count);
    case 'C':
      return screen.moveRight(count);
    case 'G':
      return screen.moveToColumn(count - 1);
    case 'K':
      return screen.eraseRow({ whole: parameter > 0 });
    case 'J':
      // Clearing the whole screen would take earlier output with it.
      return parameter === 0 ? screen.eraseBelow() : screen.moveAnywhere();
    default:
      return screen.moveAnywhere();
  }
}

function render(text: string): string {
  const screen = new Screen();
  const pieces = text.split(MOTION);
  for (const [index, piece] of pieces.entries()) {
    if (index % 2 === 1) move(screen, piece);
    else {
      // Text followed by "erase the rest of the row" replaces the row.
      if (piece !== '' && pieces[index - 1] === '\r' && /\[0?K$/.test(pieces[index + 1] ?? ''))
        screen.eraseRow({ whole: true });
      screen.write(printable(piece));
    }
  }
  return screen.toString();
}

/**
 * Makes a process's output readable: removes colour codes, shows other controls as symbols, keeps only the last
 * state of a progress bar, and labels any text that imitates one of our truncation markers.
 */
export function cleanText(text: string): string {
  const plain = text.search(CONTROL) === -1 ? text : render(text);
  return plain.replace(LIKE_OUR_MARKER, '[printed by the process: ');
}
