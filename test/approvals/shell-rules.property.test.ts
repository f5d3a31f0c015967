import fc from 'fast-check';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { approvalsWith } from '../fixtures/approvals';

const quote = (text) => `'${text.replaceAll("'", `'\\''`)}'`;
const ONLY_OK = { allowReadOnlyCommands: false, rules: [{ command: 'ok *', decision: 'allow' }] };
const ALL_BUT_BAD = { default: 'allow', rules: [{ command: 'bad *', decision: 'deny' }] };

const syntax = [
  (inner) => `ok; ${inner}`,
  (inner) => `ok a && ${inner}`,
  (inner) => `${inner}\nok`,
  (inner) => `ok | { ${inner}\n}`,
  (inner) => `( ${inner}\n) &\nok`,
  (inner) => `ok "a$( ${inner}\n)"`,
  (inner) => `ok <( ${inner}\n)`,
  (inner) => `ok \${a:-$( ${inner}\n)}`,
  (inner) => `ok <<< "$( ${inner}\n)"`,
  (inner) => `if ok; then ${inner}\nfi`,
  (inner) => `for a in 1; do ${inner}\ndone`,
  (inner) => `case a in a) ${inner}\n;; esac`,
];
const wrappers = [
  (inner) => `sh -c ${quote(inner)}`,
  (inner) => `sudo -u app /bin/bash -ec ${quote(inner)}`,
  (inner) => `eval ${quote(inner)}`,
  (inner) => `ssh box.invalid ${quote(inner)}`,
  (inner) => `env A=1 timeout 5 bash <<< ${quote(inner)}`,
];
const nested = (cores, layers) =>
  fc
    .tuple(fc.constantFrom(...cores), fc.array(fc.constantFrom(...layers), { maxLength: 5 }))
    .map(([core, chosen]) => chosen.reduce((inner, layer) => layer(inner), core));

test('no nesting gets a command past a rule that does not cover it', () => {
  const [allowing, denying] = [approvalsWith(ONLY_OK), approvalsWith(ALL_BUT_BAD)];
  const bad = nested(['bad', 'b"a"d x', '\\bad', '/opt/bad ok', 'nohup bad'], [...syntax, ...wrappers]);
  fc.assert(
    fc.property(bad, (line) => {
      expect(allowing.verdict(allowing.shell(line))).toBe('asks');
      expect(denying.verdict(denying.shell(line))).toBe('denied');
    }),
    { numRuns: 500 },
  );
});

test('the same nestings of a covered command are allowed', () => {
  const { shell, verdict } = approvalsWith(ONLY_OK);
  fc.assert(
    fc.property(nested(['ok', "ok 'bad; bad'"], syntax), (line) => {
      expect(verdict(shell(line))).toBe('allowed');
    }),
    { numRuns: 300 },
  );
});

// Bash itself is the judge here. `ok` and `bad` are shell functions, and no program is on the PATH.
const PIECES = [
  'ok ',
  ' bad ',
  ' bad ',
  ' ',
  ';',
  '\n',
  '\\',
  '\\\n',
  '"',
  "'",
  '`',
  '$',
  '$(',
  '(',
  ')',
  '${a:-',
  '${a#',
].concat([
  '{',
  '}',
  '#',
  '|',
  '&&',
  '<<E\n',
  '\nE\n',
  "$'",
  '<(',
  '>',
  '!',
  '[',
  ']',
  '=',
  '$((',
  '))',
  '\r',
  '*',
]);
const JUDGE = `
  ok() { :; }
  bad() { echo "$n bad" >> "$LOG"; }
  command_not_found_handle() { echo "$n other" >> "$LOG"; }
  PATH=/nonexistent n=0
  while IFS= read -r -d '' line; do (eval "$line"; wait) < /dev/null; n=$((n + 1)); done
  exit 0`;

test.each([
  ['an allow rule', ONLY_OK, /bad|other/],
  ['a deny rule', ALL_BUT_BAD, /bad/],
])('Bash runs nothing more than %s let through', (_, config, forbidden) => {
  const { shell, verdict, folder, root } = approvalsWith(config);
  const soup = fc.array(fc.constantFrom(...PIECES), { minLength: 2, maxLength: 9 });
  const lines = fc
    .sample(soup, Number(process.env.FUZZ_RUNS ?? 8000))
    .map((pieces) => `ok ${pieces.join('')}`)
    .filter((line) => line.includes('bad') && verdict(shell(line)) === 'allowed');
  expect(lines.length).toBeGreaterThan(100);

  const log = join(root, 'log');
  const input = [...lines, 'bad'].map((line) => `${line}\0`).join('');
  const env = { LOG: log, PATH: process.env.PATH };
  execFileSync('bash', ['--norc', '-c', JUDGE], { cwd: folder, env, input, stdio: 'pipe' });
  const ran = readFileSync(log, 'utf8')
    .split('\n')
    .filter((entry) => forbidden.test(entry));
  expect(ran.map((entry) => lines[Number.parseInt(entry)] ?? 'the control')).toEqual(['the control']);
  if (config === ONLY_OK) expect(readdirSync(folder)).toEqual([]);
});
