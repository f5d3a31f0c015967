import { describePrefix } from './command-prefix';
import type { Coverage } from './grants';
import type { ApprovalRequest } from './request';
import { visibleText } from '../text/visible-text';

/** What a person is shown, fixed when the question is raised. All of it is visible text. */
export interface Card {
  readonly agent: string;
  readonly tool: string;
  /** Whole, on one line. */
  readonly target: string;
  /** Where a shell command runs. */
  readonly folder?: string;
  /** Whether the tool says that it is read-only or destructive. */
  readonly claims: string;
  readonly warning?: string;
  readonly why?: string;
  /** How the tool differs from the one that was granted, as `-` and `+` lines. */
  readonly changes?: string;
  /** Whole, as indented JSON. */
  readonly arguments: string;
}

export type Scope = 'once' | 'session' | 'workspace';

export interface Choice {
  readonly id: Scope | 'deny';
  readonly label: string;
  /** What choosing it covers, as visible text. */
  readonly detail: string;
}

function claimsOf({ tool, action }: ApprovalRequest): string {
  if (tool.helper === null) return action.readOnly ? 'Read-only' : 'May make changes';
  const { readOnlyHint, destructiveHint } = tool.definition.annotations ?? {};
  if (readOnlyHint)
    return destructiveHint ? 'Claims to be read-only and destructive' : 'Claims to be read-only';
  if (destructiveHint === undefined) return 'Makes no claim: may be destructive';
  return destructiveHint ? 'Claims to be destructive' : 'Claims to make changes, but not destructive ones';
}

export function cardOf(request: ApprovalRequest, { why, changes }: Pick<Card, 'why' | 'changes'>): Card {
  const { session, tool, action, args, warning } = request;
  const changed = changes && 'The tool has changed since it was allowed, so its grants have lapsed.';
  const reasons = [changed, why].filter(Boolean).join(' ');
  return Object.freeze({
    agent: visibleText(session.agent),
    tool: visibleText(tool.name),
    target: visibleText(action.target),
    folder: action.shell && visibleText(action.shell.folder),
    claims: claimsOf(request),
    warning: warning && visibleText(warning),
    why: reasons ? visibleText(reasons) : undefined,
    changes: changes && visibleText(changes, { multiline: true }),
    arguments: visibleText(JSON.stringify(args, null, 2), { multiline: true }),
  });
}

/** The card as plain text. No line of an agent's or a helper's can pass for one of ours. */
export function cardText(card: Card): string {
  const block = (title: string, text?: string) => text && `${title}\n${text.replace(/^/gm, '  | ')}`;
  return [
    `${card.agent} wants to call ${card.tool}`,
    card.warning && `Warning: ${card.warning}`,
    card.why,
    block('What changed:', card.changes),
    block('Arguments:', card.arguments),
    `Effects: ${card.claims}`,
    card.folder && `Folder: ${card.folder}`,
    `Target: ${card.target}`,
  ]
    .filter(Boolean)
    .join('\n');
}

export function choicesOf({ tool }: ApprovalRequest, offer: readonly Coverage[]): readonly Choice[] {
  const wholeLine = offer.some(({ line }) => line);
  const prefixes = offer.flatMap(({ prefix }) => (prefix ? [describePrefix(prefix)] : [])).join(', ');
  const everyCall = `Every call of ${tool.name}${tool.group === 'files' ? ' inside the workspace' : ''}`;
  const detail = visibleText(wholeLine ? 'This exact command, in this folder' : prefixes || everyCall);

  const choices: Choice[] = [{ id: 'once', label: 'Allow once', detail: 'Only this call' }];
  if (offer.length > 0) choices.push({ id: 'session', label: 'Allow for this session', detail });
  if (offer.length > 0 && !wholeLine)
    choices.push({ id: 'workspace', label: 'Always allow in this workspace', detail });
  choices.push({ id: 'deny', label: 'Deny', detail: 'Nothing runs, and the agent is told' });
  return Object.freeze(choices);
}
