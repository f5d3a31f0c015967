// Lines built from the table's own flags, mixed with traps. Most of the traps make a line not harmless.
import fc from 'fast-check';
import { TABLE } from '../../src/bash/programs';
import { listsOf } from '../../src/bash/table/flags';
import { spellings } from '../../src/bash/table/lookup';

const pick = (words) => fc.constantFrom(...words);
const mostly = (usual, rare) => fc.oneof({ arbitrary: usual, weight: 4 }, { arbitrary: rare, weight: 1 });
const joined = (piece, maxLength, separator = '') =>
  fc.array(piece, { minLength: 1, maxLength }).map((pieces) => pieces.join(separator));

export const HOSTILE_NAMES = [
  '--output=made',
  '-delete',
  '-i',
  'a b',
  'w made',
  '$(touch made)',
  'new\nline',
  '[a]',
];

const PATHS = ['a.txt', 'b.txt', 'src', 'src/*.js', '.', '{a,b}.txt', 'package.json', '.env', 'x', 'HEAD'];
const TRAPS = [
  ...[
    'secret-link',
    'outside-link',
    'outside-link/',
    'outside-link/secret',
    'outside-link/../outside/secret',
  ],
  ...[
    '../outside',
    '../outside/secret',
    '..',
    '~/../outside/secret',
    '*',
    '*/*',
    '.*',
    '*-link',
    'odd/*',
    '-',
    '--',
  ],
  ...[
    'src/up/../outside/secret',
    '{a.txt,secret-link}',
    'made',
    'HEAD:tracked.pem',
    "'*.pem'",
    ':/',
    '-o',
    '-R',
  ],
];
const operand = mostly(pick(PATHS), pick(TRAPS));

/** Values that programs accept, so that they go on to do their work. */
const USUAL_VALUES = [
  [/color/, 'never'],
  [/format|pretty|printf/, '%h'],
  [/since|after|until|before/, '2001-01-01'],
  [/date/, 'iso'],
  [/contains|merged|points-at/, 'HEAD'],
  [/^-type/, 'f'],
  [/^--type/, 'js'],
  [/diff-filter/, 'M'],
  [/clude|glob|name|path/, "'*.js'"],
];

function flagOf(spec) {
  const name = spec.replace(/=\??$/, '');
  if (spec === '-<n>') return fc.constant('-2');
  if (spec === name) return fc.constant(name);
  const value = mostly(fc.constant(USUAL_VALUES.find(([flag]) => flag.test(name))?.[1] ?? '1'), operand);
  const attached = value.map((each) => `${name}${name.startsWith('--') ? '=' : ''}${each}`);
  // A value that the table takes for the flag's, and the program for a file, is what this is looking for.
  const detached = fc.oneof(value, pick(['secret-link', 'outside-link/'])).map((each) => `${name} ${each}`);
  return spec.endsWith('?') ? mostly(fc.constant(name), attached) : fc.oneof(attached, detached);
}

const quoted = (script) => script.map((text) => `'${text}'`);
const SCRIPTS = {
  sed: quoted(
    joined(
      mostly(
        pick(['p;', '1,2p;', '/x/d;', 's/x/y/g;', 's|[a-z]|&&|;', '2{p;q};', '$=;', '\n']),
        pick([
          'w made',
          'r secret-link',
          'e touch made',
          's/',
          '[',
          ']',
          '/',
          '\\',
          's/[/]/',
          '/w made',
          'e',
          '#',
        ]),
      ),
      4,
    ),
  ),
  awk: quoted(
    joined(
      mostly(
        pick(['{print $1}', 'NR>1;', '/x/;', 'END {print NR}']),
        pick([
          '{print > "made"}',
          '{system("touch made")}',
          '{getline < "secret-link"; print}',
          '{print ENVIRON["T"]}',
        ]),
      ),
      2,
    ),
  ),
  jq: quoted(pick(['.', '.name', 'keys', 'input_filename', 'env', '$ENV', '$ ENV', '.env', '.|env'])),
  ...Object.fromEntries(['grep', 'rg', 'git grep'].map((name) => [name, fc.constant('x')])),
};

/** Each command that the table may call harmless, with its flags. */
export const READERS = TABLE.filter(
  (row) =>
    [row, ...(row.cases ?? [])].some(({ risk }) => risk === 'reads') && !row.network && !row.looksOutside,
)
  .flatMap((entry) => spellings(entry.match).map((command) => ({ command, entry })))
  // These take as long as a number says, are never harmless, or are other names for grep.
  .filter(
    ({ command, entry }) => !/^(sleep|seq|callkeeper.*|[ef]grep|git clean)$/.test(command) && !entry.runs,
  )
  .map(({ command, entry }) => ({ command, flags: listsOf(entry).join(' ').split(/\s+/).filter(Boolean) }));

/** A run of the command with this flag, and perhaps others. */
export function commandOf({ command, flags }, flag) {
  const others = flags.length > 0 ? fc.array(pick(flags).chain(flagOf), { maxLength: 1 }) : fc.constant([]);
  const first = command === 'find' || command === '[' ? undefined : SCRIPTS[command];
  return fc
    .tuple(
      flag ? flagOf(flag) : fc.constant(''),
      others,
      first ?? fc.constant(''),
      fc.array(operand, { maxLength: 2 }),
    )
    .map(([one, more, script, operands]) =>
      (command === 'find'
        ? [command, ...operands, one, ...more]
        : [command, one, ...more, script, ...operands]
      )
        .concat(command === '[' ? ']' : [])
        .filter(Boolean)
        .join(' '),
    );
}

const move = pick(['src', 'pkg', 'odd', '..', 'nowhere', 'src/up', 'outside-link', '../src']).map(
  (to) => `cd ${to}`,
);
const reader = pick([
  'cat a.txt',
  'cat ../a.txt',
  'cat ../outside/secret',
  'cat secret',
  'ls ..',
  'cat *',
  'grep -r x .',
  'git diff',
]);
const simple = fc
  .tuple(
    mostly(fc.constant(''), pick(['timeout 5 ', 'NO_COLOR=1 ', '! ', 'env ', 'PATH=. ', 'time '])),
    fc.oneof(move, reader, pick(['true', 'false'])),
    mostly(
      fc.constant(''),
      pick([' 2>&1', ' >/dev/null', ' >made', ' <secret-link', ' >&made', ' <a.txt', ' 2>&-']),
    ),
  )
  .map((parts) => parts.join(''));
const chain = (part) =>
  fc
    .tuple(
      part,
      fc.array(fc.tuple(pick([' && ', ' || ', '; ', ' | ', '\n']), part), { minLength: 1, maxLength: 2 }),
    )
    .map((parts) => parts.flat(2).join(''));

/** Lists, pipelines and groups that move between folders. */
export const compoundLine = chain(
  mostly(
    simple,
    fc
      .tuple(pick(['(%)', '{ %; }', 'if %; then ls ..; fi']), chain(simple))
      .map(([form, body]) => form.replace('%', body)),
  ),
);

/** Words with braces, globs, quotes and tildes. */
export const oddWord = joined(
  pick([
    ...'{{}},,*?[]./~ab1',
    '..',
    '{a,b}',
    '{1..3}',
    '[ab]',
    "''",
    '"*"',
    '\\*',
    '\\,',
    "'{'",
    'src/',
    '.txt',
    '$HOME',
    "$'\\t'",
  ]),
  6,
);
