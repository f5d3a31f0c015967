import { createScanner, findNodeAtLocation, type Node } from 'jsonc-parser';
import { syntaxTree, type KeyPath } from './jsonc';
import { lineEndOf } from './text-file';

// jsonc-parser's own `modify` deletes the comments around a key that it removes, moves a line's
// comment to a key that it adds, and reformats the neighbours. These edits touch nothing else.

/**
 * Sets a value in valid JSON with comments, or removes it if `value` is undefined. An index of -1,
 * or one past the end, appends to a list.
 */
export function editJsonc(text: string, path: KeyPath, value: unknown): string {
  const tree = syntaxTree(text);
  const eol = lineEndOf(text);
  if (!tree) {
    if (value === undefined) return text;
    return editJsonc(`${text}${/(^\uFEFF?|\n)$/.test(text) ? '' : eol}{}${eol}`, path, value);
  }
  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const print = (indent: string) => JSON.stringify(value, null, step).replaceAll('\n', eol + indent);

  const node = findNodeAtLocation(tree, [...path]);
  if (value === undefined) return node ? remove(text, node) : text;
  if (node) return splice(text, node.offset, endOf(node), print(indentAt(text, node.offset)));

  const key = path.at(-1) ?? '';
  const isIndex = typeof key === 'number';
  const parent = findNodeAtLocation(tree, path.slice(0, -1));
  if (parent?.type !== (isIndex ? 'array' : 'object')) {
    return editJsonc(text, path.slice(0, -1), isIndex ? [value] : { [key]: value });
  }
  const outer = indentAt(text, parent.offset);
  const last = parent.children?.at(-1);
  const onOwnLine = last && lineStart(text, last.offset) > parent.offset;
  const indent = onOwnLine ? indentAt(text, last.offset) : outer + step;
  const close = endOf(parent) - 1;
  const gapStart = text.slice(0, close).trimEnd().length;
  const gap = text.slice(gapStart, close);
  const trailingComma = last && commaAfter(text, last) !== undefined;
  const entry = `${isIndex ? '' : `${JSON.stringify(key)}: `}${print(indent)}${trailingComma ? ',' : ''}`;
  const closingGap = /[\r\n]/.test(gap) ? gap : eol + outer;
  const added = splice(text, gapStart, close, eol + indent + entry + closingGap);
  return last && !trailingComma ? splice(added, endOf(last), endOf(last), ',') : added;
}

function remove(text: string, node: Node): string {
  const entry = node.parent?.type === 'property' ? node.parent : node;
  const comma = commaAfter(text, entry);
  if (comma !== undefined) return cut(splice(text, comma, comma + 1, ''), entry);
  const previous = entry.parent?.children?.at(-2);
  const commaBefore = previous && commaAfter(text, previous);
  const rest = cut(text, entry);
  return commaBefore === undefined ? rest : splice(rest, commaBefore, commaBefore + 1, '');
}

/** Takes a node out, and its lines too if nothing else is on them. */
function cut(text: string, node: Node): string {
  const start = lineStart(text, node.offset);
  const lineRest = /^[ \t]*\r?\n/.exec(text.slice(endOf(node)))?.[0];
  return lineRest && text.slice(start, node.offset).trim() === ''
    ? splice(text, start, endOf(node) + lineRest.length, '')
    : splice(text, node.offset, endOf(node), '');
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
}

const endOf = (node: Node) => node.offset + node.length;
const lineStart = (text: string, offset: number) => text.lastIndexOf('\n', offset) + 1;
const indentAt = (text: string, offset: number) =>
  /^[ \t]*/.exec(text.slice(lineStart(text, offset), offset))?.[0] ?? '';
const splice = (text: string, start: number, end: number, insert: string) =>
  text.slice(0, start) + insert + text.slice(end);
