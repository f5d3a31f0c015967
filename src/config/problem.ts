export interface TextPosition {
  /** Both count from 1. */
  line: number;
  column: number;
}

export interface ConfigProblem extends TextPosition {
  file: string;
  severity: 'error' | 'warning';
  message: string;
}

export const FILE_START: TextPosition = { line: 1, column: 1 };

export function describeProblem({ file, line, column, severity, message }: ConfigProblem): string {
  return `${file}:${line}:${column}: ${severity === 'warning' ? 'warning: ' : ''}${message}`;
}

/** A file that cannot be used as it is. */
export class BrokenFile extends Error {
  readonly problem: ConfigProblem;

  constructor(file: string, { line, column }: TextPosition, message: string) {
    const problem: ConfigProblem = { file, line, column, severity: 'error', message };
    super(describeProblem(problem));
    this.problem = problem;
  }
}

/** The cause of a syntax error, if it is at a character that came along when the text was pasted. */
export function strayCharacter(character: string, format: 'JSON' | 'TOML'): string | undefined {
  if (character === '`') return `This is Markdown. Remove the lines of \`\`\` around the ${format}.`;
  if (!/[\p{C}\p{Z}]/u.test(character) || character === ' ') return undefined;
  const code = character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
  return `${format} does not allow the invisible character U+${code} here. Remove it.`;
}
