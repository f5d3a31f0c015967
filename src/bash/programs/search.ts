import { nameMatcher } from '../expansion/globs';
import {
  drastic,
  named,
  orHere,
  reads,
  unknown,
  type Family,
  type Invocation,
  type NamedPath,
} from '../table/entry';

const MAX_NAME_PATTERNS = 12;
const SEARCHES = 'Only searches files';

const hasPatternOperand = (run: Invocation) => !run.has('-e --regexp -f --file --files');
const filesOf = (run: Invocation) => run.operands.slice(hasPatternOperand(run) ? 1 : 0);

const patternFromGlob = (example: string) =>
  unknown(
    (run) => hasPatternOperand(run) && run.unordered.has(run.operands[0] ?? ''),
    'Takes its pattern from one of several file names',
    example,
  );

/** Undefined unless there are patterns, and each is a plain one for a file's name. */
function anyOf(patterns: readonly string[]): ((name: string) => boolean) | undefined {
  if (patterns.length === 0 || patterns.length > MAX_NAME_PATTERNS) return undefined;
  const matchers = patterns.map((pattern) => (/[/{[\\]/.test(pattern) ? undefined : nameMatcher(pattern)));
  return matchers.every((each) => each !== undefined)
    ? (name) => matchers.some((each) => each(name))
    : undefined;
}

function grepPaths(run: Invocation): NamedPath[] {
  if (!run.has('-r -R --recursive')) return named('reads', filesOf(run));
  // Where --include and --exclude are both given, their order decides, so neither is relied on.
  const included = run.has('--exclude') ? undefined : anyOf(run.values('--include'));
  const excluded = run.has('--include') ? undefined : anyOf(run.values('--exclude'));
  const excludedFolder = anyOf(run.values('--exclude-dir'));
  const skips = (name: string, isFolder: boolean) =>
    isFolder ? excludedFolder?.(name) === true : included?.(name) === false || excluded?.(name) === true;
  return named('reads', orHere(filesOf(run)), { recursive: 'all', skips });
}

/** Types that match no file that has a dot first and no extension, as `sh` matches `.env`. */
const PLAIN_TYPES = /^(js|ts|py|rust|go|java|c|cpp|css|html|md|markdown)$/;

/** `*.{js,ts}` gives `*.js` and `*.ts`. */
function extensionsOf(glob: string): string[] {
  const name = glob.replace(/^\*\*\//, '');
  return (
    /^\*\.\{([\w,]+)\}$/
      .exec(name)?.[1]
      ?.split(',')
      .map((extension) => `*.${extension}`) ?? [name]
  );
}

function ripgrepPaths(run: Invocation): NamedPath[] {
  // A glob or a type that matches a hidden or ignored file has it searched.
  const globs = run.values('-g --glob').filter((glob) => !glob.startsWith('!'));
  const included = anyOf(globs.flatMap(extensionsOf));
  const widened =
    run.has('--no-ignore --no-ignore-vcs -u --iglob') ||
    (globs.length > 0 && !included) ||
    !run.values('-t --type').every((type) => PLAIN_TYPES.test(type));
  const narrowed = run.has('--iglob') ? undefined : included;
  const skips = (name: string, isFolder: boolean) => !isFolder && narrowed?.(name) === false;
  const use = run.has('--files') ? 'lists' : 'reads';
  return named(use, orHere(filesOf(run)), {
    recursive: widened ? 'all' : run.has('--hidden -.') ? 'unignored' : 'visible',
    skips,
    restores: included,
  });
}

export const SEARCH: Family = [
  reads(
    'grep|egrep|fgrep',
    SEARCHES,
    ['grep -rn x src', 'grep -E -A2 "a|b" a.txt', "grep -r x --include='*.js'"],
    {
      flags: `-<n> -a -b -c -E -F -G -h -H -i -I -l -L -n -o -P -q -r -s -v -w -x -e= -m= -A= -B= -C= --color=?
      --count --exclude= --exclude-dir= --include= --extended-regexp --fixed-strings --files-with-matches
      --ignore-case --invert-match --line-number --line-buffered --max-count= --only-matching --quiet
      --recursive --regexp= --word-regexp`,
      readFlags: '-f= --file=',
      operands: grepPaths,
      cases: [
        patternFromGlob('grep *.txt'),
        unknown('-R', 'Searches files, and follows links wherever they lead', 'grep -R x .'),
      ],
      counterexamples: [
        'grep -r x ..',
        'grep -e x secret-link',
        'grep -f secret-link a.txt',
        'grep -d recurse x .',
      ],
    },
  ),
  reads('rg', SEARCHES, ['rg -n x src', "rg -g '*.js' x", 'rg --files'], {
    flags: `-. -a -c -F -H -i -I -l -n -N -o -P -q -s -S -u -U -v -w -x -e= -g= -m= -M= -t= -T= -A= -B= -C=
      --after-context= --before-context= --context= --color= --column --count --files --files-with-matches
      --fixed-strings --glob= --heading --hidden --iglob= --ignore-case --json --line-number --max-columns=
      --max-count= --max-depth= --multiline --no-filename --no-heading --no-ignore --no-ignore-vcs
      --no-messages --only-matching --regexp= --smart-case --sort= --stats --type= --type-not= --word-regexp`,
    readFlags: '-f= --file=',
    operands: ripgrepPaths,
    concern: ({ env }) =>
      env.RIPGREP_CONFIG_PATH
        ? { risk: 'reads', summary: 'Searches files with flags from a config' }
        : undefined,
    cases: [
      patternFromGlob('rg *.txt'),
      // ripgrep drops the = of `-f=file` and `-g=glob`.
      unknown(
        (run) => run.values('-f -g').some((value) => value.startsWith('=')),
        'Runs rg with flags that Callkeeper does not know',
        'rg -f=secret-link',
      ),
    ],
    counterexamples: ['rg --pre sh x', 'rg -z x', 'rg -L x', 'rg --hostname-bin=sh x', 'rg --files ..'],
  }),
  { sharedBy: 'find', singleDash: true },
  reads('find', 'Only lists files', ["find . -name '*.ts'", 'find src -type f ! -empty -maxdepth 2'], {
    flags: `-a -and -o -or -not -empty -print -print0 -prune -ls -depth -name= -iname= -path= -ipath= -regex=
      -type= -size= -mtime= -mmin= -maxdepth= -mindepth= -perm= -printf=`,
    readFlags: '-newer=',
    operands: (run) => {
      const starts = orHere(run.operands.filter((word) => !/^[()!]$/.test(word)));
      // GNU find takes a `)` before the expression for a file's name.
      const odd = run.operands.includes(')') && run.disk.stat(')', run.folder) ? [')'] : [];
      return named(run.has('-delete') ? 'writes' : 'lists', [...starts, ...odd], { recursive: 'all' });
    },
    cases: [
      drastic('-delete', 'Deletes every file that it finds', "find . -name '*.js' -delete"),
      unknown(
        '-exec -execdir -ok -okdir',
        'Runs a command on each file that it finds',
        'find . -exec cat {} +',
      ),
    ],
    counterexamples: [
      'find -L .',
      'find . -follow',
      'find . -fprint a.txt',
      'find ..',
      'find -files0-from a.txt',
    ],
  }),
];
