import { homedir } from 'node:os';
import { isAbsolute, resolve } from 'node:path';
import { forEachChild, parse, type Command, type SyntaxNode } from 'unbash';
import { inputOf, parseScript } from '../../bash/parse';
import { HOLE, isLiteral, programName, wordOf, type Word } from '../../bash/words';
import { unwrap } from '../../bash/wrappers';

/** How a command stands in its line. */
export interface Position {
  /** Undefined after a `cd` to a place that only the running shell knows. */
  readonly folder: string | undefined;
  /** If it fails, the line fails. That is not so before `|`, `||` or `;`. */
  readonly statusCounts: boolean;
  /** The line may skip it on purpose, or run it any number of times. */
  readonly isOptional: boolean;
  /** It reads another command's output. */
  readonly isPiped: boolean;
  /** Its output goes to a file. */
  readonly isRedirected: boolean;
}

/** One program that a command line runs, seen through wrappers such as `timeout`, `npx` and `sh -c`. */
export interface Step extends Position {
  /** The program's name, without its folder. */
  readonly program: string;
  readonly words: readonly Word[];
  readonly input?: Word;
}

const MAX_DEPTH = 8;

export function startOfLine(folder: string): Position {
  return { folder, statusCounts: true, isOptional: false, isPiped: false, isRedirected: false };
}

export const argumentsOf = ({ words }: Step): string[] => words.slice(1).map(({ text }) => text);

/** Where a path leads from a folder, if that can be known without running anything. */
export function folderAt(folder: string | undefined, path: string): string | undefined {
  if (path === '-' || /[$`*?]/.test(path)) return undefined;
  const expanded = path.replace(/^~(?=\/|$)/, () => homedir());
  return folder !== undefined || isAbsolute(expanded) ? resolve(folder ?? '', expanded) : undefined;
}

const isCondition = (node: SyntaxNode) =>
  node.type === 'TestCommand' ||
  (node.type === 'Pipeline' && node.prefixes.length > 0) ||
  (node.type === 'Command' && /^(test|\[|grep)$/.test(node.name?.text ?? ''));

/** The steps of a line, in the order written. A line that is too large to parse has none. */
export function stepsOf(line: string, start: Position, depth = 0): Step[] {
  if (depth > MAX_DEPTH || parseScript(line).unparsed) return [];
  const steps: Step[] = [];
  let { folder } = start;

  function inSubshell(node: SyntaxNode, position: Position): void {
    const outer = folder;
    visit(node, position);
    folder = outer;
  }

  function visit(node: SyntaxNode, position: Position): void {
    const hidden = { ...position, statusCounts: false };
    switch (node.type) {
      case 'Script':
      case 'CompoundList':
        return node.commands.forEach((next, at, all) => visit(next, at < all.length - 1 ? hidden : position));
      case 'Statement':
        if (node.background) return inSubshell(node.command, { ...hidden, isOptional: true });
        return visit(node.command, position);
      case 'AndOr':
        return node.commands.forEach((next, at, all) => {
          const isSkippable = node.operators[at - 1] === '||' || all.slice(0, at).some(isCondition);
          const own = node.operators.includes('||', at) ? hidden : position;
          visit(next, { ...own, isOptional: position.isOptional || isSkippable });
        });
      case 'Pipeline': {
        const isNegated = node.prefixes.some(({ type }) => type === 'Negation');
        return node.commands.forEach((next, at, all) => {
          const own = at < all.length - 1 || isNegated ? hidden : position;
          inSubshell(next, { ...own, isPiped: position.isPiped || at > 0 });
        });
      }
      case 'Subshell':
        return inSubshell(node.body, position);
      case 'BraceGroup':
        return visit(node.body, position);
      case 'Redirected':
        return visit(node.command, position);
      case 'Command':
        forEachChild(node, (child) => inSubshell(child, hidden));
        return addCommand(node, position);
      default:
        return forEachChild(node, (child) => visit(child, { ...hidden, isOptional: true }));
    }
  }

  function addCommand(node: Command, position: Position): void {
    if (!node.name) return;
    const args = node.args.map((arg) =>
      arg.type === 'Word' ? wordOf(arg) : { text: arg.text, shape: HOLE },
    );
    const [first] = args;
    if (node.name.text === 'popd') folder = undefined;
    if (/^(cd|pushd)$/.test(node.name.text)) {
      folder = first && isLiteral(first) && args.length === 1 ? folderAt(folder, first.text) : undefined;
      return;
    }
    const isRedirected =
      position.isRedirected || node.redirects.some((one) => /^&?>>?$/.test(one.operator) && !one.descriptor);
    const words = [wordOf(node.name), ...args];
    steps.push(...unwrapped(words, { ...position, folder, isRedirected }, depth, inputOf(node)));
  }

  visit(parse(line), start);
  return steps;
}

/** What runs on another machine is left out: it says nothing of this one's files. */
function unwrapped(words: readonly Word[], position: Position, depth = 0, input?: Word): Step[] {
  const wrapped = depth < MAX_DEPTH ? unwrap({ words, within: [], input }) : undefined;
  if (!wrapped) return [{ ...position, program: programName(words[0]?.text ?? ''), words, input }];
  if (wrapped.remote) return [];
  const isRepeated = wrapped.setting === 'loop' || wrapped.setting === 'deferred';
  const inner = isRepeated ? { ...position, statusCounts: false, isOptional: true } : position;
  if (wrapped.script) return stepsOf(wrapped.script.shape, inner, depth + 1);
  return (wrapped.commands ?? []).flatMap((command) => unwrapped(command, inner, depth + 1, input));
}
