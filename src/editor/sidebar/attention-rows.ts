import type { HookStatus } from '../../agents/setup/hooks';
import type { Question } from '../../approvals/question';
import type { CallSummary } from '../../records/history';
import { WAITING } from '../pages/status-style';
import { timeOfDay } from '../pages/times';
import { dotted, lined, relativePath } from '../pages/wording';
import { iconOnly, type Row } from './row';

export const MOST_CALLS = 200;

const OLDER: Row = {
  key: 'older',
  label: 'Older calls need attention too',
  description: 'they move up as these leave',
  style: iconOnly('ellipsis'),
};

/** The calls that the view has room for, and a row that says so if there are more. */
export function fitting(found: CallSummary[]): { calls: CallSummary[]; caveat?: Row } {
  return { calls: found.slice(0, MOST_CALLS), caveat: found.length > MOST_CALLS ? OLDER : undefined };
}

export function questionRow({ id, card, expiresAt }: Question, folders: readonly string[]): Row {
  return {
    key: `question ${id}`,
    id,
    label: card.tool,
    // Allow is one click away here, so the target is shown whole, with the arguments' names.
    description: dotted(relativePath(folders, card.target).slice(0, 400), card.agent),
    tooltip: lined(
      card.warning,
      `${card.agent} wants to call ${card.tool}. The question expires at ${timeOfDay(expiresAt)}.`,
      card.risk,
      card.folder && `In ${card.folder}`,
      card.target,
    ),
    style: WAITING,
    tags: ['question'],
    opens: 'review',
  };
}

export function hookRow({ agent, label, state, fix }: HookStatus): Row {
  const words = state === 'missing' ? 'gone from its settings' : 'never fired';
  const key = `hooks ${agent} ${state}`;
  return {
    key,
    id: key,
    label: `${label}'s hooks`,
    description: dotted(words, fix),
    tooltip: lined(`${label}'s own commands and edits are not checked or recorded.`, fix),
    style: { icon: 'plug', words, tone: 'warning' },
    tags: ['attention'],
  };
}
