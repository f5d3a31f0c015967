import { forEachChild, parse, type Command as CommandNode, type Redirect, type SyntaxNode } from 'unbash';
import { HOLE, isLiteral, literalWord, programName, wordOf, wordOfParts, type Word } from './words';

/** What Linux lets one argument hold. A longer script is not analysed. */
export const MAX_SCRIPT_LENGTH = 128 * 1024;
/** The parser reads nested text again at each level, so the number of expansions times the length is bounded. */
export const MAX_NESTING_WORK = 64 * MAX_SCRIPT_LENGTH;
const MAX_TREE_DEPTH = 80;

/** The constructs that a command is inside. `deferred` is the body of a function or a trap. */
export type Setting =
  'loop' | 'condition' | 'pipeline' | 'piped_out' | 'background' | 'substitution' | 'deferred' | 'timed';

export interface Command {
  /** The program and its arguments. Never empty. */
  readonly words: readonly Word[];
  readonly within: readonly Setting[];
  /** A here-document or here-string. */
  readonly input?: Word;
}

export interface Script {
  /** Every simple command, those in substitutions included, in the order written. */
  readonly commands: Command[];
  /** The files that it redirects to or from. */
  readonly files: Word[];
  /** What it does besides running its commands, as a phrase: "redirects to a file". */
  extra?: string;
  /** It may run commands that are not listed. `extra` then says why. */
  opaque: boolean;
  /** It is too long or too deeply nested to be parsed. */
  unparsed?: boolean;
}

