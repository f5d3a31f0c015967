import { changes, named, reads, unknown, type Family, type Invocation } from '../table/entry';

const MAX_SCRIPT_LENGTH = 2000;

/** A regular expression up to its delimiter. seds disagree on a delimiter in brackets, so none may be. */
const regexUpTo = (end: string) =>
  String.raw`(?:[^\\[\n${end}]|\\[^\nc]|\[(?!\^?\])(?:\[:[a-z]+:\]|\\[nt.]|[^\\[\]\n${end}])*\])*`;
const ADDRESS = String.raw`(?:\d+|\$|/${regexUpTo('/')}/)`;
const SUBSTITUTION = [...'/|#@,']
  .map((end) => String.raw`s[${end}]${regexUpTo(end)}[${end}](?:[^\\\n${end}]|\\[^\n])*[${end}][gpiI\d]*`)
  .join('|');
/** The sed commands that open no file and run no program: all but `r`, `w`, `e` and the rare ones. */
const SED_COMMAND = new RegExp(
  String.raw`[\s;]*(?:${ADDRESS}(?:,(?:\+\d+|${ADDRESS}))? ?!? ?)?(?:\{|(?:[pdq=nN}]|${SUBSTITUTION})(?= ?(?:[;}\n]|$)))`,
  'gy',
);

const hasScriptOperand = (run: Invocation) => !run.has('-e --expression');
const sedFiles = (run: Invocation) => run.operands.slice(hasScriptOperand(run) ? 1 : 0);

function onlyEditsText(run: Invocation): boolean {
  const scripts = hasScriptOperand(run) ? run.operands.slice(0, 1) : run.values('-e --expression');
  return scripts.every(
    (script) =>
      script.length <= MAX_SCRIPT_LENGTH &&
      !run.unordered.has(script) &&
      /^[\s;]*$/.test(script.replace(SED_COMMAND, '')),
  );
}

/** Whether an awk program could open a file, run a command or read the environment. */
function awkReachesOut({ operands: [program = ''], unordered }: Invocation): boolean {
  // Before the first action, `>` can only compare.
  const actions = program.slice(Math.max(0, program.indexOf('{')));
  return (
    unordered.has(program) ||
    /system|getline|extension|ENVIRON|ARG[CV]|SYMTAB|FUNCTAB|PROCINFO|@|\\\r?\n/.test(program) ||
    program.replaceAll('||', '').includes('|') ||
    (program.includes('{') && actions.includes('>'))
  );
}

const jqReachesOut = ({ operands: [filter = ''], unordered }: Invocation) =>
  unordered.has(filter) || /(?<![.\w])(env|ENV|import|include|modulemeta|get_\w+)\b/.test(filter);

const filesAfterScript = ({ operands }: Invocation) => named('reads', operands.slice(1));

/** Programs whose first operand is a script. */
export const TEXT_SCRIPTS: Family = [
  reads(
    'sed',
    'Only reads files',
    ['sed -n 1,20p a.txt', "sed -E 's/[a-z]+/x/g; /^$/d' a.txt", "sed -n '2{p;q}' a.txt"],
    {
      utility: true,
      flags: '-n -E -r -e= --quiet --expression=',
      operands: (run) => named('reads', sedFiles(run)),
      cases: [
        unknown((run) => !onlyEditsText(run), 'Runs a sed script that may open files or run programs', [
          "sed 'w b.txt' a.txt",
          "sed 's/a/id/e' a.txt",
          "sed -e p -e 'r /etc/passwd' a.txt",
          "sed 's/[/]/p/w b.txt' a.txt",
        ]),
        unknown(
          (run) => run.values('-i --in-place').some((suffix) => /[/*]/.test(suffix)),
          'Edits files in place, and writes copies elsewhere',
          "sed -i'../*' p a.txt",
        ),
        changes('-i=? --in-place=?', 'Edits files in place', "sed -i 's/a/b/' a.txt", {
          operands: (run) => [...named('reads', sedFiles(run)), ...named('writes', sedFiles(run))],
          overwrites: true,
          counterexamples: ["sed -i 's/a/b/' src/*.js"],
        }),
      ],
      counterexamples: ['sed -f a.txt b.txt', 'sed p secret-link'],
    },
  ),
  reads('awk', 'Only reads files', ["awk '{print $1}' a.txt", "awk -F, 'NR>1 {n+=$2} END {print n}' a.txt"], {
    utility: true,
    flags: '-F=',
    flagsFirst: true,
    operands: filesAfterScript,
    cases: [
      unknown(awkReachesOut, 'Runs an awk program that may open files or run programs', [
        `awk 'BEGIN {system("id")}'`,
        `awk '{print > "b.txt"}' a.txt`,
        `awk 'BEGIN {print ENVIRON["TOKEN"]}'`,
      ]),
    ],
  }),
  reads('jq', 'Only reads files', ['jq . package.json', 'jq -r .env.name package.json'], {
    flags: '-c -C -e -j -M -n -r -R -s -S --compact-output --raw-output --slurp --sort-keys --tab',
    operands: filesAfterScript,
    cases: [
      unknown(jqReachesOut, 'Runs a jq filter that reads the environment or other files', [
        'jq -n env',
        "jq -n '$ENV'",
      ]),
    ],
    counterexamples: ['jq --rawfile a secret-link -n .', 'jq -f a.txt'],
  }),
];
