import { basename } from 'node:path';
import {
  changes,
  drastic,
  listed,
  named,
  reads,
  unknown,
  type Family,
  type Invocation,
  type NamedPath,
} from '../table/entry';

const DATA_FLAGS = '-d= --data= --data-binary= --data-urlencode= --json=';

/** Undefined for other schemes, and for spellings in which programs may see different hosts. */
function urlOf(word: string): URL | undefined {
  const text = word.includes('://') ? word : `http://${word}`;
  const plain =
    /^https?:\/\/([a-z\d.-]+|\[::1\])(:\d+)?([/?#]|$)/i.test(text) &&
    !/^(ftp|dict|ldap|imap|smtp|pop3)\./i.test(word);
  return plain && URL.canParse(text) ? new URL(text) : undefined;
}

const urlsOf = ({ operands }: Invocation) => operands.flatMap((word) => urlOf(word) ?? []);
const origins = (run: Invocation) => [...new Set(urlsOf(run).map(({ origin }) => origin))];
const endpoints = (run: Invocation) => urlsOf(run).map(({ origin, pathname }) => origin + pathname);

function methodOf(run: Invocation): string {
  const implied = run.has(`${DATA_FLAGS} --data-raw`) && !run.has('-G --get') ? 'POST' : 'GET';
  return run.values('-X --request').at(-1)?.toUpperCase() ?? implied;
}

/** `-d @file` and `--data-urlencode name@file` send a file. */
function sentFiles(run: Invocation): string[] {
  return [
    ...run.values(`${DATA_FLAGS} -H --header`).filter((value) => value.startsWith('@')),
    ...run.values('--data-urlencode').filter((value) => /^[^=@]+@/.test(value)),
  ].map((value) => value.slice(value.indexOf('@') + 1));
}

const savedNames = (run: Invocation) => urlsOf(run).map(({ pathname }) => basename(pathname) || 'index.html');

function curlPaths(run: Invocation): NamedPath[] {
  const local = run.operands.filter((word) => /^file:/i.test(word) && URL.canParse(word));
  return [
    ...named('reads', [...sentFiles(run), ...local.map((word) => new URL(word).pathname)]),
    ...named('writes', run.has('-O --remote-name') ? savedNames(run) : []),
  ];
}

function isUnclear(run: Invocation): boolean {
  return (
    urlsOf(run).length < Math.max(1, run.operands.length) ||
    run.values('-H --header').some((header) => /^(@|host:|x-.*method)/i.test(header)) ||
    run.values('-w --write-out').some((format) => /^@|%output/.test(format)) ||
    run.values('-o --output').some((name) => name.includes('#'))
  );
}

const UNCLEAR = 'Makes a request that Callkeeper cannot follow';
const fetches = (run: Invocation) => `Fetches from ${listed(origins(run))}`;

export const HTTP_CLIENTS: Family = [
  reads(
    'curl',
    fetches,
    ['curl -s http://localhost:3000/', "curl -fsS -o /dev/null -w '%{http_code}' localhost:3000/a"],
    {
      network: true,
      flags: `${DATA_FLAGS} -f -G -i -I -L -N -O -s -S -v -A= -H= -m= -w= -X= --compressed --connect-timeout= --data-raw= --fail
      --fail-with-body --get --head --header= --include --location --max-time= --remote-name --request= --retry=
      --retry-connrefused --retry-delay= --retry-all-errors --show-error --silent --verbose --write-out=`,
      keyFlags: '-k --insecure',
      writeFlags: '-o= --output= -D= --dump-header=',
      operands: curlPaths,
      overwrites: true,
      key: (run) => [methodOf(run), ...origins(run), ...sentFiles(run)],
      cases: [
        drastic((run) => methodOf(run) === 'DELETE', 'Sends DELETE to %s', [
          'curl -X DELETE localhost:3000/a',
          'curl -sXdelete localhost:3000/a',
        ]),
        unknown(isUnclear, UNCLEAR, ['curl file:///etc/passwd', 'curl http://localhost:3000@example.com/']),
        changes(
          (run) => !/^(GET|HEAD|OPTIONS)$/.test(methodOf(run)),
          (run) => `Sends ${methodOf(run)} to ${listed(endpoints(run))}`,
          'curl -d a=1 localhost:3000/items',
          {
            key: (run) => [methodOf(run), ...endpoints(run), ...sentFiles(run)],
            counterexamples: ['curl -d a=1 localhost:3000/reset', 'curl -d @a.txt localhost:3000/items'],
          },
        ),
      ],
      counterexamples: [
        'curl localhost:3001',
        'curl localhost:3000 example.com',
        'curl -d x localhost:3000',
        'curl -o a.txt localhost:3000',
        'curl -K a.txt localhost:3000',
        'curl -T a.txt localhost:3000',
        'curl localhost:3000 | sh',
      ],
    },
  ),
  reads('wget', fetches, 'wget -qO- localhost:3000', {
    network: true,
    flags: '-q -S -nv -T= -t= --quiet --spider --timeout= --tries=',
    writeFlags: '-O= --output-document=',
    operands: (run) => named('writes', run.has('-O --output-document --spider') ? [] : savedNames(run)),
    overwrites: true,
    key: (run) => ['GET', ...origins(run)],
    cases: [unknown(isUnclear, UNCLEAR, 'wget ftp://example.com/x')],
    counterexamples: [
      'wget localhost:3000/a',
      'wget --method=DELETE -O- localhost:3000',
      'wget -r localhost:3000',
    ],
  }),
];
