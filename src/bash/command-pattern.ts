import { parseScript, type Command } from './parse';
import type { CommandAnalysis } from './analysis';
import { HOLE, isLiteral, programName, type Word } from './words';
import { wildcard } from '../patterns/wildcard';

/** `maybe`: the call is too unclear to say, or looks like another spelling of the same thing. */
export type Match = 'yes' | 'maybe' | 'no';

/** Joins words for matching. No word can contain it, so the quoted "npm test" is not taken for two words. */
const WORD_BREAK = '\0';

/** A last word of `*` also stands for no word: `git push *` matches `git push`. */
function wordsMatcher(words: readonly string[], separator: string): (words: string[]) => boolean {
  const forms = words.at(-1) === '*' ? [words, words.slice(0, -1)] : [words];
  const matchers = forms.map((form) => wildcard(form.join(separator)));
  return (given) => matchers.some((matches) => matches(given.join(separator)));
}

/** A rule's `command`. An allow rule matches strictly, and a deny or ask rule also matches other spellings. */
export class CommandPattern {
  /** Empty if the pattern is more than one plain command. */
  private readonly words: string[];
  private readonly exactly: (words: string[]) => boolean;
  private readonly loosely: (words: string[]) => boolean;
  private readonly program: string;
  private readonly isProgram: (name: string) => boolean;

  constructor(private readonly source: string) {
    const { commands, files } = parseScript(source);
    const words = commands.length === 1 && files.length === 0 ? commands[0]?.words : undefined;
    this.words = /^\s*\w+=/.test(source) ? [] : (words?.map(({ text }) => text) ?? []);
    const [program = '', ...args] = this.words;
    this.program = programName(program);
    this.isProgram = wildcard(this.program);
    this.exactly = wordsMatcher(this.words, WORD_BREAK);
    this.loosely = wordsMatcher([program.includes('*/') ? program : this.program, ...args], ' ');
  }

  /** Whether the pattern spells out this whole line, with no wildcard. */
  is(line: string): boolean {
    return !this.source.includes('*') && this.source.trim() === line.trim();
  }

  /** The words after the program, as the rule has them. */
  get operands(): readonly string[] {
    return this.words.slice(1);
  }

  /** Whether the command is of this pattern whatever its expansions turn out to be. */
  covers({ words }: Command): boolean {
    return this.words.length > 0 && this.exactly(words.map(({ shape }) => shape));
  }

  /** Whether the line has the text of a pattern that is more than one plain command. */
  isIn(line: string): boolean {
    return this.words.length === 0 && wildcard(`*${spaced(this.source)}*`)(spaced(line));
  }

  /** Whether anything that the line runs is of this pattern. */
  catches(line: string, { commands, opaque }: CommandAnalysis): Match {
    if (this.isIn(line)) return 'yes';
    if (this.words.length > 0 && commands.some((command) => this.matchesAsWritten(command))) return 'yes';
    return opaque || commands.some((command) => this.resembles(command)) ? 'maybe' : 'no';
  }

  private matchesAsWritten({ words }: Command): boolean {
    const [program = '', ...args] = words.map(({ text }) => text);
    return this.loosely([programName(program), ...args]) || this.loosely([program, ...args]);
  }

  /** The same program, options and leading operands, in any order or behind expansions. */
  private resembles({ words: [program, ...args] }: Command): boolean {
    const [wanted, ...rest] = this.words;
    if (wanted === undefined || !program) return false;
    const name = programName(program.text);
    const [head = '', ...afterStar] = this.program.split('*');
    if (afterStar.length > 0 && name.startsWith(head) && !args.every(isLiteral)) return true;
    if (!this.isProgram(name)) return false;
    const options = rest.filter((word) => word.startsWith('-'));
    const operands = rest.filter((word) => !word.startsWith('-'));
    return options.every((option) => mayHaveOption(args, option)) && mayHaveOperands(args, operands);
  }
}

/** One space around every word and operator, however the text was spaced. */
function spaced(text: string): string {
  return ` ${text} `.replace(/[|&;<>()]/g, ' $& ').replace(/\s+/g, ' ');
}

function mayBe({ shape }: Word, pattern: string): boolean {
  const hole = shape.indexOf(HOLE);
  if (hole < 0) return wildcard(pattern)(shape);
  const [known, wanted = ''] = [shape.slice(0, hole), pattern.split('*')[0]];
  return wanted.startsWith(known) || (pattern.includes('*') && known.startsWith(wanted));
}

function mayHaveOption(args: Word[], option: string): boolean {
  if (args.some((arg) => mayBe(arg, option) || mayBe(arg, `${option}=*`))) return true;
  const letters = /^-(\w+)\*?$/.exec(option)?.[1];
  const clusters = args.filter(({ shape }) => /^-[^-]/.test(shape)).map(({ shape }) => shape);
  const given = clusters.join('');
  return (
    letters !== undefined && [...letters].every((letter) => given.includes(letter) || given.includes(HOLE))
  );
}

function mayHaveOperands(args: Word[], operands: string[]): boolean {
  const wanted = operands.filter((operand) => operand !== '*');
  const anywhere = operands.slice(0, -1).includes('*') || wanted.some((operand) => operand.startsWith('*'));
  let found = 0;
  let afterOption = false;
  for (const arg of args) {
    const next = wanted[found];
    if (next === undefined) return true;
    const isOption = arg.shape.startsWith('-');
    if (!isOption && mayBe(arg, next)) {
      if (!isLiteral(arg)) return true;
      found++;
    } else if (!isOption && !afterOption && !anywhere && found === 0) return false;
    afterOption = isOption;
  }
  return found === wanted.length;
}
