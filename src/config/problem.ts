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
