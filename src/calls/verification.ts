import * as z from 'zod';
import type { Config } from '../config/schema/config';
import { verifySchema, type Verifier } from '../config/schema/verify';
import type { Evidence, ReplyEvidence } from '../health/evidence';
import { fileStamp, verifyFile } from '../health/file-verifier';
import { argumentsIn } from '../health/template';
import {
  verifierIdentity,
  receiptOf,
  runVerifier,
  type VerifierInput,
  type VerifierContext,
} from '../health/verifiers';
import { toolMatcher, type ToolNames } from '../config/tool-patterns';
import { textOf } from '../contracts/results';
import type { Action, ToolResult } from '../contracts/tool';
import { digestOf } from '../json/digest';
import { tryParseJson } from '../json/values';

export const planSchema = verifySchema.omit({ tool: true }).extend({
  /** The file that a shell call expects, and its stamp before the call. */
  expect: z.object({ path: z.string(), staleStamp: z.string() }).optional(),
});

/** How a call will be checked. It is fixed before dispatch, so that no result can choose its own test. */
export type Plan = z.infer<typeof planSchema>;

/** Where several entries match a tool, the last to set a field wins. */
export function planFor(config: Config, names: ToolNames): Plan {
  const plan: Plan = {};
  for (const { tool, ...entry } of config.verify)
    if (toolMatcher(tool, config)(names)) Object.assign(plan, entry);
  return plan;
}

/** Call this just before dispatch: a file that is already there by then is not the call's work. */
export function withExpectation(plan: Plan, { expect }: Action): Plan {
  if (!expect || !('file' in expect)) return plan;
  return { ...plan, expect: { path: expect.file, staleStamp: fileStamp(expect.file) } };
}

/** Names the verifiers, as evidence that they were chosen before the call. */
export function chosenVerifiers({ effect, outcome, expect }: Plan, operationKey?: string): Evidence {
  const expected = expect && ({ kind: 'file', hash: digestOf(expect.path) } as const);
  const verifier = outcome ? verifierIdentity(outcome) : expected;
  const effectVerifier = effect ? verifierIdentity(effect) : ({ kind: 'outcome' } as const);
  return {
    effect: { verifier: effectVerifier, operation_key: operationKey },
    outcome: verifier && { verifier },
  };
}

/** A failure needs no second opinion, and a read that was lost has left nothing to look for. */
export function needsVerifying(plan: Plan, reply: ReplyEvidence, readOnly: boolean): boolean {
  if (!plan.effect && !plan.outcome && !plan.expect) return false;
  return reply.kind === 'result' || (reply.kind === 'lost' && !readOnly);
}

/** Whether two calls of one operation may differ in an argument that its verifiers use. */
export function looksBeyondKey({ key, effect, outcome }: Plan): boolean {
  return key !== undefined && argumentsIn([effect, outcome]).some((name) => !name || !key.includes(name));
}

/** `${result.id}` is a field of the structured content, or else of the text if that is JSON. */
export function resultFacts(result: ToolResult): unknown {
  const text = textOf(result);
  const fields = result.structuredContent ?? tryParseJson(text);
  return { ...result, text, ...(typeof fields === 'object' && fields) };
}

/** Runs the plan's verifiers, and returns their receipts. */
export async function verify(plan: Plan, input: VerifierInput, context: VerifierContext): Promise<Evidence> {
  const { effect, outcome, expect } = plan;
  const check = async (verifier: Verifier) => ({
    verifier: verifierIdentity(verifier),
    receipt: await runVerifier(verifier, input, context),
  });
  const receipts: Evidence = {};
  if (effect) receipts.effect = await check(effect);
  if (expect) {
    const seconds = context.limits.verifierSeconds;
    receipts.outcome = { receipt: await receiptOf((signal) => verifyFile(expect, signal), seconds) };
  }
  if (outcome && receipts.outcome?.receipt?.status !== 'failed') receipts.outcome = await check(outcome);
  return receipts;
}
