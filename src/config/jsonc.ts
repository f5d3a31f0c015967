import {
  findNodeAtLocation,
  getNodeValue,
  parseTree,
  printParseErrorCode,
  type Node,
  type ParseError,
} from 'jsonc-parser';
import { BrokenFile, strayCharacter, type TextPosition } from './problem';

export type KeyPath = readonly (string | number)[];
export type Table = Record<string, unknown>;

/** A parsed file that can say where each of its values stands. */
export interface ParsedFile {
  value: Table;
  /** The position of the value at `path` or, if there is none, of its nearest parent. */
  locate(path: KeyPath): TextPosition;
}

const BACKSLASH = 'In a Windows path, write each \\ as \\\\ or as /.';

const CAUSES: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  InvalidSymbol: 'This is no JSON key or value. Text goes in straight double quotes, and numbers in digits.',
  InvalidNumberFormat: 'This is not a number.',
  UnexpectedEndOfNumber: 'This is not a number.',
  PropertyNameExpected: 'A key in double quotes is expected here.',
  ValueExpected: 'A value is expected here.',
  ColonExpected: 'A colon is missing before this.',
  CommaExpected: 'A comma is missing before this.',
  CloseBraceExpected: 'A closing } is missing.',
  CloseBracketExpected: 'A closing ] is missing.',
  EndOfFileExpected: 'There is more text after the end of the JSON. Check the braces.',
  UnexpectedEndOfComment: 'A comment is not closed with */.',
  UnexpectedEndOfString: 'A closing quote is missing.',
  InvalidEscapeCharacter: `A backslash starts no valid escape. ${BACKSLASH}`,
  InvalidUnicode: `\\u needs four hex digits. ${BACKSLASH}`,
  InvalidCharacter: 'Text cannot hold a raw tab or other control character.',
};

export function isTable(value: unknown): value is Table {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function valueAt(root: unknown, path: KeyPath): unknown {
  return path.reduce(
    (value, key) =>
      typeof value === 'object' && value && Object.hasOwn(value, key) ? (value as Table)[key] : undefined,
    root,
  );
}

export function tableAt(root: unknown, path: KeyPath): Table {
  const value = valueAt(root, path);
  return isTable(value) ? value : {};
}

export function syntaxTree(text: string, errors: ParseError[] = []): Node | undefined {
  // A space in place of the BOM keeps the offsets unchanged.
  const withoutBom = text.replace(/^\uFEFF/, ' ');
  return parseTree(withoutBom, errors, { allowTrailingComma: true, allowEmptyContent: true });
}

/** Parses JSON with comments and trailing commas. An empty file is `{}`. Throws `BrokenFile`. */
export function parseJsonc(file: string, text: string): ParsedFile {
  const broken = (offset: number, cause: string) => new BrokenFile(file, positionOf(text, offset), cause);
  const errors: ParseError[] = [];
  let tree: Node | undefined;
  let value: unknown;
  let mistake: ReturnType<typeof firstLikelyMistake>;
  try {
    tree = syntaxTree(text, errors);
    mistake = tree && firstLikelyMistake(tree);
    // The parser's objects have no prototype, which deep comparisons would notice.
    value = tree ? structuredClone(getNodeValue(tree)) : {};
  } catch {
    throw broken(0, 'The JSON is nested too deeply.');
  }
  const [error] = errors;
  if (error) throw broken(error.offset, causeOf(error, text));
  if (mistake) throw broken(mistake.offset, mistake.cause);
  if (!isTable(value)) throw broken(tree?.offset ?? 0, 'The file must hold one JSON object, in { }.');
  return { value, locate: (path) => positionOf(text, offsetOf(tree, path)) };
}

function causeOf({ error, offset }: ParseError, text: string): string {
  return (
    strayCharacter(text.charAt(offset), 'JSON') ?? CAUSES[printParseErrorCode(error)] ?? 'This is not JSON.'
  );
}

/** Finds what parses, but almost surely not as its writer meant. */
function firstLikelyMistake(node: Node): { offset: number; cause: string } | undefined {
  if (node.type === 'string' && /^[A-Z]:[\t\n\r\b\f]/.test(node.value as string)) {
    return { offset: node.offset, cause: `A backslash here reads as a control character. ${BACKSLASH}` };
  }
  const keys = new Set<unknown>();
  for (const child of node.children ?? []) {
    if (child.type === 'property') {
      const key: unknown = child.children?.[0]?.value;
      if (keys.has(key)) {
        return { offset: child.offset, cause: `The key ${JSON.stringify(key)} appears twice. Keep one.` };
      }
      keys.add(key);
    }
    const mistake = firstLikelyMistake(child);
    if (mistake) return mistake;
  }
  return undefined;
}

function offsetOf(tree: Node | undefined, path: KeyPath): number {
  if (!tree) return 0;
  const node = findNodeAtLocation(tree, [...path]);
  if (!node) return offsetOf(tree, path.slice(0, -1));
  return node.parent?.type === 'property' ? node.parent.offset : node.offset;
}

function positionOf(text: string, offset: number): TextPosition {
  const before = text.slice(0, offset).replace(/^\uFEFF/, '');
  const lines = before.split(/\r\n|\r|\n/);
  return { line: lines.length, column: (lines.at(-1) ?? '').length + 1 };
}
