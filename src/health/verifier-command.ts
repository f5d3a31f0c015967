import { forEachChild, parse, type SyntaxNode } from 'unbash';
import { bashArguments } from '../processes/bash';
import { singleQuoted } from '../text/single-quoted';
import { fill, Unrunnable, type TemplateValues } from './template';
import { analyzeCommand } from '../bash/analysis';
import { HOLE, programName } from '../bash/words';

/** Stands where a placeholder stood while the command is parsed, and then names its variable. */
const STAND_IN = /CALLKEEPER_VALUE_\d+_/g;
/** Text that no shell takes for syntax, and that closes no language's string. */
const PLAIN = /^[\p{L}\p{M}\p{N}_./:@+=,-]*$/u;
/** These read their arguments in a language that the parser does not follow. */
const INTERPRETERS = ['cmd', 'powershell', 'pwsh', 'let'];

/** Values reach a shell as variables and a program as arguments, never as part of a script. */
export function fillCommand(template: string | readonly string[], facts: TemplateValues, bash: () => string) {
  const values: Record<string, string> = {};
  const withStandIns = (text: string) =>
    fill(text, facts, (value) => {
      const standIn = `CALLKEEPER_VALUE_${Object.keys(values).length}_`;
      values[standIn] = value;
      return standIn;
    });
  const line =
    typeof template === 'string'
      ? withStandIns(template)
      : template.map((word) => singleQuoted(withStandIns(word))).join(' ');
  const script = withVariables(line);
  refuseMisuse(line, values, analyzeCommand(script).opaque);

  if (typeof template === 'string') return { command: bash(), ...bashArguments(script), env: values };
  const [command = '', ...args] = template.map((word) => fill(word, facts));
  return { command, args, env: {} };
}

function withVariables(line: string): string {
  const tree = parse(line);
  return line.replace(STAND_IN, (name, at: number) => {
    const quote = quoteAt(tree, at);
    if (quote !== "'" && line[at - 1] === '\\') throw new Unrunnable('a value may not follow a backslash');
    return `${quote}"$${name}"${quote}`;
  });
}

/** The quote that is open at a position. A substitution starts afresh. */
function quoteAt(node: SyntaxNode, at: number, outer = ''): string {
  const opened: Partial<Record<SyntaxNode['type'], string>> = {
    SingleQuoted: "'",
    DoubleQuoted: '"',
    CommandExpansion: '',
  };
  let quote = opened[node.type] ?? outer;
  forEachChild(node, (child) => {
    if (child.pos <= at && at < child.end) quote = quoteAt(child, at, quote);
  });
  return quote;
}

/** `opaque`: with the values unknown, the parser cannot tell what would run, as after `eval` or `ssh`. */
function refuseMisuse(line: string, values: Record<string, string>, opaque: boolean): void {
  const { commands, files } = analyzeCommand(line);
  const programs = commands.map(({ words }) => words[0]?.text ?? '');
  const shapes = [...commands.flatMap(({ words }) => words), ...files].map(({ shape }) => shape);
  const isReread = opaque || programs.some((program) => INTERPRETERS.includes(programName(program)));

  for (const [standIn, value] of Object.entries(values)) {
    if (programs.some((program) => program.includes(standIn)))
      throw new Unrunnable('a value may not choose the program');
    const homes = shapes.filter((shape) => shape.includes(standIn));
    if (homes.length === 0) throw new Unrunnable("a value may stand only in a command's arguments");
    if (isReread && !PLAIN.test(value))
      throw new Unrunnable('a value would be read as code by a nested shell');

    for (const shape of homes) {
      const filled = shape.replace(STAND_IN, (name) => values[name] ?? name);
      if (!shape.startsWith('-') && /^-(?![\d.]*$)/.test(filled))
        throw new Unrunnable('a value would be read as an option');
      // An argument that is more than a name or a path may be SQL, or a script for any program.
      if (!PLAIN.test(shape.replaceAll(HOLE, '')) && !PLAIN.test(value.replaceAll(' ', '')))
        throw new Unrunnable('a value with punctuation must be an argument of its own');
    }
  }
}
