import fc from 'fast-check';
import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { fillCommand } from '../../src/health/verifier-command';

const awkward = fc.string({
  unit: fc.constantFrom(...`'"\\$\`;|&()*? \n#/@:.aé`, '${args.v}', '$(echo x)', 'CALLKEEPER_VALUE_0_'),
  maxLength: 12,
});
const filling = (template, v) => () => fillCommand(template, { args: { v } }, () => 'bash');

function printed(template, v) {
  const { command, args, env } = filling(template, v)();
  return execFileSync(command, args, { env: { ...process.env, ...env }, encoding: 'utf8' });
}

test('a value stays one piece of text inside any quoting', () => {
  const words = [
    '${args.v}',
    '"x${args.v}"',
    "'x${args.v}'",
    `"$(printf '%s.' x\${args.v})"`,
    '"$(case a in a) printf %s. "${args.v}";; esac)"',
  ];
  const template = `# it's a comment\nprintf '<%s>' ${words.join(' ')}`;
  fc.assert(
    fc.property(
      awkward,
      (v) => void expect(printed(template, v)).toBe(`<${v}><x${v}><x${v}><x${v}.><${v}.>`),
    ),
    { numRuns: 30 },
  );
});

test.each([
  [['sh', '-c', 'printf %s "$1"', 'sh', '${args.v}']],
  [['nice', 'printf', '%s', '${args.v}']],
  ['if true; then printf %s ${args.v} | cat; fi'],
])('%j passes any text on as an argument', (template) => {
  expect(printed(template, `it's; "a" $b`)).toBe(`it's; "a" $b`);
});

test.each([
  ["sh -c 'test -f ${args.v}'"],
  ['/bin/bash -e -lc "cat ${args.v}"'],
  ['eval cat ${args.v}'],
  ['ssh box.invalid cat ${args.v}'],
  ['echo cat ${args.v} | nice sh'],
  ['flock lock -c "cat ${args.v}"'],
  [['sh', '-c', 'cat ${args.v}']],
  [['npx', '-c', 'cat ${args.v}']],
  [['cmd.exe', '/c', 'type', '${args.v}']],
])('%j is read again by a shell, and takes only a plain value', (template) => {
  expect(filling(template, 'a b')).toThrow(/nested shell/);
  expect(filling(template, 'out/é.txt')).not.toThrow();
});

test.each([
  [`sqlite3 app.db "select version from pages where title = '\${args.v}'"`],
  [['node', '-e', "fs.statSync('${args.v}')"]],
  [['docker', 'exec', 'app', 'sh', '-c', 'cat "${args.v}"']],
])('%j may be code in any language, and takes only words', (template) => {
  for (const v of ["it's", 'a; b', '$(a)', 'a\nb', 'a\\']) expect(filling(template, v)).toThrow(/of its own/);
  expect(filling(template, 'Fix the login')).not.toThrow();
});

test.each([
  ['${args.v} x', /program/],
  ['true && ./checks/${args.v}', /program/],
  ['if ${args.v}; then true; fi', /program/],
  ['timeout 5 ${args.v}', /program/],
  [['${args.v}'], /program/],
  [['env', '${args.v}'], /program/],
  [['sh', '-c', '${args.v}'], /program/],
  ['test $((1 + ${args.v})) = 2', /only in a command's arguments/],
  ['x=${args.v}; $x', /only in a command's arguments/],
  ['cat <<END\n${args.v}\nEND', /only in a command's arguments/],
  ['test -f "out\\${args.v}"', /backslash/],
])('%j is refused whatever the value', (template, reason) => {
  expect(filling(template, 'true')).toThrow(reason);
});

test('a value cannot become an option', () => {
  for (const template of [['git', 'log', '${args.v}'], 'npm test -- ""${args.v}'])
    for (const v of ['--output=x', '-5x']) expect(filling(template, v)).toThrow(/option/);
  expect(filling(['git', 'log', '${args.v}'], -5)().args).toEqual(['log', '-5']);
  expect(filling(['git', 'log', '--grep=${args.v}'], "-it's")().args).toEqual(['log', "--grep=-it's"]);
});
