// `JSON.stringify` cannot write a number from its digits before Node 21 (`JSON.rawJSON`). So an exact number
// is first written as a string with a mark that no input can guess, and the quotes and the mark are then cut.
const MARK = `exact-${Math.random().toString(36).slice(2)}${Math.random().toString(36).slice(2)}:`;
const MARKED = new RegExp(`"${MARK}([-+.\\deE]+)"`, 'g');

/** Set while `stringifyJson` runs. */
let writing: { hasMarks: boolean } | undefined;

/**
 * A JSON number that a double would not write back the same, such as 1234567890123456789, 1.0 or 1e400.
 * Code that does not know this class, `JSON.stringify` included, sees the nearest double.
 */
export class ExactNumber extends Number {
  // Private, so that code which walks a value's members finds none here.
  readonly #text: string;

  constructor(text: string) {
    super(text);
    this.#text = text;
  }

  override toString(): string {
    return this.#text;
  }

  toJSON(): number | string {
    if (!writing) return this.valueOf();
    writing.hasMarks = true;
    return MARK + this.#text;
  }
}

/** `JSON.stringify`, with each `ExactNumber` as it was written. */
export function stringifyJson(value: unknown, indent?: number): string {
  const state = (writing = { hasMarks: false });
  try {
    const text = JSON.stringify(value, null, indent);
    return state.hasMarks ? unmarkNumbers(text) : text;
  } finally {
    writing = undefined;
  }
}

/** With the nearest double for each `ExactNumber`, as a validator needs. */
export function roundNumbers<Value>(value: Value): Value {
  return mapNumbers(value, Number) as Value;
}

/** For a value that a library will stringify. Pass the text that it makes through `unmarkNumbers`. */
export function markNumbers<Value>(value: Value): Value {
  return mapNumbers(value, (number) => MARK + number.toString()) as Value;
}

export function unmarkNumbers(json: string): string {
  return json.replace(MARKED, '$1');
}

/** Copies only the arrays and objects that hold an `ExactNumber`. */
function mapNumbers(value: unknown, map: (number: ExactNumber) => unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof ExactNumber) return map(value);
  const members = value as Record<string | number, unknown>;
  let copy: typeof members | undefined;
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    const mapped = mapNumbers(members[key], map);
    if (mapped === members[key]) continue;
    copy ??= (Array.isArray(value) ? value.slice() : { ...value }) as typeof members;
    copy[key] = mapped;
  }
  return copy ?? value;
}
