import { changes, drastic, each, named, reads, unknown, type Family } from '../table/entry';
import { checked, rewritten, runsInput, runsScript, SCRIPT } from '../table/project-tools';

const TESTS = "Runs the project's tests";
const TEST_FLAGS =
  '-t= --testNamePattern= --coverage --silent --no-color --passWithNoTests --maxWorkers= --bail=?';

export const NODE_TOOLS: Family = [
  reads('node --version|-v', 'Only prints a version', 'node --version', {
    counterexamples: ['node --version -r ./src/a.js', 'NODE_OPTIONS=-r./a node --version'],
  }),
  changes('node --test', TESTS, ['node --test', 'node --test --test-reporter=dot src/a.js'], {
    flags:
      '--test-name-pattern= --test-only --test-concurrency= --experimental-test-coverage --test-reporter=',
    keyFlags: '--import= --require= --watch --test-update-snapshots',
    operands: checked,
    key: (run) => run.values('--test-reporter').filter((name) => !/^(dot|spec|tap)$/.test(name)),
    counterexamples: ['node src/a.js', 'node --test ../outside/secret', 'node --test --import=./x.js'],
  }),
  changes('node|tsx', runsScript, 'node src/a.js', {
    ...SCRIPT,
    projectTool: true,
    flagsFirst: true,
    flags: '--enable-source-maps --no-warnings --trace-warnings --experimental-strip-types',
    keyFlags: '--watch --import= --require= -r=',
    readFlags: '--env-file=',
    cases: [
      unknown('-e= -p= --eval= --print=', 'Runs the code in its arguments', 'node -e 1'),
      changes('-c --check', 'Checks the syntax of %s', 'node --check src/a.js', { key: undefined }),
      unknown(runsInput, 'Runs the code in its input', 'node'),
    ],
    counterexamples: ['node src/b.js', 'node src/a.js --force'],
  }),
  ...each({ projectTool: true, operands: checked }, [
    changes('vitest', TESTS, ['vitest run', 'vitest run src -t x'], {
      flags: `${TEST_FLAGS} --run --reporter= --project= --no-coverage`,
      keyFlags: '-u --update -c= --config= --root= --dir=',
      counterexamples: ['vitest run -u', 'vitest run --root ..'],
    }),
    changes('jest', TESTS, 'jest --ci src', {
      flags: `${TEST_FLAGS} -i --runInBand --ci --verbose --testPathPattern= --detectOpenHandles --forceExit`,
      keyFlags: '-u --updateSnapshot -c= --config= --watch --watchAll=?',
    }),
    changes('mocha', TESTS, 'mocha -g x', {
      flags: '-g= --grep= -b --bail --recursive --exit -t= --timeout=',
    }),
    changes('playwright test', TESTS, 'playwright test -g x', {
      flags: '-g= --grep= --project= --workers= --headed --list',
      keyFlags: '-u --update-snapshots --reporter=',
    }),
    changes('tsc', 'Compiles or type-checks the project', ['tsc --noEmit', 'tsc'], {
      flags: '--noEmit --pretty --incremental --strict --skipLibCheck -v --version',
      keyFlags: '-b --build -p= --project= -w --watch',
      writeFlags: '--outDir=',
      counterexamples: ['tsc --outDir ..', 'tsc -b --clean'],
    }),
    changes('eslint', "Checks the project's code", 'eslint src', {
      flags: '--cache --quiet --ext= --max-warnings= --no-color',
      keyFlags: '-c= --config= -f= --format=',
      cases: [changes('--fix', 'Rewrites %s to fix its lint', 'eslint --fix src', { operands: rewritten })],
      counterexamples: ['eslint --fix src'],
    }),
    changes('prettier', 'Checks the format of %s', 'prettier --check src', {
      flags: '-c --check -l --list-different -u --ignore-unknown --cache --log-level=',
      // Without --check it prints the files.
      operands: (run) =>
        run.has('-c --check -l') ? checked(run) : named('reads', run.operands, { recursive: 'all' }),
      cases: [changes('-w --write', 'Reformats %s', 'prettier --write src', { operands: rewritten })],
    }),
    changes('vite', "Starts the project's dev server", 'vite --port 3000', {
      flags: '--port= --strictPort',
      keyFlags: '--host=? --mode=',
      operands: 'key',
      counterexamples: ['vite --host'],
    }),
    changes('vite|next|astro|nuxt build|dev|preview|start', 'Builds or serves the project', 'next build', {
      flags: '-p= --port=',
      keyFlags: '--host=? --mode=',
      operands: 'key',
    }),
    changes('prisma generate|validate|format', "Works on the project's schema", 'prisma generate', {
      keyFlags: '--schema=',
      counterexamples: ['prisma migrate reset --force'],
    }),
    drastic(
      'prisma migrate|db reset|deploy|dev|push|execute',
      'Changes a database, and may delete its data',
      'prisma migrate reset',
    ),
    drastic('rimraf', 'Deletes %s, with all that is in it', 'rimraf src', { operands: rewritten }),
  ]),
];
