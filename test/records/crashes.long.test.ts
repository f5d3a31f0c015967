import { test } from 'vitest';
import { expectToSurvive } from './crashes';

test(
  'after 200 kills no record is damaged, no effect repeated and no call left open',
  { timeout: 1_200_000 },
  () => expectToSurvive(200),
);
