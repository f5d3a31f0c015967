import type { Verifier } from '../config/schema/verify';
import { digestOf } from '../json/digest';
import { whyNoEvidence, type Baseline } from './baseline';
import type { Check } from './evidence';
import type { Finding } from './finding';
import { receiptOf, Unreachable, withDeadline, type Checked } from './receipt';
import { runCheck } from './run-check';
import { usesResult } from './template';
import type { VerifierContext, VerifierInput } from './verifier-context';

export type { Judge, VerifierContext, VerifierInput } from './verifier-context';

export function verifierIdentity(verifier: Verifier): Required<NonNullable<Check['verifier']>> {
  const kind = (['file', 'url', 'command', 'tool'] as const).find((key) => key in verifier) ?? 'judge';
  return { kind, hash: digestOf(verifier) };
}

function check(verifier: Verifier, input: VerifierInput, context: VerifierContext): Promise<Finding> {
  const seconds = verifier.timeoutSeconds ?? context.limits.verifierSeconds;
  return withDeadline((signal) => runCheck(verifier, input, { ...context, signal }), seconds, context.signal);
}

const EXPECTATIONS = ['contains', 'equals', 'sha256'];

/**
 * Runs a verifier before its call is dispatched. Undefined for a judge, which reads only the call's own result,
 * and where the result is what names the place to look.
 */
export async function takeBaseline(
  verifier: Verifier,
  args: unknown,
  context: VerifierContext,
): Promise<Baseline | undefined> {
  const known = Object.entries(verifier).filter(([, value]) => !usesResult(value));
  const unknown = Object.keys(verifier).filter((key) => !known.some(([name]) => name === key));
  if ('judge' in verifier || unknown.some((key) => !EXPECTATIONS.includes(key))) return undefined;
  const isWhole = unknown.length === 0;
  try {
    // Any expected text makes a file or a page be read to its end.
    const readable = { contains: isWhole ? undefined : '\n', ...Object.fromEntries(known) } as Verifier;
    const { fault, digest, matches, stamp } = await check(readable, { args }, context);
    if (!isWhole && digest !== undefined) return { state: 'seen', digest, stamp };
    return fault ? { state: 'failing' } : { state: 'passing', matches, stamp };
  } catch (error) {
    return { state: error instanceof Unreachable ? 'failing' : 'unread' };
  }
}

function doubtAbout(verifier: Verifier, found: Finding, input: VerifierInput, before: Baseline | undefined) {
  const { sentAt, isReplyLost = false } = input;
  if (sentAt === undefined) return undefined;
  if (before) return whyNoEvidence(before, found, isReplyLost);
  if ((found.changedAt ?? Infinity) < sentAt)
    return `the ${'file' in verifier ? 'file' : 'page'} is older than the call`;
  // The verifier was added after the call. Only a file tells its own age.
  return isReplyLost && !('file' in verifier) ? whyNoEvidence({ state: 'unread' }, found, true) : undefined;
}

/** Runs a verifier after its call. It passes only on what has changed since its baseline. It never rejects. */
export function runVerifier(
  verifier: Verifier,
  input: VerifierInput,
  context: VerifierContext,
  before?: Baseline,
): Promise<Checked> {
  const weigh = (found: Finding) => ({ ...found, doubt: doubtAbout(verifier, found, input, before) });
  return receiptOf(check(verifier, input, context).then(weigh));
}
