import {
  changes,
  drastic,
  each,
  hasOperands,
  reads,
  type Entry,
  type Family,
  type Invocation,
} from '../table/entry';

const DRASTIC_WORD = /(^|[:_-])(deploy|publish|release|destroy|reset|drop|nuke|wipe|purge|force)($|[:_-])/;
const CHECK_SCRIPT = /^(test|t|lint|typecheck|check|vitest|jest)(:|$)/;

/**
 * What a grant names of a script's arguments: all of them, since only the script knows what they mean.
 * For tests and checks, the files and filters are left out.
 */
function scriptKey(script: string, args: readonly string[], { disk, folder }: Invocation): string[] {
  const isFilter = (word: string) => !word.startsWith('-') && disk.inWorkspace(disk.realPath(word, folder));
  const isNeutral = (word: string) =>
    /^(--|-t|--run|--silent|--verbose|--test-?[nN]ame-?[pP]attern(=.*)?)$/.test(word);
  return CHECK_SCRIPT.test(script) ? args.filter((word) => !isFilter(word) && !isNeutral(word)) : [...args];
}

/** A script whose name is the verb, as in `npm test`, or else the first operand, as in `npm run build`. */
function script(
  command: string,
  examples: string[],
  drasticExample: string,
  counterexamples: string[],
): Entry {
  const wordsOf = (run: Invocation) =>
    / run(-script)?$/.test(run.command) ? run.operands : [run.command.split(' ')[1] ?? '', ...run.operands];
  const says = (run: Invocation) => `Runs the project's script ${wordsOf(run)[0] ?? ''}`.trim();
  const soundsDrastic = (run: Invocation) => {
    const [name = '', ...args] = wordsOf(run);
    return [name, ...(CHECK_SCRIPT.test(name) ? [] : args)].some((word) => DRASTIC_WORD.test(word));
  };
  return changes(command, says, examples, {
    flags: '--if-present --run',
    anyFlags: true,
    operands: 'text',
    key: (run) => {
      const [name = '', ...args] = wordsOf(run);
      return [...(wordsOf(run) === run.operands ? [name] : []), ...scriptKey(name, args, run)];
    },
    cases: [
      drastic(soundsDrastic, (run) => `${says(run)}, which by its words deploys or destroys`, drasticExample),
    ],
    counterexamples,
  });
}

const globally = (example: string) =>
  drastic('-g --global --location=', 'Changes the packages of this whole machine: %s', example);

const MANAGERS = 'npm|pnpm|yarn|bun';
const RUNNER_FLAGS = {
  flags: '-y --yes --no --no-install',
  flagsFirst: true,
  runs: { as: 'package' },
} as const;

export const NODE_PACKAGES: Family = [
  {
    sharedBy: MANAGERS,
    flags: '-s --silent --loglevel= --no-color',
    keyFlags: '--prefix= -C= --dir= --cwd= --workspace= --workspaces --filter= -F= -r --recursive',
  },
  // These load the project's settings first, and yarn and pnpm may then run or download another version.
  reads('npm --version|-v', 'Prints a version', 'npm --version', { looksOutside: true }),
  changes('pnpm|yarn|bun --version|-v', 'Prints a version, which the project can choose', 'yarn --version'),
  script(`${MANAGERS} run|run-script`, ['npm run build'], 'npm run db:reset', [
    'npm run clean',
    'npm run build -- --prod',
    'npm --prefix .. run build',
    'cd pkg && npm run build',
    'NODE_ENV=production npm run build',
    'npm run build --script-shell=./ls',
  ]),
  script(
    `${MANAGERS} test|t|start|build|dev|lint|typecheck|check|format`,
    ['npm test', 'npm test -- src/a.js -t x'],
    'npm start -- --force',
    ['npm test -- -u', 'npm test -- ../outside/secret'],
  ),
  script('pnpm|yarn vitest|jest|tsc|eslint|prettier', ['pnpm tsc --noEmit'], 'pnpm eslint -- --force', [
    'pnpm tsc -b --clean',
  ]),
  ...each({ network: true, operands: 'key' }, [
    changes(
      `${MANAGERS} install|i|add|ci|update|up|upgrade`,
      "Installs the project's packages, and runs their scripts",
      'npm ci',
      {
        flags: `-D -E -O -S --save --save-dev --save-exact --dev --no-save --no-audit --no-fund --ignore-scripts
        --frozen-lockfile --immutable --prefer-offline --offline --legacy-peer-deps --omit= --production`,
        keyFlags: '--force --registry= --latest',
        cases: [
          globally('npm install -g typescript'),
          changes(hasOperands, 'Installs %s, and runs its scripts', 'npm install -D zod', {
            counterexamples: ['npm install other', 'npm install zod --registry=https://example.com'],
          }),
        ],
      },
    ),
    changes('yarn', "Installs the project's packages, and runs their scripts", 'yarn', {
      operands: undefined,
    }),
    changes(`${MANAGERS} uninstall|remove|rm`, 'Removes the package %s', 'npm uninstall zod', {
      flags: '-D --save-dev',
      cases: [globally('npm rm -g npm')],
    }),
    reads('npm|pnpm ls|list|why|explain|outdated|view|info|audit', 'Looks up packages', 'npm ls --depth=0', {
      flags: '--all --json --depth= --omit= --audit-level=',
      operands: 'text',
      key: ({ operands }) => operands.filter((word) => /[:/]/.test(word) && !word.startsWith('@')),
    }),
    changes('npm audit fix', 'Updates packages that have known faults', 'npm audit fix', {
      cases: [drastic('-f --force', 'Updates packages across major versions', 'npm audit fix --force')],
    }),
    changes('npm|pnpm pack', 'Packs the project, and runs its scripts', 'npm pack', {
      flags: '--dry-run --json',
    }),
    drastic(`${MANAGERS} publish`, 'Publishes the package to its registry', 'npm publish', {
      flags: '--access= --tag=',
      cases: [
        changes('--dry-run', 'Shows what would be published, and runs its scripts', 'npm publish --dry-run', {
          counterexamples: ['npm publish', 'npm publish --dry-run=false', 'npm publish --dry-run false'],
        }),
      ],
    }),
    drastic(
      'npm|pnpm|yarn unpublish|deprecate|owner|dist-tag|access|token',
      'Changes what the registry holds',
      'npm unpublish x',
    ),
    drastic('yarn global', 'Changes the packages of this whole machine', 'yarn global add x'),
    drastic('npm|pnpm|yarn|bun link', 'Links a package for this whole machine', 'npm link'),
    drastic(
      'npm|pnpm|yarn config set|delete',
      "Changes this user's package settings",
      'npm config set registry x',
    ),
  ]),
  changes(
    'npx|bunx|pnpx',
    'Runs a package, which it may download',
    ['npx vitest run', 'npx -y vitest run src'],
    {
      ...RUNNER_FLAGS,
      counterexamples: [
        'npx jest',
        'npx vitest@0.1 run',
        'npx -p other vitest run',
        'npx ls',
        'npx ./vitest run',
      ],
    },
  ),
  changes('pnpm|yarn|bun exec|dlx|x', 'Runs a package, which it may download', 'pnpm exec tsc', RUNNER_FLAGS),
  // Unlike npx, npm takes flags for its own wherever they stand before `--`.
  changes('npm exec|x', 'Runs a package, which it may download', 'npm exec -- tsc -b', {
    ...RUNNER_FLAGS,
    flagsFirst: false,
  }),
];
