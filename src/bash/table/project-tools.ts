import { hasOperands, named, type Invocation } from './entry';

/** Filters and files to check. They count as paths so that a grant does not lead out of the workspace. */
export const checked = ({ operands }: Invocation) => named('lists', operands);
export const rewritten = ({ operands }: Invocation) => named('writes', operands, { recursive: 'all' });

/** Only the script knows what its arguments mean, so a grant names them all. */
export const SCRIPT = {
  operands: ({ operands }: Invocation) => named('reads', operands.slice(0, 1)),
  key: ({ operands }: Invocation) => operands,
};
export const runsScript = ({ operands }: Invocation) => `Runs the script ${operands[0]}`;
export const runsInput = (run: Invocation) => !hasOperands(run) || run.operands[0] === '-';
