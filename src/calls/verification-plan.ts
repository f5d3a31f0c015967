import * as z from 'zod';
import { CommandPattern } from '../bash/command-pattern';
import { analyzeCommand } from '../bash/analysis';
import { valueAt } from '../config/jsonc';
import type { Config } from '../config/schema/config';
import { verifierSchema, verifySchema, type Verifier } from '../config/schema/verify';
import { namesOf, toolMatcher, type ToolNames } from '../config/tool-patterns';
import type { Action } from '../contracts/tool';
import { baselinesSchema, type Baselines } from '../health/baseline';
import { commandChecksSchema, planCommandChecks } from '../health/builtin/checks';
import type { ExpectedEdit } from '../health/builtin/edit';
import type { Check, Evidence } from '../health/evidence';
import { fileStamp } from '../health/file-verifier';
import { argumentsIn } from '../health/template';
import { takeBaseline, verifierIdentity, type VerifierContext } from '../health/verifiers';
import { digestOf } from '../json/digest';
import type { CallRecord } from '../records/record';
import { describeTool } from '../tools/native/describe-call';

export const planSchema = verifySchema
  .pick({ key: true, effect: true, outcome: true, retries: true })
  .extend({
    /** From entries with `add`. They must pass as well. */
    added: z.object({ effect: z.array(verifierSchema), outcome: z.array(verifierSchema) }).optional(),
    /** The file that a shell call expects, and its stamp before the call. */
    expect: z.object({ path: z.string(), staleStamp: z.string() }).optional(),
    baselines: baselinesSchema.optional(),
    command: commandChecksSchema.optional(),
  });

/** How a call will be checked. It is fixed before dispatch, so that no result can choose its own test. */
export type Plan = z.infer<typeof planSchema> & {
  /** It is not stored, since no edit outlives its host. */
  edits?: readonly ExpectedEdit[];
};

export type Layer = 'effect' | 'outcome';

/** Whether any command of a line is of the pattern, or the pattern spells out the whole line. */
export function runsCommand(pattern: string, line: string): boolean {
  const compiled = new CommandPattern(pattern);
  return compiled.is(line) || analyzeCommand(line).commands.some((command) => compiled.covers(command));
}

/** Where several entries match a call, the last to set a field wins, apart from the verifiers that `add`. */
export function planFor(config: Config, names: ToolNames, line?: string): Plan {
  const plan: Plan = {};
  for (const { tool, command, add, ...entry } of config.verify) {
    if (!toolMatcher(tool, config)(names)) continue;
    if (command !== undefined && (line === undefined || !runsCommand(command, line))) continue;
    const { effect, outcome, ...settings } = entry;
    Object.assign(plan, add ? settings : entry);
    if (!add) continue;
    plan.added ??= { effect: [], outcome: [] };
    if (effect) plan.added.effect.push(effect);
    if (outcome) plan.added.outcome.push(outcome);
  }
  return plan;
}

type Recorded = Pick<CallRecord, 'name' | 'helper' | 'tool' | 'arguments'> &
  Partial<Pick<CallRecord, 'native_kind' | 'target'>>;

/** The line that a recorded shell call ran. */
export function commandOf({ name, arguments: args, native_kind, target }: Recorded): string | undefined {
  if (native_kind) return native_kind === 'command' ? (target ?? undefined) : undefined;
  const line = valueAt(args, ['command']);
  return name === 'shell' && typeof line === 'string' ? line : undefined;
}

export function planForRecord(config: Config, record: Recorded): Plan {
  const { native_kind: kind, tool } = record;
  return planFor(config, kind ? namesOf(describeTool(tool, kind)) : record, commandOf(record));
}

/** The config's verifiers for one layer or for both. */
export function verifiersOf(plan: Plan, layer?: Layer): Verifier[] {
  if (!layer) return [...verifiersOf(plan, 'effect'), ...verifiersOf(plan, 'outcome')];
  return [plan[layer] ?? [], plan.added?.[layer] ?? []].flat();
}

/** Call this just before dispatch: what is already there by then is not the call's work. */
export async function withBaselines(plan: Plan, action: Action, args: unknown, context: VerifierContext) {
  const { expect, shell, expectedEdits } = action;
  const ready = { ...plan };
  const verifiers = action.readOnly ? [] : verifiersOf(plan);
  if (verifiers.length > 0) ready.baselines = await baselinesOf(verifiers, args, context);
  if (expect && 'file' in expect) ready.expect = { path: expect.file, staleStamp: fileStamp(expect.file) };
  if (shell) ready.command = await planCommandChecks(shell, context);
  if (expectedEdits) ready.edits = expectedEdits;
  return ready;
}

async function baselinesOf(verifiers: Verifier[], args: unknown, context: VerifierContext) {
  const baselines: Baselines = {};
  for (const verifier of verifiers) {
    const baseline = await takeBaseline(verifier, args, context);
    if (baseline) baselines[verifierIdentity(verifier).hash] = baseline;
  }
  return baselines;
}

function builtinVerifier({ expect, command, edits }: Plan): Check['verifier'] {
  if (expect) return { kind: 'file', hash: digestOf(expect.path) };
  if (command) return { kind: command.tests ? 'tests' : 'git' };
  return edits && { kind: 'read_back' };
}

/** Names the verifiers, as evidence that they were chosen before the call. */
export function chosenVerifiers(plan: Plan, operationKey?: string): Evidence {
  const [effect] = verifiersOf(plan, 'effect');
  const [outcome] = verifiersOf(plan, 'outcome');
  const verifier = outcome ? verifierIdentity(outcome) : builtinVerifier(plan);
  const effectVerifier = effect ? verifierIdentity(effect) : ({ kind: 'outcome' } as const);
  return {
    effect: { verifier: effectVerifier, operation_key: operationKey },
    outcome: verifier && { verifier },
  };
}

/** Whether two calls of one operation may differ in an argument that its verifiers use. */
export function looksBeyondKey(plan: Plan): boolean {
  const { key } = plan;
  return key !== undefined && argumentsIn(verifiersOf(plan)).some((name) => !name || !key.includes(name));
}
