import { expect, test } from 'vitest';
import { Notices } from '../../src/calls/notices';

const withoutJobs = () => new Notices([]);

test('a notice reaches only its session, once, however often it was told', () => {
  const notices = withoutJobs();
  for (const text of ['One.', 'Two.', 'One.']) notices.tell('a', text);
  expect(notices.take('b')).toBeUndefined();
  expect(notices.take('a')).toBe('[Callkeeper: One.]\n[Callkeeper: Two.]');
  expect(notices.take('a')).toBeUndefined();
});

test('notices are bounded in number, length and sessions, and say how many were dropped', () => {
  const notices = withoutJobs();
  notices.tell('forgotten', 'Old.');
  for (let n = 0; n < 200; n++) notices.tell(`session ${n}`, 'Hello.');
  for (let n = 0; n < 25; n++) notices.tell('a', `${n} ${'x'.repeat(5000)}`);
  const lines = notices.take('a')!.split('\n');
  expect(lines).toHaveLength(11);
  expect(lines[0]).toContain('15 older notices were dropped');
  expect(lines[10]).toMatch(/^\[Callkeeper: 24 x{997}…\]$/);
  expect(notices.take('forgotten')).toBeUndefined();
});
