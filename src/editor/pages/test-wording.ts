import type { TestResult } from '../../health/test-runs/judge';
import type { TestRun } from '../../records/history/sessions';
import type { Tone } from './status-style';
import { counted } from './wording';

/** A session's last test run, and how it stands to the files as they are now. */
export interface TestStatus {
  run: TestRun;
  /** The files that have changed since it began. Undefined if that is not known. */
  changed?: string[];
}

/** For a call's row: "3 failed". */
export function testCount({ verdict, passed, failed }: TestResult): string | undefined {
  if (failed > 0) return `${failed.toLocaleString('en')} failed`;
  return verdict === 'passed' ? `${passed.toLocaleString('en')} passed` : undefined;
}

/** Only tests that passed on the files as they are now are green. */
export function describeTests({ run: { result }, changed }: TestStatus): { words: string; tone: Tone } {
  const since = changed?.length ? `, ${counted(changed.length, 'file')} changed since` : '';
  if (result.verdict === 'failed')
    return {
      words: `${result.failed > 0 ? counted(result.failed, 'test') : 'tests'} failed${since}`,
      tone: 'bad',
    };
  if (result.verdict === 'unclear') return { words: 'last test run inconclusive', tone: 'neutral' };
  if (!changed) return { words: 'tests passed earlier', tone: 'neutral' };
  return { words: `tests passed${since}`, tone: since ? 'warning' : 'good' };
}
