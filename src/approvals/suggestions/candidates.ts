import { relative, sep } from 'node:path';
import { assessCommand } from '../../bash/assess';
import { compareRisks, type CommandAssessment, type ShellContext } from '../../bash/assessment';
import type { Rule } from '../../config/schema/approvals';
import { isCredentialFile } from '../../tools/files/credential-files';
import { quoteWords } from '../../bash/words';
import type { CallGroup } from './past-calls';

const LONGEST_COMMAND = 200;
/** A `*` would be a wildcard in a rule, and the rest stand for text that can differ from run to run. */
const NOT_FIXED = /[*?[$`~{\\\p{C}]/u;
const PLAIN_FOLDER = /^\w[\w.-]*$/;

export interface Candidate {
  /** What the user calls it by: the command, the tool, or the tool and a path. */
  readonly name: string;
  readonly rule: Rule;
  /** What it allows, in a sentence with no full stop. */
  readonly summary: string;
}

/** The narrow rules that might cover a group of calls. None can cover a drastic line. */
export function candidatesFor(group: CallGroup, context: ShellContext): Candidate[] {
  const { name: tool, helper, command, readOnly, files } = group;
  if (command !== undefined) return commandRules(command, context);
  if (helper !== null) {
    // Nothing says how drastic a helper's other tools are, and a rule cannot look at their arguments.
    const summary = 'Every call of this tool, which claims to be read-only';
    return readOnly ? [{ name: tool, rule: { tool, decision: 'allow' }, summary }] : [];
  }
  const tops = files.map((file) => {
    const [top = '', ...below] = relative(context.folder, file).split(sep);
    return below.length > 0 && PLAIN_FOLDER.test(top) ? top : undefined;
  });
  const [top] = tops;
  if (top === undefined || tops.some((other) => other !== top)) return [];
  const path = `${top}/**`;
  return [
    { name: `${tool} ${path}`, rule: { tool, path, decision: 'allow' }, summary: `Edits files in ${top}` },
  ];
}

/** No rule has a wildcard: `git push *` would cover `--force`, and `pytest *` a `--basetemp` that empties a folder. */
function commandRules(line: string, context: ShellContext): Candidate[] {
  const candidate = (text: string): Candidate[] => {
    const command = text.trim();
    if (command.length > LONGEST_COMMAND || NOT_FIXED.test(command)) return [];
    const { commands, summary } = assessCommand(command, context);
    if (!commands.every(isRoutine)) return [];
    return [{ name: command, rule: { tool: 'shell', command, decision: 'allow' }, summary }];
  };
  const parts = assessCommand(line, context).commands.map(({ words }) => quoteWords(words));
  return [...new Set([...parts, line.trim()])].flatMap(candidate);
}

/** A rule holds in any folder, so a command that names files to write could come to write outside the workspace. */
function isRoutine({ risk, userDecision, pathsComplete, reads, writes }: CommandAssessment): boolean {
  return (
    compareRisks(risk, 'changes') <= 0 &&
    userDecision === undefined &&
    pathsComplete &&
    writes.length === 0 &&
    reads.every(
      ({ inWorkspace, path, realPath }) =>
        inWorkspace && !isCredentialFile(path) && !isCredentialFile(realPath),
    )
  );
}
