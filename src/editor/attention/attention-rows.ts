import { HOOK_FAULTS, type HookStatus } from '../../agents/setup/hook-status';
import { describeProblem, type ConfigProblem, type PendingConfig } from '../../config/live-config';
import type { HelperStatus } from '../../helpers/lifecycle/status';
import type { CallSummary } from '../../records/history';
import { counted } from '../../text/counted';
import { headingOf, isWaiting, type Asked } from '../approvals/asked';
import { WAITING } from '../pages/status-style';
import { shortTime, timeOfDay } from '../pages/times';
import { dotted, lined, relativePath } from '../pages/wording';
import { describeRate } from '../sidebar/helper-rows';
import { iconOnly, type Row } from '../sidebar/row';

export const READING_ROW: Row = {
  key: 'reading',
  label: 'Reading the history…',
  style: iconOnly('loading~spin'),
};

export const MOST_CALLS = 200;

const OLDER_ROW: Row = {
  key: 'older',
  label: 'Older calls need attention too',
  description: 'they move up as these leave',
  style: iconOnly('ellipsis'),
};

/** The calls that the view has room for, and a row that says so if there are more. */
export function fitting(found: CallSummary[]): { calls: CallSummary[]; caveat?: Row } {
  return { calls: found.slice(0, MOST_CALLS), caveat: found.length > MOST_CALLS ? OLDER_ROW : undefined };
}

/** `isAtPrompt` if its agent now waits at a prompt of its own, where it hears nothing from Callkeeper. */
export function askedRow(asked: Asked, folders: readonly string[], now: number, isAtPrompt: boolean): Row {
  const { id, card } = asked;
  // Allow is one click away here, so the target is shown whole, with the arguments' names.
  const target = relativePath(folders, card.target).slice(0, 400);
  const tooltipWith = (state: string) =>
    lined(
      card.warning,
      `${headingOf(asked)}. ${state}`,
      card.risk,
      card.folder && `In ${card.folder}`,
      card.target,
    );
  if (isWaiting(asked)) {
    const tooltip = tooltipWith(`The question expires at ${timeOfDay(asked.expiresAt)}.`);
    const texts = { label: card.tool, description: dotted(target, card.agent), tooltip };
    return { key: `question ${id}`, id, ...texts, style: WAITING, tags: ['question'], opens: 'review' };
  }
  const subject = card.folder === undefined ? `${card.tool} ${target}` : target;
  const row = { key: `missed ${id}`, id, opens: 'review' };
  const answerThere = isAtPrompt && `answer it in ${card.agent}'s own prompt`;
  if (asked.answer) {
    return {
      ...row,
      label: `Allowed: ${subject}`,
      description: answerThere || `until ${card.agent} sends it again`,
      tooltip: tooltipWith('You allowed it afterwards. It runs once, when the agent sends it again.'),
      style: iconOnly('check'),
    };
  }
  const when = shortTime(asked.missedAt, now);
  const next = asked.isLeftToPrompt ? "It went on to the agent's own prompt." : 'Nothing ran.';
  return {
    ...row,
    label: `Missed: ${subject}`,
    description: dotted(answerThere || card.agent, when),
    tooltip: tooltipWith(`Nobody had answered by ${when}. ${next} You can still allow its retry.`),
    style: { icon: 'watch', words: '', tone: 'warning' },
    tags: ['question'],
  };
}

export function pendingConfigRow({ file, programs }: PendingConfig, folders: readonly string[]): Row {
  return {
    key: `config ${file}`,
    label: 'A config waits for acceptance',
    description: dotted(
      programs.length > 0 && counted(programs.length, 'program'),
      relativePath(folders, file),
    ),
    tooltip: lined(file, ...programs.map(({ owner, line }) => `${owner}: ${line}`)),
    style: { ...WAITING, words: '' },
    opens: 'reviewConfig',
  };
}

export function brokenConfigRow(problem: ConfigProblem, userConfig: string): Row {
  return {
    key: `broken ${problem.file}`,
    label: 'A config is broken',
    description: problem.message,
    tooltip: lined('Its last good version is in force.', describeProblem(problem)),
    style: { icon: 'error', words: '', tone: 'bad' },
    opens: problem.file === userConfig ? 'openUserConfig' : 'openConfig',
  };
}

export function floodRow({ name, floodRate = 0 }: HelperStatus): Row {
  return {
    key: `flood ${name}`,
    id: name,
    label: `${name} floods`,
    description: `about ${describeRate(floodRate)} of output`,
    tooltip: `${name} keeps writing faster than its output can be shown. Only the newest is kept.`,
    style: { icon: 'flame', words: '', tone: 'warning' },
    tags: ['helper', 'stoppable'],
    opens: 'showHelperOutput',
  };
}

export function hookRow({ agent, label, state, fix }: HookStatus): Row {
  const words = state === 'working' ? state : HOOK_FAULTS[state];
  const key = `hooks ${agent} ${state}`;
  return {
    key,
    id: key,
    label: `${label}'s hooks`,
    description: dotted(words, fix),
    tooltip: lined(`${label}'s own commands and edits are not checked or recorded.`, fix),
    style: { icon: 'plug', words, tone: 'warning' },
  };
}
