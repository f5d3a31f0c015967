import { isDeepStrictEqual } from 'node:util';
import { parse, stringify, TomlError } from 'smol-toml';
import { isTable, valueAt, type KeyPath, type ParsedFile, type Table } from '../../config/jsonc';
import { editJsonc } from '../../config/jsonc-edit';
import { BrokenFile, strayCharacter } from '../../config/problem';
import { lineEndOf } from '../../config/text-file';
import { orNothing } from '../../errors/caught';

/** A table's header or a `key = value`, with the lines that it takes. */
interface Statement {
  first: number;
  count: number;
  table: string[];
  /** From the root. A header's is its table's. */
  path: string[];
  /** The key as written, up to its value. A header has none. */
  key?: string;
}

const KEY = /^\s*(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^"'=])+=\s*/;

/** Throws `BrokenFile`. */
export function parseToml(file: string, text: string): ParsedFile {
  try {
    const locate = (path: KeyPath) => {
      const all = statementsOf(linesOf(text));
      const found =
        all.findLast((s) => startsWith(path, s.path)) ?? all.find((s) => startsWith(s.path, path));
      return { line: (found?.first ?? 0) + 1, column: 1 };
    };
    return { value: valueOf(text), locate };
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw new BrokenFile(file, error, causeOf(error, text));
  }
}

function causeOf({ line, column, message }: TomlError, text: string): string {
  const character = linesOf(text)[line - 1]?.charAt(column - 1) ?? '';
  return strayCharacter(character, 'TOML') ?? `${message.split('\n')[0]}.`;
}

/** Sets a value, or removes it if undefined, and leaves every other line as it is. */
export function editToml(text: string, path: KeyPath, value: unknown): string {
  const wanted = JSON.parse(editJsonc(JSON.stringify(valueOf(text)), path, value)) as Table;
  const lines = linesOf(text);
  const statements = statementsOf(lines);
  const parent = path.slice(0, -1);
  const holder = statements.find((s) => s.key && startsWith(path, s.path));

  if (holder && (value !== undefined || holder.path.length < path.length)) {
    const comment = trailingComment(lines.slice(holder.first, holder.first + holder.count).join('\n'));
    const statement = `${holder.key}${inline(valueAt(wanted, holder.path))}${comment}`;
    lines.splice(holder.first, holder.count, statement);
  } else if (value === undefined || isTable(value)) {
    for (const { first, count, key } of statements.filter((s) => startsWith(s.path, path)).reverse()) {
      const blankAbove = key === undefined && lines[first - 1] === '' ? 1 : 0;
      lines.splice(first - blankAbove, count + blankAbove);
    }
    if (value !== undefined) {
      if (lines.at(-1) !== '') lines.push('');
      if (lines.length === 1) lines.pop();
      const nested = path.reduceRight((inner: Table, key) => ({ [key]: inner }), value);
      lines.push(...stringify(nested).trim().split('\n'), '');
    }
  } else {
    const sibling = statements.findLast((s) => startsWith(s.path, parent) && startsWith(parent, s.table));
    const key = path.slice(sibling?.table.length).map(keyText).join('.');
    lines.splice(sibling ? sibling.first + sibling.count : 0, 0, `${key} = ${inline(value)}`);
  }

  const edited = (text.startsWith('\uFEFF') ? '\uFEFF' : '') + lines.join(lineEndOf(text));
  if (parses(edited) && isDeepStrictEqual(pruned(valueOf(edited)), pruned(wanted))) return edited;
  throw new Error(`${path.join('.')} is written in a form that cannot be edited safely. Make it a [table].`);
}

function statementsOf(lines: string[]): Statement[] {
  const statements: Statement[] = [];
  let table: string[] = [];
  for (let first = 0, count; first < lines.length; first += count) {
    const line = lines[first] ?? '';
    count = 1;
    if (/^\s*(#|$)/.test(line)) continue;
    if (/^\s*\[/.test(line)) {
      table = onlyPath(valueOf(line));
      statements.push({ first, count, table, path: table });
      continue;
    }
    while (first + count < lines.length && !parses(lines.slice(first, first + count).join('\n'))) count++;
    const key = KEY.exec(line)?.[0] ?? '';
    statements.push({ first, count, table, key, path: [...table, ...onlyPath(valueOf(`${key}0`))] });
  }
  return statements;
}

function trailingComment(statement: string): string {
  const start = [...statement.matchAll(/(?<![ \t])[ \t]*#/g)].find(({ index }) =>
    parses(statement.slice(0, index)),
  );
  return start ? statement.slice(start.index) : '';
}

function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(', ')}]`;
  if (!isTable(value)) return JSON.stringify(value);
  const pairs = Object.entries(value).map(([key, item]) => `${keyText(key)} = ${inline(item)}`);
  return `{ ${pairs.join(', ')} }`;
}

/** A table that only its children's headers made goes with the last of them. */
function pruned(table: Table): Table {
  const entries = Object.entries(table).map(([key, value]) => [key, isTable(value) ? pruned(value) : value]);
  return Object.fromEntries(entries.filter(([, value]) => !isDeepStrictEqual(value, {}))) as Table;
}

function onlyPath(value: unknown): string[] {
  const [entry] = isTable(value) ? Object.entries(value) : [];
  return entry ? [entry[0], ...onlyPath(entry[1])] : [];
}

const withoutBom = (text: string) => text.replace(/^\uFEFF/, '');
const valueOf = (text: string) => JSON.parse(JSON.stringify(parse(withoutBom(text)))) as Table;
const parses = (text: string) => orNothing(() => valueOf(text)) !== undefined;
const linesOf = (text: string) => withoutBom(text).split(/\r?\n/);
const keyText = (key: string | number) => (/^[\w-]+$/.test(String(key)) ? key : JSON.stringify(key));
const startsWith = (path: KeyPath, start: KeyPath) => start.every((key, index) => path[index] === key);
