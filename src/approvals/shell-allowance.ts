import { isDeepStrictEqual } from 'node:util';
import { isInside } from '../fs/paths';
import { assessCommand } from '../bash/assess';
import { compareRisks, type CommandAssessment } from '../bash/assessment';
import type { Command } from '../bash/parse';
import { byGrant, byRule, together, type Allowance, type Permits } from './allowance';
import type { ShellFacts } from './call-facts';
import { quoteWords } from '../bash/words';
import type { Coverage, Grant } from './grants';
import { followLinks } from './named-files';

const ONLY_READS: Allowance = { by: 'builtin', rule: 'commands that only read inside the workspace' };
/** More than this cannot be taken in from one choice of a menu. */
const MOST_KINDS = 4;

/** A line is allowed as a whole, or else each of its commands must be. */
export function shellAllowance(shell: ShellFacts, permits: Permits): Allowance | undefined {
  const { command, analysis, assessment } = shell;
  const { extra, commands } = analysis.script;
  return (
    byRule(permits.rules.find((rule) => !rule.path && (!rule.command || rule.command.is(command)))) ??
    (extra ? undefined : together(commands.map((each) => ruleFor(each, permits)))) ??
    together(assessment.commands.map((each) => commandAllowance(each, shell, permits))) ??
    byGrant(permits.grants().find((grant) => coversLine(grant, shell)))
  );
}

/** The same text can come to do more, as when a file that it names is replaced by a link. */
export function coversLine({ line }: Grant, shell: ShellFacts): boolean {
  if (line?.command !== shell.command || line.folder !== shell.context.folder) return false;
  const { risk = 'drastic', outside } = line;
  const reachesFurther = outside && pathsOutside(shell).some((path) => !outside.includes(path));
  return !reachesFurther && compareRisks(shell.assessment.risk, risk) <= 0;
}

export function exactLine(shell: ShellFacts): Pick<Coverage, 'line'> {
  const { command, context, assessment } = shell;
  return { line: { command, folder: context.folder, risk: assessment.risk, outside: pathsOutside(shell) } };
}

function pathsOutside({ assessment: { reads, writes } }: ShellFacts): string[] {
  return [...reads, ...writes].flatMap(({ realPath, inWorkspace }) => (inWorkspace ? [] : realPath));
}

/** A grant for each kind of command that nothing allows yet. Empty if only the exact line can be granted. */
export function similarCommands(shell: ShellFacts, permits: Permits): Pick<Coverage, 'similar'>[] {
  const kinds = new Map<string, Coverage['similar']>();
  for (const command of shell.assessment.commands) {
    if (commandAllowance(command, shell, permits)) continue;
    const { grant, risk } = command;
    if (!grant || !runsInWorkspace(command, shell)) return [];
    const known = kinds.get(grant.key);
    if (!known || compareRisks(risk, known.risk) > 0) kinds.set(grant.key, { ...grant, risk });
  }
  return kinds.size > MOST_KINDS ? [] : [...kinds.values()].map((similar) => ({ similar }));
}

function ruleFor(command: Command, { rules }: Permits): Allowance | undefined {
  return byRule(rules.find((rule) => !rule.path && rule.command?.covers(command)));
}

function commandAllowance(command: CommandAssessment, shell: ShellFacts, permits: Permits) {
  if (command.harmless && permits.readOnlyCommands) return ONLY_READS;
  if (!runsInWorkspace(command, shell)) return undefined;
  return (
    together(parsedAs(command, shell).map((each) => ruleFor(each, permits))) ??
    byGrant(permits.grants().find((grant) => coversCommand(grant, command, shell)))
  );
}

function runsInWorkspace({ folder }: CommandAssessment, { context }: ShellFacts): boolean {
  if (folder === undefined) return false;
  return context.workspaceFolders.some((root) => isInside(root, followLinks(folder)));
}

/** The parsed commands with these words. None if the line redirects or sets variables, which words omit. */
function parsedAs({ words }: CommandAssessment, { analysis: { script } }: ShellFacts): Command[] {
  if (script.extra) return [];
  const texts = (command: Command) => command.words.map(({ text }) => text);
  return script.commands.filter((command) => isDeepStrictEqual(texts(command), words));
}

function coversCommand({ similar, prefix }: Grant, command: CommandAssessment, shell: ShellFacts): boolean {
  if (similar) return isNoWorseThan(command, similar);
  if (!prefix) return false;

  // Release 0.1.0 stored a command's first words. They cover what a grant for just those words would today.
  const [root = ''] = shell.context.workspaceFolders;
  if (prefix.open) {
    if (!isDeepStrictEqual(command.words.slice(0, prefix.words.length), prefix.words)) return false;
    const [shown] = assessCommand(quoteWords(prefix.words), { ...shell.context, folder: root }).commands;
    return shown?.grant !== undefined && isNoWorseThan(command, { key: shown.grant.key, risk: shown.risk });
  }
  const parsed = parsedAs(command, shell);
  const isSame = ({ words }: Command) =>
    isDeepStrictEqual(
      words.map(({ shape }) => shape),
      prefix.words,
    );
  return command.folder === root && parsed.length > 0 && parsed.every(isSame);
}

function isNoWorseThan(
  { grant, risk }: CommandAssessment,
  shown: Pick<NonNullable<Grant['similar']>, 'key' | 'risk'>,
): boolean {
  return grant?.key === shown.key && compareRisks(risk, shown.risk) <= 0;
}
