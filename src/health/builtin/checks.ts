import * as z from 'zod';
import { runGit } from '../../bash/git/run';
import type { Check } from '../evidence';
import { receiptOf, withDeadline, type Checked } from '../receipt';
import { judgeTestRun, type TestOutput, type TestResult } from '../test-runs/judge';
import { planTestRun, testPlanSchema } from '../test-runs/plan';
import type { VerifierContext } from '../verifier-context';
import { checkGit, gitPlanSchema, planGitChecks, type Git } from './git';
import { startOfLine, stepsOf } from './steps';

export const commandChecksSchema = z.object({
  tests: testPlanSchema.optional(),
  git: z.array(gitPlanSchema),
});

/** The checks that a shell command brings with it. */
export type CommandChecks = z.infer<typeof commandChecksSchema>;

export type NamedCheck = Checked & { verifier: NonNullable<Check['verifier']> };

const GIT_OUTPUT_BYTES = 16 * 1024 * 1024;

function withGit<Result>(context: VerifierContext, use: (git: Git) => Promise<Result>): Promise<Result> {
  const gitUntil =
    (signal: AbortSignal): Git =>
    async (folder, ...args) => {
      const env = await context.environment();
      const output = await runGit(folder, args, { env, maxBytes: GIT_OUTPUT_BYTES, signal });
      signal.throwIfAborted();
      return output?.toString().trim();
    };
  return withDeadline((signal) => use(gitUntil(signal)), context.limits.verifierSeconds, context.signal);
}

/** Call this just before dispatch. Undefined if the command brings no check. */
export async function planCommandChecks(
  { command, folder }: { command: string; folder: string },
  context: VerifierContext,
): Promise<CommandChecks | undefined> {
  const steps = stepsOf(command, startOfLine(folder));
  const tests = planTestRun(steps);
  const git = steps.some(({ program }) => program === 'git')
    ? await withGit(context, (run) => planGitChecks(steps, run)).catch(() => [])
    : [];
  return tests || git.length > 0 ? { tests, git } : undefined;
}

export async function runCommandChecks(
  plan: CommandChecks,
  { sentAt, output }: { sentAt: number; output: TestOutput },
  context: VerifierContext,
): Promise<{ checks: NamedCheck[]; tests?: TestResult }> {
  const judged = plan.tests && judgeTestRun(plan.tests, output);
  const checks: NamedCheck[] = judged
    ? [{ verifier: { kind: 'tests' }, ...(await receiptOf(judged.finding)) }]
    : [];
  for (const one of plan.git) {
    const checked = await receiptOf(withGit(context, (git) => checkGit(one, git, sentAt)));
    checks.push({ verifier: { kind: 'git' }, ...checked });
  }
  return { checks, tests: judged?.tests };
}
