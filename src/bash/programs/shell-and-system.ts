import {
  anyOperand,
  changes,
  drastic,
  each,
  named,
  reads,
  unknown,
  type Family,
  type Invocation,
} from '../table/entry';

const programPaths = ({ operands }: Invocation) =>
  named(
    'lists',
    operands.filter((name) => name.includes('/')),
  );
const isFileTest = ({ operands }: Invocation) => operands.length <= 2;

const BUILTINS = each({ utility: true }, [
  reads('cd', 'Only changes folder', 'cd src', {
    operands: ({ operands, env }) => named('lists', operands.length > 0 ? operands : [env.HOME ?? '/']),
    counterexamples: ['cd', 'cd ..', 'cd outside-link'],
  }),
  reads('exit', 'Only ends the shell', 'exit 1', { operands: 'text' }),
  reads('pwd', 'Only prints the working folder', 'pwd', { flags: '-L -P' }),
  reads('true|false|:', 'Does nothing', 'true'),
  reads('echo', 'Only prints text', ['echo ---', 'echo -n "exit $?"'], {
    anyFlags: true,
    operands: 'text',
    counterexamples: ['echo $TOKEN', 'echo $(ls)', 'echo x > a.txt'],
  }),
  reads('printf', 'Only prints text', "printf '%s\\n' a b", {
    flagsFirst: true,
    operands: 'text',
    cases: [unknown(anyOperand(/%[^a-zL%]*[hlLjzt]*n/), 'Sets a variable with printf', "printf '%n' PATH")],
    counterexamples: ['printf -v PATH .'],
  }),
  reads('test', 'Only checks a file', 'test -f a.txt', {
    flags: '-e -f -d -r -s -x -L',
    operands: 'lists',
    counterexamples: ["test -v 'a[$(id)]'"],
  }),
  reads('[', 'Only checks a file', '[ -d src ]', {
    flags: '-e -f -d -r -s -x -L',
    operands: ({ operands }) => named('lists', operands.slice(0, -1)),
    cases: [unknown((run) => !isFileTest(run), 'Makes a test that Callkeeper does not know', '[ a -nt b ]')],
  }),
  reads('set', 'Only sets when the shell stops', ['set -e', 'set -euo pipefail'], {
    flags: '-e -u -o=',
    detachedValues: true,
    cases: [
      unknown(
        (run) => !run.has('-e -u -o') || run.values('-o').some((name) => name !== 'pipefail'),
        "Prints or changes the shell's settings",
        ['set', 'set -o noglob'],
      ),
    ],
  }),
  reads('which|type', 'Only finds a program', 'which node', {
    flags: '-a',
    operands: programPaths,
  }),
  unknown('command', 'Runs a command through command', 'command ls', {
    flagsFirst: true,
    operands: programPaths,
    cases: [reads('-v -V', 'Only finds a program', 'command -v node')],
  }),
  reads('basename|dirname', 'Only prints text', 'basename src/a.js', { operands: 'text' }),
  reads('seq', 'Only prints numbers', 'seq 1 3', { operands: 'text' }),
  reads('sleep', 'Only waits', 'sleep 0', { operands: 'text' }),
  reads('date', 'Only prints the time', ['date', 'date -u +%F'], {
    flags: '-u -R',
    operands: 'text',
    cases: [drastic(anyOperand(/^[^+]/), "Sets the machine's clock", 'date 01010000')],
  }),
  reads('uname', 'Only names the system', 'uname -a', { flags: '-a -s -r -m' }),
  reads('whoami|nproc', 'Only names the system', 'whoami'),
]);

const WRAPPERS = each({ flagsFirst: true, utility: true }, [
  reads('timeout', 'Limits the time of a command', 'timeout 5 ls', {
    flags: '-k= -s= --signal= --kill-after= --preserve-status --foreground',
    runs: { as: 'program', from: 1 },
    counterexamples: ['timeout 5 rm a.txt', 'timeout 5 ./ls'],
  }),
  reads('nice', 'Lowers the priority of a command', 'nice -n 5 ls', {
    flags: '-n=',
    runs: { as: 'program' },
  }),
  reads('env|cross-env', 'Sets variables for a command', 'env NO_COLOR=1 ls', {
    projectTool: true,
    runs: { as: 'program' },
    cases: [
      unknown(
        (run) => run.operands.every((word) => word.includes('=')),
        'Prints the environment, which may hold secrets',
        'env',
      ),
    ],
    counterexamples: ['env PATH=. ls', 'env -C / ls', "env -S 'rm a.txt'"],
  }),
]);

const SYSTEM = each({ utility: true, anyFlags: true, operands: 'text' }, [
  unknown('printenv', 'Prints the environment, which may hold secrets', 'printenv'),
  reads('ps', 'Lists the processes of this machine', 'ps aux', { looksOutside: true, operands: 'key' }),
  reads('pgrep|lsof|netstat|df|free|uptime|id', 'Looks at the state of this machine', 'lsof -i :3000', {
    looksOutside: true,
  }),
  changes('kill', 'Stops process %s', 'kill 1234', {
    operands: 'key',
    cases: [
      drastic(
        ({ operands }) => operands.length === 0 || operands.some((word) => !/^([1-9]\d+|%\d)$/.test(word)),
        'Stops whole groups of processes',
        ['kill -9 -1', 'kill 0'],
      ),
    ],
    counterexamples: ['kill 4321', 'kill -9 1234', 'kill 1234 -1'],
  }),
  drastic('pkill|killall', 'Stops every process that matches %s', 'pkill -f node'),
  drastic('shutdown|reboot|halt|poweroff', 'Shuts this machine down', 'reboot'),
  drastic(
    'mount|umount|fdisk|parted|mkfs|mkfs.ext4|diskutil',
    "Changes this machine's disks",
    'mkfs /dev/sda',
  ),
  drastic('crontab', "Can replace this user's scheduled jobs", 'crontab -r'),
  drastic(
    'systemctl|launchctl start|stop|restart|enable|disable|mask|load|unload',
    "Changes this machine's services",
    'systemctl stop nginx',
  ),
  drastic(
    'apt|apt-get|brew|dnf|yum|apk install|add|remove|uninstall|purge|del|upgrade|autoremove',
    'Changes the software of this whole machine',
    'brew install jq',
  ),
]);

export const SHELL_AND_SYSTEM: Family = [...BUILTINS, ...WRAPPERS, ...SYSTEM];
