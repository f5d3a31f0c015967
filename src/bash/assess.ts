import { analyzeCommand } from './analysis';
import type { LineAssessment, ShellContext } from './assessment';

/** Says what a Bash line would do, without running anything. It never throws, and its work is bounded. */
export function assessCommand(line: string, { folder }: ShellContext): LineAssessment {
  const effects = {
    risk: 'unknown',
    summary: 'Runs a program that Callkeeper does not know',
    harmless: false,
    reads: [],
    writes: [],
    pathsComplete: false,
    network: false,
  } as const;
  const commands = analyzeCommand(line).script.commands.map(({ words }) => words.map(({ text }) => text));
  return {
    ...effects,
    commands: (commands.length > 0 ? commands : [[line]]).map((words) => ({ ...effects, words, folder })),
  };
}
