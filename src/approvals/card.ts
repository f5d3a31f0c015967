import { EVERY_EDIT, type Coverage } from './grants';
import type { Offer } from './offer';
import type { ApprovalRequest } from './request';
import { visibleText } from '../text/visible-text';
import { stringifyJson } from '../json/exact-number';

/** What a person is shown, fixed when the question is raised. All of it is visible text. */
export interface Card {
  readonly agent: string;
  readonly tool: string;
  /** Whole, on one line. */
  readonly target: string;
  /** Where a shell command runs. */
  readonly folder?: string;
  /** One line on what the call could do. For a helper's tool, that is mostly what it claims. */
  readonly risk: string;
  readonly warning?: string;
  readonly why?: string;
  /** How the tool differs from the one that was granted, as `-` and `+` lines. */
  readonly changes?: string;
  /** Whole, as indented JSON. */
  readonly arguments: string;
  /** The user made the call, and `agent` is "You". */
  readonly byUser?: boolean;
}

/** `exact` is for this session too, but only for the very same command line. */
export type Scope = 'once' | 'session' | 'exact' | 'workspace';

export interface Choice {
  readonly id: Scope | 'deny';
  readonly label: string;
  /** What choosing it covers, as visible text. */
  readonly detail: string;
}

export function cardOf(
  request: ApprovalRequest,
  { risk, why, changes }: Pick<Card, 'risk' | 'why' | 'changes'>,
): Card {
  const { session, tool, action, args, warning } = request;
  const changed = changes && 'The tool has changed since it was allowed, so its grants have lapsed.';
  const sandbox =
    request.asking?.mayLeaveSandbox && `If you allow it, it may run outside ${session.agent}'s sandbox.`;
  const reasons = [changed, why, sandbox].filter(Boolean).join(' ');
  return Object.freeze({
    agent: visibleText(session.agent),
    tool: visibleText(tool.native ? tool.definition.name : tool.name),
    target: visibleText(action.target),
    folder: action.shell && visibleText(action.shell.folder),
    risk: visibleText(risk),
    warning: warning && visibleText(warning),
    why: reasons ? visibleText(reasons) : undefined,
    changes: changes && visibleText(changes, { multiline: true }),
    arguments: visibleText(stringifyJson(args, 2), { multiline: true }),
    byUser: request.byUser,
  });
}

/** Two lines of a narrow terminal, so that the risk is still among the first three. */
const HEADLINE_CHARACTERS = 155;
/** Room for the words that say how much of a target was cut. */
const CUT_NOTE_CHARACTERS = 50;

function actionOf({ tool, folder, warning }: Card): string {
  const verb = folder === undefined ? `Call ${tool}` : 'Run';
  // The warning itself may come after the three lines that Claude Code shows.
  return warning ? `${verb} AGAIN (it may have acted)` : verb;
}

const roomForTarget = (card: Card) => HEADLINE_CHARACTERS - `${actionOf(card)}: `.length;

/** What matters most: the command or target, and then its risk. A long target is cut, and says so first. */
export function cardHeadline(card: Card): string {
  const { target, risk } = card;
  const [action, room] = [actionOf(card), roomForTarget(card)];
  if (target.length <= room) return `${action}: ${target}\nRisk: ${risk}`;
  const start = target.slice(0, Math.max(0, room - CUT_NOTE_CHARACTERS)).replace(/\p{Cs}$/u, '');
  return `${action} (${target.length - start.length} more characters not shown here): ${start}…\nRisk: ${risk}`;
}

/** The whole card as plain text. Text from an agent or helper is prefixed, so it cannot imitate our lines. */
export function cardText(card: Card): string {
  const block = (title: string, text?: string) => text && `${title}\n${text.replace(/^/gm, '  | ')}`;
  return [
    cardHeadline(card),
    card.warning && `Warning: ${card.warning}`,
    card.why,
    card.folder && `Folder: ${card.folder}`,
    `Callkeeper asks because ${card.byUser ? 'you want' : `${card.agent} wants`} to call ${card.tool}.`,
    card.target.length > roomForTarget(card) && `Target: ${card.target}`,
    block('What changed:', card.changes),
    block('Arguments:', card.arguments),
  ]
    .filter(Boolean)
    .join('\n');
}

const EXACT_LINE = 'This exact command, in this folder';

function describeOffer({ tool }: ApprovalRequest, offer: readonly Coverage[]): string {
  const kinds = offer.flatMap(({ similar }) => (similar ? `${similar.label} …` : []));
  if (kinds.length > 0) return kinds.join(', ');
  const [{ line, files } = {}] = offer;
  if (line) return EXACT_LINE;
  if (files)
    return `Calls of ${tool.native ? tool.definition.name : tool.name} that name ${files.join(', ')}`;
  if (tool.name === 'text_editor') return EVERY_EDIT;
  return `Every call of ${tool.name}${tool.group === 'files' ? ' inside the workspace' : ''}`;
}

export function choicesOf(request: ApprovalRequest, { offer, exact }: Offer): readonly Choice[] {
  const detail = visibleText(describeOffer(request, offer));
  const choices: Choice[] = [{ id: 'once', label: 'Allow once', detail: 'Only this call' }];
  if (offer.length > 0) choices.push({ id: 'session', label: 'Allow for this session', detail });
  if (exact)
    choices.push({
      id: 'exact',
      label: 'Allow this exact command',
      detail: 'In this folder, for this session',
    });
  if (offer.length > 0) choices.push({ id: 'workspace', label: 'Always allow in this workspace', detail });
  const told = request.byUser ? '' : ', and the agent is told';
  choices.push({ id: 'deny', label: 'Deny', detail: `Nothing runs${told}` });
  return Object.freeze(choices);
}
