import { expect, test } from 'vitest';
import { credentialsInEnvironment } from '../../src/config/config-secrets';
import { isCredential } from '../../src/secrets/credentials';
import { MASK, Redactor } from '../../src/secrets/redaction';

// Built from parts, so that no secret scanner takes this file for a leak.
const filler = (length) => 'A1B2C3D4E5'.repeat(10).slice(0, length);

test.each([
  ['GITHUB_TOKEN', 'made-up-secret'],
  ['PGPASSWORD', 'hunter2'],
  ['MYSQL_PWD', 'postgres'],
  ['DB_PASS_PROD', 'correct horse battery staple'],
  ['DB_PASSWORD', '1234'],
  ['SECRET_KEY_BASE', 'made-up-secret'],
  ['MY_KEY_2', 'made-up-secret'],
  ['AUTH_HEADER', 'Bearer made-up'],
  ['KEY_FOR_SIGNING', filler(12)],
  ['AWS_SECRET_ACCESS_KEY', `/${filler(20)}/${filler(18)}`],
])('%s=%s is a credential', (name, value) => {
  expect(credentialsInEnvironment({ [name]: value })).toEqual([value]);
});

test.each([
  ['PWD', '/srv'],
  ['PWD', '/Data/My Project 2'],
  ['SSH_AUTH_SOCK', '/tmp/ssh-A1b2C3d4/agent.7'],
  ['XAUTHORITY', '/run/user/1000/.Xauth'],
  ['GOOGLE_APPLICATION_CREDENTIALS', 'keys/service-account.json'],
  ['SSH_KEY', '~/.ssh/id_ed25519'],
  ['GIT_AUTHOR_NAME', 'ann-lee-2'],
  ['GIT_CONFIG_KEY_0', 'safe.directory'],
  ['GIT_CONFIG_VALUE_0', filler(40)],
  ['AUTH_USER', 'deploy-bot'],
  ['AUTH_SERVICE', 'auth-service'],
  ['AUTH_HEADER', 'X-Api-Key'],
  ['USE_AUTH', 'False'],
  ['MAX_OUTPUT_TOKENS', '128000'],
  ['TOKEN_REFRESH_AFTER', '86400000'],
  ['TOKENIZERS_PARALLELISM', 'false'],
  ['API_KEY', 'your-api-key-here'],
  ['LS_COLORS', 'di=01;34:*.key=00;90:*.pat=01;35'],
  ['BASH_FUNC_f%%', '() { local token=some-default-1; }'],
])('%s=%s is none', (name, value) => {
  expect(credentialsInEnvironment({ [name]: value })).toEqual([]);
});

test('a credential inside a value of any name is found', () => {
  const env = { DATABASE_URL: 'postgres://app:p%40ss-1@db/app', OPTS: '-Xmx1g -Ddb.password=hunter2' };
  expect(new Set(credentialsInEnvironment(env))).toEqual(new Set(['p%40ss-1', 'p@ss-1', 'hunter2']));
});

test.each(['ghp_', 'npm_', 'hf_', 'whsec_', 'ya29.', 'sk_', 'xoxc-', 'dop_v1_', 'pypi-AgE'])(
  'a token that starts with %s is both masked and taken for a credential',
  (opening) => {
    const token = opening + filler(36);
    expect([isCredential('PLAIN', token), new Redactor(() => []).text(token)]).toEqual([true, MASK]);
  },
);
