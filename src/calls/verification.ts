import { textOf } from '../contracts/results';
import type { Completion, ToolResult } from '../contracts/tool';
import { runCommandChecks, type NamedCheck } from '../health/builtin/checks';
import { checkEdit, type ExpectedEdit } from '../health/builtin/edit';
import type { Check, Evidence, ReplyEvidence } from '../health/evidence';
import { verifyFile } from '../health/file-verifier';
import type { Finding } from '../health/finding';
import { receiptOf, withDeadline } from '../health/receipt';
import type { TestOutput, TestResult } from '../health/test-runs/judge';
import { runVerifier, verifierIdentity, type VerifierContext, type VerifierInput } from '../health/verifiers';
import { digestOf } from '../json/digest';
import { tryParseJson } from '../json/values';
import type { JobLogs } from '../processes/job-logs';
import { cleanText } from '../text/clean-text';
import { verifiersOf, type Layer, type Plan } from './verification-plan';

/** What a call's verifiers found. */
export interface Verified {
  evidence: Evidence;
  /** What the check that failed looked at, with secrets masked. */
  lookedAt?: string;
  tests?: TestResult;
}

/** A command's own checks need more than a configured verifier does. */
export interface VerificationFacts extends VerifierInput {
  output?: TestOutput;
  /** The read-back that the tool did itself. */
  own?: Check;
}

export type CallEnding = Pick<Completion, 'result' | 'exit' | 'evidence'>;

const OUTPUT_BYTES = 2 * 1024 * 1024;
const LOOKED_AT_CHARACTERS = 300;
const WORST_FIRST = ['failed', 'could_not_run', 'inconclusive', 'passed'] as const;

/** A failure needs no second opinion, and a read that was lost has left nothing to look for. */
export function needsVerifying(plan: Plan, reply: ReplyEvidence, readOnly: boolean): boolean {
  const isConfigured = verifiersOf(plan).length > 0 || plan.expect !== undefined;
  if (reply.kind === 'result') return isConfigured || plan.command !== undefined || plan.edits !== undefined;
  return isConfigured && reply.kind === 'lost' && !readOnly;
}

/** `${result.id}` is a field of the structured content, or else of the text if that is JSON. */
export function resultFacts(result: ToolResult): unknown {
  const text = textOf(result);
  const fields = result.structuredContent ?? tryParseJson(text);
  return { ...result, text, ...(typeof fields === 'object' && fields) };
}

/** A command's output: from its log, since its result may hold only the end, or else as its agent reported it. */
export async function outputOf(
  callId: string,
  { result, exit }: CallEnding,
  logs: JobLogs,
): Promise<TestOutput> {
  const status = exit?.status ?? undefined;
  const page =
    logs.has(callId) && (await logs.page(callId, -OUTPUT_BYTES, 2 * OUTPUT_BYTES).catch(() => null));
  if (page && page.next === null) return { text: page.text, isCut: page.offset > 0, status };
  const text = page
    ? await logs.tail(callId).catch(() => '')
    : cleanText(textOf(result).slice(-OUTPUT_BYTES));
  return { text, isCut: /\btruncated\b/.test(text), status };
}

function worstOf(checks: (NamedCheck | undefined)[]): NamedCheck | undefined {
  return WORST_FIRST.map((status) => checks.find((check) => check?.receipt.status === status)).find(Boolean);
}

async function runConfigured(plan: Plan, layer: Layer, input: VerifierInput, context: VerifierContext) {
  const checks: NamedCheck[] = [];
  for (const configured of verifiersOf(plan, layer)) {
    const verifier = verifierIdentity(configured);
    const checked = await runVerifier(configured, input, context, plan.baselines?.[verifier.hash]);
    checks.push({ verifier, ...checked });
  }
  return checks;
}

/** Runs the plan's verifiers. Each layer's receipt is that of its worst check. */
export async function verify(
  plan: Plan,
  facts: VerificationFacts,
  context: VerifierContext,
): Promise<Verified> {
  const { output, own, ...input } = facts;
  const { expect, command, edits = [] } = plan;
  const readFile = async (kind: 'file' | 'read_back', check: (signal: AbortSignal) => Promise<Finding>) => ({
    verifier: { kind },
    ...(await receiptOf(withDeadline(check, context.limits.verifierSeconds))),
  });
  const readBack = (edit: ExpectedEdit) => readFile('read_back', (signal) => checkEdit(edit, signal));
  const effect = worstOf(await runConfigured(plan, 'effect', input, context));
  const ran =
    command && output && (await runCommandChecks(command, { sentAt: input.sentAt ?? 0, output }, context));
  const builtin = worstOf([
    ...(ran?.checks ?? []),
    ...(await Promise.all(input.isReplyLost ? [] : edits.map(readBack))),
    own?.verifier && own.receipt && { verifier: own.verifier, receipt: own.receipt },
  ]);
  const expected = expect && {
    ...(await readFile('file', (signal) => verifyFile(expect, signal))),
    verifier: { kind: 'file' as const, hash: digestOf(expect.path) },
    lookedAt: expect.path,
  };
  const asked = worstOf([...(await runConfigured(plan, 'outcome', input, context)), expected]);
  // A built-in check and the user's own look at different things, so either may pass where the other cannot tell.
  const decisive = [asked, builtin].filter((check) => check?.receipt.status !== 'inconclusive');
  const outcome = worstOf(decisive) ?? asked ?? builtin;

  const failure = [outcome, effect].find((check) => check?.receipt.status === 'failed');
  const lookedAt = failure?.lookedAt && context.mask(failure.lookedAt).slice(0, LOOKED_AT_CHARACTERS);
  const asEvidence = (check?: NamedCheck) => check && { verifier: check.verifier, receipt: check.receipt };
  return {
    evidence: { effect: asEvidence(effect), outcome: asEvidence(outcome) },
    lookedAt,
    tests: ran?.tests,
  };
}
