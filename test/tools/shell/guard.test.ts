import { expect, test } from 'vitest';
import { configSchema } from '../../../src/config/schema/config';
import { refuseWastedCall } from '../../../src/tools/shell/guard';

function refusalOf(command, config = {}, viewOffered = true) {
  try {
    return refuseWastedCall(command, { config: configSchema.parse(config), viewOffered });
  } catch (refusal) {
    return refusal;
  }
}

const CASES = {
  sleep: [
    'sleep 1',
    'sleep $DELAY; make',
    '(sleep 2; make)',
    '"/usr/bin/sleep" 0.5h',
    'make; sleep 10.1',
    'make; sleep 6; ls; sleep 6',
    'make && sleep 1m',
    'make; sleep infinity',
    'time nice -n 3 sleep 5',
    'bash -lc "make; sleep 99"',
    'ssh -i key a.invalid -p 22 "sudo sh -c \'sleep 3\'"',
    'if make; then sleep 90; fi',
  ],
  endless: [
    'htop',
    'vi notes.txt',
    'make && sudo nano /etc/hosts',
    'code --wait a',
    'git mergetool',
    'git add -p',
    'git stash push --patch',
    'git clean -id',
    'rm -i a',
    'rm -f -ri a',
    'top -b',
    'top -u nobody',
    'make; /usr/bin/top -d 5',
    'watch -n 2 ls -g',
    'TERM=xterm exec watch date',
    'ssh -t a.invalid -- ssh -tt b.invalid btop',
    'sleep 1; top',
  ],
  search: [
    'grep a b',
    'egrep -c "a|b" c 2>/dev/null',
    'LC_ALL=C timeout 5 /bin/grep -rl a',
    'bash -c "grep a b"',
    'ssh a.invalid ssh b.invalid grep a b',
  ],
  nothing: [
    'yes | git add -p',
    'yes | rm -i a',
    'rm -i -f a',
    'rm -- -i',
    'git stash show -p',
    'git add -p < answers',
    'git log -p',
    'make; sleep 10',
    'for n in 1 2; do sleep 60; done',
    'sleep 300 & echo $!',
    'pause() { sleep 60; }; make',
    'make; timeout 2 sleep 60',
    'sleep 20 | cat',
    'sleep --help',
    'echo sleep 60 top',
    'cat <<END\nsleep 60\nEND',
    'top -bn1',
    'top -l 1',
    'top -b | head',
    'timeout 5 watch ls',
    'watch -g ls',
    'htop --version',
    'vim --version',
    'vim -es -c %s/a/b/ -c wq a',
    'nvim +PlugInstall +qall',
    'emacs --batch -l a.el',
    'code a',
    'command -v top',
    'npm run watch',
    'yes',
    'grep -q a b && make',
    'if grep a b; then :; fi',
    'echo "$(grep a b)"',
    'grep a b > found',
    'grep a <<< "$B"',
    'grep -v a b',
    'grep "$A" b',
    'grep --version',
    'git grep a',
    'find . -exec grep a {} +',
    'echo "unclosed',
    '',
  ],
};

test.each(Object.entries(CASES).flatMap(([rule, lines]) => lines.map((line) => [rule, line])))(
  '%s refuses %j',
  (rule, line) => expect(refusalOf(line)?.guard ?? refusalOf(line) ?? 'nothing').toBe(rule),
);

test.each([
  ['grep -rn FIXME lib/', [{ path: 'lib/', content: 'FIXME' }]],
  ["grep -r 'call(a)'", [{ path: '.', content: 'call(a)' }]],
  ["grep -F 'a.b' c d", ['c', 'd'].map((path) => ({ path, content: 'a.b' }))],
  ["grep 'a\\|b(' c", [{ path: 'c', content: 'a|b\\(', regex: true }]],
  ['grep -iw -e -a -e b c', [{ path: 'c', content: '(?i)\\b(?:-a|b)\\b', regex: true }]],
  [
    "grep -rE 'a+' . --include='*.ts' -A3",
    [{ path: '.', content: 'a+', regex: true, pattern: '*.ts', context: 3 }],
  ],
  ['grep -C 500 a b', [{ path: 'b', content: 'a', context: 100 }]],
  ['grep a lib/*.ts', [{ path: 'lib', pattern: '*.ts', content: 'a' }]],
  ['ssh -p 2200 me@a.invalid grep -r a /srv', [{ path: 'ssh://me@a.invalid:2200/srv', content: 'a' }]],
  ['ssh a.invalid grep -r a lib', [{ path: 'ssh://a.invalid/~/lib', content: 'a' }]],
])('%s is answered with the view call', (line, calls) => {
  expect(refusalOf(line).message).toContain(
    calls.map((call) => `view(${JSON.stringify(call)})`).join(' and '),
  );
});

test('a refusal says what to do instead', () => {
  expect(refusalOf('sleep 60').message).toMatch(/job_wait.*until CHECK/);
  expect(refusalOf('htop').message).toContain('top -b -n 1');
});

test('each rule follows the config', () => {
  for (const rule of ['sleep', 'endless', 'search']) {
    expect(refusalOf(CASES[rule][0], { guards: { [rule]: false } })).toBeUndefined();
  }
  expect(refusalOf('grep a b', {}, false)).toBeUndefined();
  expect(refusalOf('make; sleep 20', { jobs: { shellPromoteSeconds: 20 } })).toBeUndefined();
});
