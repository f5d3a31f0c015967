import type { Command, Setting } from './parse';
import { hasOption, optionValues, readOptions, type OptionSyntax } from './options';
import { HOLE, isLiteral, joinWords, programName, UNKNOWN_WORD, type Word } from './words';

/** What a wrapper, such as `sudo` or `sh -c`, runs. */
export interface Wrapped {
  /** Each is a program with its arguments. */
  readonly commands?: (readonly Word[])[];
  /** Source for a shell. */
  readonly script?: Word;
  readonly setting?: Setting;
  /** Where it runs, as `[user@]host[:port]`. */
  readonly remote?: string;
  /** An unknown option or an expansion means that it may run something other than what is listed. */
  readonly doubtful?: boolean;
}

type Unwrap = (args: readonly Word[], input: Word | undefined) => Wrapped | undefined;

interface PrefixSyntax extends OptionSyntax {
  /** How many operands of its own come before the command. */
  readonly operands?: number;
  /** Options whose value is shell source. */
  readonly source?: string[];
  /** Options with which it runs nothing. */
  readonly runsNothingWith?: string[];
  /** With no command it may start a shell, which runs its input. */
  readonly opensShell?: boolean;
  readonly setting?: Setting;
}

/** A program that takes options and variables, and then a command. */
function prefix(syntax: PrefixSyntax): Unwrap {
  return (args, input) => {
    const options = readOptions(args, syntax);
    const { operands: own = 0, source = [], runsNothingWith = [], setting } = syntax;
    if (hasOption(options, 'help', 'version', ...runsNothingWith)) return undefined;
    const start = options.operands.findIndex(({ text }, at) => at >= own && !/^(\w+=|--?$)/.test(text));
    const words = start < 0 ? [] : options.operands.slice(start);
    const doubtful = options.doubtful || !options.operands.slice(0, start < 0 ? own : start).every(isLiteral);

    const [script] = optionValues(options, ...source);
    if (script) return { script: joinWords([script, ...words], ' '), doubtful };
    // flock takes its -c after the file.
    if (/^(-c|--command)$/.test(words[0]?.text ?? '')) return { script: words[1], doubtful };
    if (words.length > 0) return { commands: [words], setting, doubtful };
    return syntax.opensShell ? fromInput(input) : { doubtful };
  };
}

function fromInput(input: Word | undefined): Wrapped {
  return { script: input ?? UNKNOWN_WORD };
}

/** A script file is not read, and counts as any other program. Standard input and devices are exceptions. */
function fromFile(file: Word | undefined, input: Word | undefined): Wrapped | undefined {
  if (!file || /^(-|\/dev\/stdin)$/.test(file.text)) return fromInput(input);
  return isLiteral(file) && !/^\/(dev|proc)\//.test(file.text) ? undefined : { doubtful: true };
}

const shell: Unwrap = (args, input) => {
  const dashed = args.map((word) =>
    /^\+[a-zA-Z]+$/.test(word.text) ? { ...word, text: `-${word.text.slice(1)}` } : word,
  );
  const options = readOptions(dashed, {
    short: 'abcefhiklmnprstuvxBCEHPTo:O:',
    long: 'login noprofile norc posix rcfile: init-file:',
  });
  const [first] = options.operands;
  if (hasOption(options, 'help', 'version')) return undefined;
  if (hasOption(options, 'c')) return { script: first, doubtful: options.doubtful || first?.text === '-' };
  if (options.doubtful) return { doubtful: true };
  return hasOption(options, 's') ? fromInput(input) : fromFile(first, input);
};

const ssh: Unwrap = (args, input) => {
  const syntax = { short: '46AaCfGgKkMNnqsTtVvXxYyB:b:c:D:E:e:F:I:i:J:L:l:m:O:o:P:p:Q:R:S:W:w:' };
  const before = readOptions(args, syntax);
  const [destination, ...others] = before.operands;
  if (!destination) return undefined;
  // OpenSSH reads options again after the destination.
  const after = readOptions(others, syntax);
  const options = { ...after, given: [...before.given, ...after.given] };
  const [user] = optionValues(options, 'l');
  const [port] = optionValues(options, 'p');
  const runsMore = optionValues(options, 'o').some(({ text }) => /command/i.test(text));
  return {
    ...(after.operands.length > 0 ? { script: joinWords(after.operands, ' ') } : fromInput(input)),
    remote: `${user ? `${user.text}@` : ''}${destination.text.replace(/^ssh:\/\//, '')}${port ? `:${port.text}` : ''}`,
    doubtful: before.doubtful || after.doubtful || runsMore || !isLiteral(destination),
  };
};

function withPlaceholder(words: readonly Word[], placeholder: string): Word[] {
  return words.map(({ text, shape }) => ({ text, shape: shape.replaceAll(placeholder, HOLE) }));
}

const xargs: Unwrap = (args) => {
  const options = readOptions(args, {
    short: '0oprtxa:d:E:I:L:n:P:s:',
    long: 'null no-run-if-empty verbose arg-file: delimiter: max-args: max-procs:',
  });
  if (options.operands.length === 0) return undefined;
  const [placeholder] = optionValues(options, 'I', 'replace');
  const words = placeholder?.text
    ? withPlaceholder(options.operands, placeholder.text)
    : [...options.operands, UNKNOWN_WORD];
  return { commands: [words], setting: 'loop', doubtful: options.doubtful };
};