const SETS_VARIABLES = /^(export|declare|typeset|local|readonly|let|read|readarray|mapfile|getopts|unset)$/;
const TAKES_VARIABLE_NAME = /^(printf|test|\[|wait)$/;
const HOLDS_CODE = /^(BASH_ENV|BASH_ALIASES|BASH_CMDS|PROMPT_COMMAND|PS4)$/;
const HARMLESS_FILE = /^\/dev\/(null|stdout|stderr)$/;
const PLAIN_OPERATIONS = new Set([undefined, 'Default', 'Remove', 'Replace', 'CaseModification']);

/** Reads Bash source without running it. Never throws: what it cannot read is `opaque`. */
export function parseScript(source: string, within: readonly Setting[] = []): Script {
  const reader = new ScriptReader();
  if (isTooLarge(source)) return { ...reader.giveUp('is too long to analyse'), unparsed: true };
  if (source.includes('\0')) reader.giveUp('cannot be parsed');
  try {
    reader.visit(parse(source), within, 0);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return { ...reader.giveUp('is nested too deeply to analyse'), unparsed: true };
  }
  return reader.finish();
}

function isTooLarge(source: string): boolean {
  if (source.length > MAX_SCRIPT_LENGTH) return true;
  return (source.match(/[$<>@?*+!][({[]|<</g)?.length ?? 0) * source.length > MAX_NESTING_WORK;
}

class ScriptReader {
  private readonly script: Script = { commands: [], files: [], opaque: false };
  // Bash runs the substitution in a quoted 'a[$(x)]' once that text is used as a number or a name.
  private evaluatesText = false;
  private quotesSubscript = false;

  giveUp(why: string): Script {
    return Object.assign(this.script, { extra: why, opaque: true });
  }

  finish(): Script {
    return this.evaluatesText && this.quotesSubscript ? this.giveUp('may run text as code') : this.script;
  }

  visit(node: SyntaxNode, within: readonly Setting[], depth: number): void {
    if (depth > MAX_TREE_DEPTH) throw new RangeError('Nested too deeply');
    this.inspect(node, within);
    forEachChild(node, (child) => {
      const added = settingsOf(child, node).filter((setting) => !within.includes(setting));
      this.visit(child, added.length > 0 ? [...within, ...added] : within, depth + 1);
    });
  }

  private note(extra: string): void {
    this.script.extra ??= extra;
  }

  private evaluates(extra: string): void {
    this.evaluatesText = true;
    this.note(extra);
  }

  private inspect(node: SyntaxNode, within: readonly Setting[]): void {
    switch (node.type) {
      case 'Script':
        if (node.errors?.length) this.giveUp('cannot be parsed');
        return;
      case 'CommandExpansion':
      case 'ProcessSubstitution':
      case 'ArithmeticCommandExpansion':
        if (!node.script) this.giveUp('cannot be parsed');
        return;
      case 'Command':
        return this.command(node, within);
      case 'Redirect':
        return this.redirect(node);
      case 'Word':
        this.quotesSubscript ||= hasSubscriptCode(wordOf(node).shape);
        return;
      case 'Assignment':
        if (HOLDS_CODE.test(node.name)) this.giveUp('may run text as code');
        return this.evaluates('sets a variable');
      case 'FileDescriptorVariable':
      case 'Select':
      case 'Coproc':
        return this.note('sets a variable');
      case 'For':
        // `for PATH in …` changes which programs run. Variables with such powers have names in capitals.
        if (!/^[a-z][a-z0-9]*$/.test(node.name.text)) this.note('sets a variable');
        return;
      case 'Function':
        return this.note('defines a function');
      case 'ArithmeticExpansion':
        if (!/^\$\(\([\d\s+*/%()-]*\)\)$/.test(node.text)) this.evaluates('evaluates arithmetic');
        return;
      case 'ArithmeticCommand':
      case 'ArithmeticFor':
        return this.evaluates('evaluates arithmetic');
      case 'TestUnary':
      case 'TestBinary':
        if (/^-(v|R|eq|ne|lt|le|gt|ge)$/.test(node.operator)) this.evaluates('evaluates arithmetic');
        return;
      case 'ParameterExpansion': {
        const { operation, index, prefix } = node;
        if (
          operation?.type === 'Unknown' ||
          (operation?.type === 'Transform' && operation.operand.text === 'P')
        ) {
          this.giveUp('may run text as code');
        } else if (index || prefix === '!' || !PLAIN_OPERATIONS.has(operation?.type)) {
          this.evaluates('uses an expansion that is not understood');
        } else if (operation?.operator.endsWith('=')) this.note('sets a variable');
        return;
      }
      default:
    }
  }

  private command(node: CommandNode, within: readonly Setting[]): void {
    if (!node.name) return;
    const program = wordOf(node.name);
    const args = node.args.map((arg) =>
      arg.type === 'Word' ? wordOf(arg) : { text: arg.text, shape: HOLE },
    );
    this.script.commands.push({ words: [program, ...args], within, input: inputOf(node) });
    if (!isLiteral(program)) this.giveUp('names its program through an expansion');

    const builtin = /^(command|builtin)$/.test(program.text)
      ? args.find(({ text }) => text[0] !== '-')
      : program;
    const name = programName(builtin?.text ?? '');
    if (SETS_VARIABLES.test(name)) this.evaluates('sets a variable');
    if (TAKES_VARIABLE_NAME.test(name)) {
      this.evaluatesText = true;
      if (args.some(({ text }) => text.startsWith('-v'))) this.note('sets a variable');
    }
  }

  private redirect({ operator, target }: Redirect): void {
    const file = target ? wordOf(target) : literalWord('');
    const duplicates = operator.endsWith('&') && /^(\d+-?|-)$/.test(file.shape);
    if (duplicates || HARMLESS_FILE.test(file.shape)) return;
    this.script.files.push(file);
    this.note(operator === '<' ? 'redirects from a file' : 'redirects to a file');
  }
}

function hasSubscriptCode(text: string): boolean {
  const bracket = text.indexOf('[');
  return bracket >= 0 && /\$[({]|`/.test(text.slice(bracket));
}

export function inputOf({ redirects }: Pick<CommandNode, 'redirects'>): Word | undefined {
  const last = redirects.findLast(({ operator, descriptor }) =>
    descriptor ? descriptor.type === 'FileDescriptor' && descriptor.value === 0 : operator.startsWith('<'),
  );
  if (last?.type === 'HereString') return last.target && wordOf(last.target);
  if (last?.type !== 'HereDoc') return undefined;
  return last.body.parts ? wordOfParts(last.body.parts) : literalWord(last.body.text);
}

function settingsOf(child: SyntaxNode, parent: SyntaxNode): Setting[] {
  switch (parent.type) {
    case 'While':
    case 'For':
    case 'ArithmeticFor':
    case 'Select':
      return ['loop'];
    case 'If':
    case 'Elif':
      return child === parent.clause ? ['condition'] : [];
    case 'Pipeline':
      if (parent.commands.length < 2) return [];
      return child === parent.commands.at(-1) ? ['pipeline'] : ['pipeline', 'piped_out'];
    case 'Statement':
      return parent.background ? ['background'] : [];
    case 'Coproc':
      return ['background'];
    case 'Function':
      return ['deferred'];
    case 'ProcessSubstitution':
      return ['substitution', 'pipeline', 'piped_out'];
    case 'CommandExpansion':
    case 'ArithmeticCommandExpansion':
      return ['substitution'];
    default:
      return [];
  }
}
