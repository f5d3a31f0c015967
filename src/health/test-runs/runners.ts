import { programName } from '../../bash/words';
import { argumentsOf, type Step } from '../builtin/steps';

export const RUNNER_NAMES = [
  'node:test',
  'Vitest',
  'Jest',
  'Mocha',
  'pytest',
  'go test',
  'cargo test',
] as const;

export type Runner = (typeof RUNNER_NAMES)[number];

const PROGRAMS = new Map<string, Runner>([
  ['vitest', 'Vitest'],
  ['jest', 'Jest'],
  ['mocha', 'Mocha'],
  ['_mocha', 'Mocha'],
  ['pytest', 'pytest'],
  ['pytest-3', 'pytest'],
  ['py.test', 'pytest'],
]);

const NODE = /^(node|nodejs|tsx)$/;
/** These start a runner that is named among their arguments. */
const STARTERS = /^(node|nodejs|tsx|c8|nyc|dotenv|python[\d.]*|py|coverage)$/;
const TEST_FILE = /(^|[/._-])(test|spec)s?(\.|[/_-].*\.)[cm]?[jt]s$/;
/** With these a runner prints no summary of its own, so any that is seen came from elsewhere. */
const NO_SUMMARY = /^(--version|--help|-h|-qq+|--listTests|--list|-list|--no-run|--dry-run|-json)$/;

/** Where a package manager puts a runner. Any other relative path is the project's own script. */
const INSTALLED = /^[^/]*$|^([/~$]|\w:)|node_modules\/|[^/.]\/(bin|Scripts)\/py/;

function runnerStartedBy(program: string, args: string[]): Runner | undefined {
  const named = PROGRAMS.get(program.replace(/\.(cmd|[cm]?js)$/, ''));
  if (named) return named;
  const [command] = args.filter((arg) => !/^[-+]/.test(arg));
  if (program === 'go') return command === 'test' ? 'go test' : undefined;
  if (program === 'cargo') return command === 'test' || command === 't' ? 'cargo test' : undefined;
  if (/^(react-scripts|craco)$/.test(program)) return command === 'test' ? 'Jest' : undefined;
  if (!STARTERS.test(program)) return undefined;
  if (NODE.test(program) && (args.includes('--test') || TEST_FILE.test(command ?? ''))) return 'node:test';
  // A project's own `jest.js` or `pytest.py` is no runner.
  const at = args.findIndex((arg) =>
    NODE.test(program)
      ? /node_modules\/(.*\/)?(vitest|jest|_?mocha)(\.[cm]?js)?$/.test(arg)
      : PROGRAMS.has(arg) || NODE.test(arg),
  );
  return at < 0 ? undefined : runnerStartedBy(programName(args[at] ?? ''), args.slice(at + 1));
}

/** The test runner that a step starts, if it is a known one. */
export function runnerOf(step: Step): Runner | undefined {
  const args = argumentsOf(step);
  if (PROGRAMS.has(step.program) && !INSTALLED.test(step.words[0]?.text ?? '')) return undefined;
  // npx takes a version after the name.
  const runner = runnerStartedBy(step.program.replace(/@.*/, ''), args);
  return runner && !args.some((arg) => NO_SUMMARY.test(arg)) ? runner : undefined;
}
