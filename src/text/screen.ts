/** A percentage, a count such as 3/10, a rate or time left, a bar, a spinner, or growing dots. */
const PROGRESS =
  /\d ?%|\d ?\/ ?\d+(?![\d/])|[a-z]\/s\b|\bETA\b|[\u2580-\u259f\u2800-\u28ff━]|[=#]{2}|(^|\s)[|/\\-](\s*$)|^[|/\\-]\s|\.{2}\s*$/i;

const wordsOf = (text: string) => text.replace(/\P{L}+/gu, '');

/** A carriage return may redraw a line, or end one, as in a file from an old Mac. Only a redraw loses nothing. */
function isRedraw(old: string, next: string): boolean {
  if (next.trim() === '') return next.length >= old.trimEnd().length;
  return old.trim() === '' || (PROGRESS.test(old) && wordsOf(next).startsWith(wordsOf(old)));
}

/** Rows of text and a cursor, as in a terminal. Unlike a terminal, it keeps text unless that is plainly replaced. */
export class Screen {
  private readonly rows: string[][] = [];
  private row = 0;
  private column = 0;
  /** How the cursor came to the start of a row that may hold text. */
  private arrival: 'return' | 'jump' | undefined;

  write(text: string): void {
    if (text === '') return;
    if (this.arrival && this.cells.length > 0) {
      const replaces = this.arrival === 'jump' || isRedraw(this.cells.join(''), text);
      if (replaces) this.cells.length = 0;
      else this.row++;
    }
    this.arrival = undefined;
    const { cells } = this;
    for (const character of text) cells[this.column++] = character;
  }

  carriageReturn(): void {
    this.column = 0;
    this.arrival ??= this.row < this.rows.length - 1 ? 'jump' : 'return';
  }

  /** To the start of another row. Below the last, one new row stands for any number. */
  moveDown(count: number): void {
    this.row = Math.max(0, Math.min(this.row + count, Math.max(this.row + 1, this.rows.length)));
    this.column = 0;
    this.arrival = 'jump';
  }

  moveLeft(count: number): void {
    if (count > this.column) this.carriageReturn();
    else this.column -= count;
  }

  /** Past the end of the row, one space stands for any gap. */
  moveToColumn(column: number): void {
    const { cells } = this;
    if (column === 0) return this.carriageReturn();
    if (column > cells.length) cells.push(' ');
    this.column = Math.min(column, cells.length);
    this.arrival = undefined;
  }

  moveRight(count: number): void {
    this.moveToColumn(this.column + count);
  }

  /** The size of the terminal is not known, so text at a fixed position goes on a row of its own. */
  moveAnywhere(): void {
    this.row = Math.max(0, this.rows.length - 1);
    this.moveDown(this.cells.length > 0 ? 1 : 0);
  }

  eraseRow({ whole }: { whole: boolean }): void {
    if (whole) this.column = 0;
    this.cells.length = this.column;
  }

  eraseBelow(): void {
    this.eraseRow({ whole: false });
    this.rows.length = this.row + 1;
  }

  toString(): string {
    const lines = Array.from(
      { length: Math.max(this.rows.length, this.row + 1) },
      (_, row) => this.rows[row]?.join('') ?? '',
    );
    while (lines.length > this.row + 1 && lines.at(-1) === '') lines.pop();
    return lines.join('\n');
  }

  private get cells(): string[] {
    return (this.rows[this.row] ??= []);
  }
}
