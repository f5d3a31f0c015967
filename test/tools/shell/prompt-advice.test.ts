import { expect, test } from 'vitest';
import { promptAdvice } from '../../../src/tools/shell/prompt-advice';

test.each([
  "rm: remove regular file 'a'? ",
  "mv: overwrite 'b'? \nafter\n",
  '< rm ... ./a > ? \ndone\n',
  'overwrite b? (y/n [n]) not overwritten\n',
  'Continue? (y/N) ',
  'Apply these changes? [y/n]: ',
  'Enter same passphrase again: ',
])('a command that succeeds after asking %j gets advice', (output) => {
  expect(promptAdvice(output, { failed: false })).toContain('It asked a question');
});

test.each(['', 'What next?\n', 'print("Continue? (y/N) ")\n', 'password: \n', 'remove this line?\nok\n'])(
  '%j is only output',
  (output) => expect(promptAdvice(output, { failed: false })).toBeUndefined(),
);

test.each([
  ['read -p "Deploy? " answer', true],
  ['cd app && read -r -n 1 -p Sure answer; echo done', true],
  ['if read -rsp Password: secret; then login; fi', true],
  ['echo y | read -p "Deploy? " answer', false],
  ['grep "read -p" install.sh', false],
  ['read -r line < file', false],
])('whether %j asks without showing its prompt: %s', (command, asks) => {
  expect(promptAdvice('', { failed: true, command }) !== undefined).toBe(asks);
});
