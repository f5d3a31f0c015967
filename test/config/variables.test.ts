import { join } from 'node:path';
import { expect, test } from 'vitest';
import { helperSchema } from '../../src/config/schema/helper';
import { Secrets } from '../../src/secrets/secrets';
import { expandHelper, expandText } from '../../src/config/variables';
import { home, put } from './home';

async function setting() {
  const space = home();
  const secrets = new Secrets(space);
  await secrets.set('a', 'secret-a');
  await secrets.set('oauth:x', 'internal');
  const env = { SET: 'set', EMPTY: '', NESTED: '${secret:a}', API_TOKEN: 'from-the-shell' };
  return { ...space, secrets, context: { folder: space.folder, env, secrets } };
}

test('fills in each kind of variable, once', async () => {
  const { context, folder, user } = await setting();
  const cases = {
    '${secret:a} ${input:a}': 'secret-a secret-a',
    '${SET} ${env:SET} [${EMPTY}]': 'set set []',
    '${SET:-d} ${EMPTY:-d} ${UNSET:-http://d}': 'set d http://d',
    '${workspaceFolder}${/}${workspaceFolderBasename} ${userHome}': `${folder}/work ${user}`,
    '$${SET} $SET ${a[0]} $&': '${SET} $SET ${a[0]} $&',
    '${NESTED}': '${secret:a}',
  };
  for (const [text, expected] of Object.entries(cases))
    expect(await expandText(text, 'h', context)).toBe(expected);
});

test.each([
  [{ args: ['${UNSET}'] }, /h needs the environment variable UNSET.*login shell/],
  [{ env: { K: '${secret:b}' } }, /h needs the secret "b".*callkeeper secret set b/],
  [{ env: { K: '${secret:oauth:x}' } }, /a secret's name/],
  [{ envFile: '/no/such/.env' }, /h needs its envFile \/no\/such\/.env/],
  [{ cwd: '${workspaceFolder}' }, /Open a folder/],
])('names what is missing, and the fix (%#)', async (more, message) => {
  const { context } = await setting();
  const helper = helperSchema.parse({ command: 'x', ...more });
  await expect(expandHelper('h', helper, { ...context, folder: undefined })).rejects.toThrow(message);
});

test('a helper gets what it names and no more', async () => {
  const { context, folder, user } = await setting();
  put(
    join(folder, '.env'),
    '\uFEFFDB_PASSWORD="from the file"\r\n# note\r\nBOTH=file\r\nSLY=${secret:a}\r\n',
  );
  const helper = helperSchema.parse({
    command: '~/bin/x',
    args: ['${BOTH}', '${SET}'],
    env: { BOTH: 'config', KEY: '${API_TOKEN}' },
    envFile: '.env',
    cwd: 'sub',
  });
  const { command, args, cwd, env } = await expandHelper('h', helper, context);
  expect({ command, args, cwd, env }).toEqual({
    command: join(user, 'bin/x'),
    args: ['${BOTH}', 'set'],
    cwd: join(folder, 'sub'),
    env: { DB_PASSWORD: 'from the file', BOTH: 'config', SLY: '${secret:a}', KEY: 'from-the-shell' },
  });
});
