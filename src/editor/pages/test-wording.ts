import type { TestStatus } from '../../changes/test-status';
import { counted } from '../../text/counted';
import { STALE, type StatusStyle } from './status-style';

/** Only tests that passed on the files as they are now are green. */
export function testStyle({ run: { result }, changed }: TestStatus): StatusStyle {
  const since = changed?.length ? `, ${counted(changed.length, 'file')} changed since` : '';
  if (result.verdict === 'failed') {
    const tests = result.failed > 0 ? counted(result.failed, 'test') : 'tests';
    return { words: `${tests} failed${since}`, icon: 'error', tone: 'bad' };
  }
  if (result.verdict === 'unclear') return { words: 'tests inconclusive', icon: 'beaker', tone: 'neutral' };
  if (!changed) return { words: 'tests passed earlier', icon: 'beaker', tone: 'neutral' };
  if (since) return { ...STALE, words: `tests passed${since}` };
  return { words: 'tests passed', icon: 'pass-filled', tone: 'good' };
}
