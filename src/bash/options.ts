import { HOLE, isLiteral, literalWord, type Word } from './words';

/** A program's options as getopt spells them: a colon follows each one that takes a value. */
export interface OptionSyntax {
  readonly short: string;
  /** Separated by spaces, without their dashes. */
  readonly long?: string;
  /** Options may follow operands, as GNU programs allow. */
  readonly anywhere?: boolean;
}

export interface Options {
  readonly given: { readonly name: string; readonly value?: Word }[];
  readonly operands: Word[];
  /** An unknown option or an expansion may have moved the place where the operands begin. */
  readonly doubtful: boolean;
}

function sliceWord({ text, shape }: Word, from: number): Word {
  return { text: text.slice(from), shape: shape.slice(0, from).includes(HOLE) ? HOLE : shape.slice(from) };
}

export function readOptions(args: readonly Word[], { short, long = '', anywhere }: OptionSyntax): Options {
  const longNames = long.split(' ');
  const given: Options['given'] = [];
  const operands: Word[] = [];
  let doubtful = false;
  let at = 0;
  const takeValue = (): Word => {
    const value = args[at++] ?? literalWord('');
    doubtful ||= !isLiteral(value);
    return value;
  };

  for (let word = args[at]; word; word = args[at]) {
    const { text } = word;
    const isOption = text.length > 1 && text.startsWith('-');
    if (!isOption && !anywhere) break;
    at++;
    if (text === '--') break;
    if (!isOption) {
      operands.push(word);
      continue;
    }
    doubtful ||= !isLiteral(word);
    if (text.startsWith('--')) {
      const [name = ''] = text.slice(2).split('=', 1);
      if (text.includes('=')) given.push({ name, value: sliceWord(word, name.length + 3) });
      else if (longNames.includes(`${name}:`)) given.push({ name, value: takeValue() });
      else {
        doubtful ||= !longNames.includes(name);
        given.push({ name });
      }
      continue;
    }
    for (let letter = 1; letter < text.length; letter++) {
      const name = text.charAt(letter);
      if (short.includes(`${name}:`)) {
        given.push({ name, value: letter + 1 < text.length ? sliceWord(word, letter + 1) : takeValue() });
        break;
      }
      doubtful ||= !short.includes(name);
      given.push({ name });
    }
  }
  return { given, operands: operands.concat(args.slice(at)), doubtful };
}

export function hasOption({ given }: Options, ...names: string[]): boolean {
  return given.some(({ name }) => names.includes(name));
}

export function optionValues({ given }: Options, ...names: string[]): Word[] {
  return given.flatMap(({ name, value }) => (value && names.includes(name) ? [value] : []));
}