const find: Unwrap = (args) => {
  const commands: Word[][] = [];
  let open: Word[] | undefined;
  for (const word of args) {
    if (!open) {
      if (/^-(exec|ok)(dir)?$/.test(word.text)) commands.push((open = []));
    } else if (word.text === ';' || (word.text === '+' && open.at(-1)?.text === '{}')) open = undefined;
    else open.push(...withPlaceholder([word], '{}'));
  }
  return commands.length > 0 ? { commands, setting: 'loop' } : undefined;
};

const watch: Unwrap = (args) => {
  const options = readOptions(args, {
    short: 'bcCdegprtwxn:q:',
    long: 'interval: equexit: differences chgexit',
  });
  const { operands, doubtful } = options;
  const runs = hasOption(options, 'x') ? { commands: [operands] } : { script: joinWords(operands, ' ') };
  return { ...runs, setting: 'loop', doubtful };
};

/** su and script: a shell, given its source by -c anywhere among the arguments. */
function shellOpener(short: string): Unwrap {
  return (args, input) => {
    const options = readOptions(args, { short, long: 'command: login quiet', anywhere: true });
    const script = optionValues(options, 'c', 'command').at(-1);
    return { ...(script ? { script } : fromInput(input)), doubtful: options.doubtful };
  };
}

const source: Unwrap = ([file], input) => fromFile(file, input);
const withoutDashes = (args: readonly Word[]) => (args[0]?.text === '--' ? args.slice(1) : args);
const notFollowed: Unwrap = (args) => (args.length > 0 ? { doubtful: true } : undefined);
const packageRunner = prefix({
  short: 'yqp:c:',
  long: 'yes no no-install package: call:',
  source: ['c', 'call'],
});

const WRAPPERS = new Map<string, Unwrap>(
  Object.entries({
    ...Object.fromEntries(['sh', 'bash', 'dash', 'ash', 'zsh', 'ksh', 'fish'].map((name) => [name, shell])),
    '.': source,
    alias: notFollowed,
    builtin: prefix({ short: '' }),
    bunx: packageRunner,
    busybox: prefix({ short: '' }),
    caffeinate: prefix({ short: 'dimsut:w:' }),
    chroot: prefix({ short: '', operands: 1, opensShell: true }),
    chrt: prefix({ short: 'abdfiorRv', operands: 1 }),
    command: prefix({ short: 'pvV', runsNothingWith: ['v', 'V'] }),
    'cross-env': prefix({ short: '' }),
    doas: prefix({ short: 'nsu:C:', opensShell: true }),
    env: prefix({
      short: '0ivu:C:S:',
      long: 'ignore-environment unset: chdir: split-string:',
      source: ['S', 'split-string'],
    }),
    eval: (args) => ({ script: joinWords(withoutDashes(args), ' ') }),
    exec: prefix({ short: 'cla:' }),
    find,
    flock: prefix({ short: 'Fnosuxew:E:', long: 'nonblock shared exclusive timeout: wait:', operands: 1 }),
    hash: notFollowed,
    ionice: prefix({ short: 'tc:n:' }),
    nice: prefix({ short: '0123456789n:', long: 'adjustment:' }),
    nohup: prefix({ short: '' }),
    npx: packageRunner,
    nsenter: notFollowed,
    parallel: notFollowed,
    pkexec: prefix({ short: '', long: 'user:', opensShell: true }),
    runuser: prefix({ short: 'u:g:c:', source: ['c'], opensShell: true }),
    script: shellOpener('aefqc:'),
    setsid: prefix({ short: 'cfw', long: 'fork wait' }),
    source,
    ssh,
    sshpass: prefix({ short: 'evp:f:d:P:' }),
    stdbuf: prefix({ short: 'i:o:e:', long: 'input: output: error:' }),
    strace: prefix({ short: 'cfqtTe:o:p:s:' }),
    su: shellOpener('lmpc:s:g:'),
    sudo: prefix({
      short: 'AbBEHiknPsSC:D:g:h:p:R:T:u:U:',
      long: 'login shell preserve-env non-interactive user: group: chdir:',
      runsNothingWith: ['l', 'v', 'V'],
      opensShell: true,
    }),
    taskset: prefix({ short: 'ac', long: 'cpu-list', operands: 1 }),
    time: prefix({ short: 'aplqvf:o:', long: 'verbose format: output:' }),
    timeout: prefix({
      short: 'vk:s:',
      long: 'foreground preserve-status kill-after: signal:',
      operands: 1,
      setting: 'timed',
    }),
    trap: (args) => ({ script: withoutDashes(args)[0], setting: 'deferred' }),
    unbuffer: prefix({ short: 'p' }),
    unshare: prefix({ short: 'cfimnpruCU', opensShell: true }),
    watch,
    xargs,
    'xvfb-run': prefix({ short: 'ae:f:n:s:w:', long: 'auto-servernum' }),
  } satisfies Record<string, Unwrap>),
);

/** Package managers are wrappers only under these subcommands. */
const RUNS_PROGRAM = /^((npm|pnpm|yarn|bundle) (exec|x|dlx)|(uv|poetry|pipenv|pipx) run)$/;

/** Looks one level into a command. Undefined if it runs no other command that we know of. */
export function unwrap({ words: [program, ...args], input }: Command): Wrapped | undefined {
  const name = programName(program?.text ?? '');
  if (RUNS_PROGRAM.test(`${name} ${args[0]?.text}`)) return packageRunner(args.slice(1), input);
  return WRAPPERS.get(name)?.(args, input);
}
