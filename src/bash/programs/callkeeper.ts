import {
  changes,
  drastic,
  each,
  hasOperands,
  listed,
  reads,
  type Details,
  type Family,
} from '../table/entry';

const LOOKS = "Only looks at Callkeeper's records and settings";
const LOOKING: Details = { looksOutside: true, userDecision: false };
const DECIDING: Details = { userDecision: true, anyFlags: true, operands: 'text' };

const SELECTION_FLAGS = `--json --text= --agent= --helper= --session= --health= --since= --until= --needs-attention
  --discovery`;

const preview = (example: string) =>
  reads('--dry-run', 'Only shows what it would change', example, { ...LOOKING, anyFlags: false });

export const CALLKEEPER: Family = [
  { sharedBy: 'callkeeper', keyFlags: '--workspace=' },
  ...each(LOOKING, [
    reads('callkeeper --help|-h|help|--version|-V', 'Only prints help or a version', 'callkeeper --help', {
      operands: 'text',
    }),
    reads('callkeeper log|status|config|diff', LOOKS, 'callkeeper log --json', {
      flags: `${SELECTION_FLAGS} --file= --help`,
      operands: 'text',
      counterexamples: ['callkeeper accept --yes'],
    }),
    reads('callkeeper verify|health', LOOKS, 'callkeeper verify', {
      flags: '--json --head= --since= --fail-on=? --help',
      operands: 'reads',
    }),
    reads(
      'callkeeper explain',
      'Only shows what would be decided',
      "callkeeper explain 'callkeeper accept'",
      {
        anyFlags: true,
        operands: 'text',
      },
    ),
    reads('callkeeper export', LOOKS, 'callkeeper export', {
      flags: `${SELECTION_FLAGS} --format= --no-content`,
      operands: 'writes',
    }),
    reads('callkeeper grants', LOOKS, 'callkeeper grants --json', {
      flags: '--json',
      cases: [drastic(hasOperands, 'Changes your grants', 'callkeeper grants revoke --all', DECIDING)],
    }),
    reads('callkeeper suggest-rules', LOOKS, 'callkeeper suggest-rules', {
      flags: '--json --help',
      cases: [
        drastic(
          '--add=',
          (run) =>
            `Adds rules to your config that allow ${listed([...run.values('--add'), ...run.operands])}`,
          "callkeeper suggest-rules --add 'npm test'",
          DECIDING,
        ),
      ],
    }),
    reads('callkeeper reconcile', 'Only lists the calls that await your word', 'callkeeper reconcile', {
      cases: [
        drastic(
          '--did-not-happen',
          'Declares in your name that call %s did not happen, so that it may run again',
          'callkeeper reconcile 1a2b --did-not-happen',
          DECIDING,
        ),
        drastic(
          '--happened',
          'Declares in your name that call %s happened',
          'callkeeper reconcile 1a2b --happened',
          DECIDING,
        ),
        drastic(
          hasOperands,
          'Declares in your name whether call %s happened',
          'callkeeper reconcile 1a2b',
          DECIDING,
        ),
      ],
    }),
  ]),
  changes('callkeeper doctor', 'Starts the helpers, to check them', 'callkeeper doctor', {
    flags: '--json',
    operands: 'text',
    cases: [
      drastic(
        '--config=',
        'Starts the helpers of a config that you have not accepted',
        'callkeeper doctor --config a.txt',
        DECIDING,
      ),
    ],
  }),
  ...each(DECIDING, [
    drastic(
      'callkeeper accept',
      "Accepts the project's config in your name, with its rules and helpers",
      'callkeeper accept -y',
    ),
    drastic(
      'callkeeper setup',
      'Changes the settings and hooks of the agent %s',
      'callkeeper setup claude --yes',
      {
        flags: '--builtins= --http --undo --no-hooks -y --yes',
        cases: [preview('callkeeper setup claude --dry-run')],
      },
    ),
    drastic(
      'callkeeper import',
      "Adds helpers to Callkeeper's config, which will then run",
      'callkeeper import a.txt',
      {
        flags: '--user',
        cases: [preview('callkeeper import --dry-run')],
      },
    ),
    drastic('callkeeper secret', 'Stores, lists or deletes your secrets', 'callkeeper secret set TOKEN'),
    drastic(
      'callkeeper key',
      'Reads, copies or replaces the key that protects your records',
      'callkeeper key backup x',
    ),
    drastic('callkeeper sign-in', 'Signs in to %s in your name', 'callkeeper sign-in tracker'),
    drastic('callkeeper undo', "Undoes a call's changes to your files", 'callkeeper undo 1a2b --yes', {
      flags: '--session= --file= --include-uncertain -y --yes',
      cases: [preview('callkeeper undo 1a2b --dry-run')],
    }),
    drastic(
      'callkeeper serve',
      'Starts a host, and can answer its questions in your place',
      'callkeeper serve',
      {
        cases: [
          drastic(
            '--config=',
            'Starts a host with a config that you have not accepted',
            'callkeeper serve --config a.txt',
          ),
        ],
      },
    ),
    drastic(
      'callkeeper connect',
      'Connects as an agent, and can answer its own questions',
      'callkeeper connect',
    ),
    drastic(
      'callkeeper',
      ({ operands }) =>
        `Runs callkeeper ${listed(operands.slice(0, 1))}, which may give one of your decisions`,
      'callkeeper new-command',
      {
        cases: [
          reads((run) => !hasOperands(run), 'Only prints help', 'callkeeper', {
            ...LOOKING,
            anyFlags: false,
          }),
        ],
      },
    ),
  ]),
];
