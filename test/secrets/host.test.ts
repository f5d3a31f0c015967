import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { JobLogs } from '../../src/processes/job-logs';
import { MASK } from '../../src/secrets/redaction';
import { Secrets } from '../../src/secrets/secrets';
import { put } from '../config/home';
import { readFiles } from '../fixtures/live-folders.mjs';
import { hosted } from '../fixtures/own-host';
import { jobOf } from '../fixtures/served-host';

async function open(helpers = {}, options = {}) {
  const own = await hosted(helpers, options);
  onTestFinished(async () => {
    await own.stop();
    vi.unstubAllEnvs();
  });
  return own;
}

/** The files under `folder` that hold `text`, as it is or in base64. */
function filesWith(folder, text) {
  const decoded = (content) => content.match(/[A-Za-z0-9+/]{12,}/g)?.map((run) => Buffer.from(run, 'base64'));
  return Object.entries(readFiles(folder))
    .filter(([, content]) => [content, ...(decoded(content) ?? [])].some((form) => form.includes(text)))
    .map(([name]) => name);
}

test('the first call masks the secrets of every source, though no helper has started', async () => {
  vi.stubEnv('SHELL', '/bin/sh');
  vi.stubEnv('DEPLOY_TOKEN', 'made-up-inherited');
  vi.stubEnv('PLAIN_NAME', 'made-up-referenced');
  const headers = { Authorization: 'Bearer ${env:PLAIN_NAME}' };
  const own = await open({
    local: { command: 'x', args: ['--api-key', 'made-up-literal'], envFile: '.env', disabled: true },
    remote: { url: 'https://example.invalid/mcp', headers, disabled: true },
  });
  put(join(own.env.HOME, '.profile'), 'export NPM_TOKEN=made-up-login\n');
  put(join(own.folder, '.env'), 'DB_PASSWORD=made-up-file\nMODE=plain-value-1\n');
  const elsewhere = new Secrets(own);
  await elsewhere.set('late', 'made-up-stored');
  await elsewhere.set('oauth:x', JSON.stringify({ version: 1, tokens: { access_token: 'made-up-oauth' } }));
  const secrets = ['inherited', 'referenced', 'literal', 'login', 'file', 'stored', 'oauth'];
  const values = [...secrets.map((name) => `made-up-${name}`), own.host.profiles.ensure('agent').token];
  put(join(own.folder, 'note'), `${values.join(' ')} plain-value-1`);
  const { text } = await own.call('view', { path: 'note' });
  expect(text).toContain(`|${`${MASK} `.repeat(values.length)}plain-value-1`);
});

test('a result waits for a slow login shell, and masks its credentials', async () => {
  const own = await open();
  put(join(own.env.HOME, '.profile'), 'sleep 3.5; export NPM_TOKEN=made-up-login\n');
  put(join(own.folder, 'note'), 'made-up-login');
  expect((await own.call('view', { path: 'note' })).text).toContain(`|${MASK}`);
});

test("a credential that only an agent's own login shell sets is masked", async () => {
  const own = await open();
  put(join(own.env.HOME, '.profile'), '[ -z "$CLIENT" ] || export NPM_TOKEN=made-up-$CLIENT\n');
  await own.host.processes.environmentOf({ ...own.env, CLIENT: 'client' });
  put(join(own.folder, 'note'), 'made-up-client');
  expect((await own.call('view', { path: 'note' })).text).toContain(`|${MASK}`);
});

test("a secret that another window puts in SecretStorage is masked in the next call's result", async () => {
  const vault = new Map();
  const editorVault = { get: async (name) => vault.get(name), set: async (...entry) => vault.set(...entry) };
  const own = await open({}, { secrets: { editorVault } });
  await new Secrets({ paths: own.paths, editorVault }).set('late', 'made-up-vault');
  put(join(own.folder, 'note'), 'made-up-vault');
  expect((await own.call('view', { path: 'note' })).text).toContain(`|${MASK}`);
});

test('no store holds a secret, also one learnt while the job ran, and undo restores it', async () => {
  vi.stubEnv('DEPLOY_TOKEN', 'made-up-inherited');
  const own = await open({}, { config: { jobs: { shellPromoteSeconds: 0.01 } } });
  const waitFor = (file) => `until [ -e ${file} ]; do sleep 0.02; done`;
  const command = `: made-up-inherited; printf made-up-inh; ${waitFor('go')}; echo erited; cat go >&2`;
  const job = jobOf((await own.call('shell', { command })).result);
  await own.host.logs.until(job, 'made-up-inh', AbortSignal.timeout(60_000));
  expect(filesWith(own.paths.state, 'made-up-inherited')).toEqual([]);

  await new Secrets(own).set('late', 'made-up-stored');
  put(join(own.folder, 'go'), 'made-up-stored\n');
  expect((await own.call('job_wait', { job })).text).toContain(`${MASK}\n${MASK}\n`);

  const file = put(join(own.folder, 'settings'), 'TOKEN=made-up-stored\nA=1\n');
  const edit = (command, more?) => own.call('text_editor', { command, path: 'settings', ...more });
  await edit('str_replace', { old_text: 'A=1', new_text: 'A=2' });
  expect(readFileSync(file, 'utf8')).toContain('A=2');
  expect(filesWith(own.paths.state, 'made-up')).toEqual([]);
  await edit('undo_edit');
  expect(readFileSync(file, 'utf8')).toBe('TOKEN=made-up-stored\nA=1\n');
});

test('a secret that is stored after a command printed it leaves the log', async () => {
  const own = await open();
  const { record } = await own.call('shell', { command: 'echo one made-up-later two' });
  // This reader knows no secret, so it shows what is stored.
  const logs = new JobLogs({ paths: own.paths, config: () => own.host.config.current });
  const stored = () => logs.tail(record().call_id);
  expect(await stored()).toBe('one made-up-later two\n');
  await own.host.secrets.set('later', 'made-up-later');
  await expect.poll(stored, { timeout: 60_000 }).toBe(`one ${MASK} two\n`);
});

test('an unknown token that a command prints is in no file in clear, and its agent can read it back', async () => {
  const own = await open();
  const token = `ghp_${'madeUp'.repeat(6)}`;
  const { text, record } = await own.call('shell', { command: `echo ${token}; echo ${token} >&2` });
  expect(text).toContain(token);
  expect((await own.call('read_output', { job: record().call_id, find: 'ghp_' })).text).toContain(token);
  await own.host.logs.save('large-result', token);
  expect(filesWith(own.paths.state, 'madeUpmadeUp')).toEqual([]);
});

test('a secret in a granted line or an accepted config is in no record or store', async () => {
  const asker = { reachable: () => true, show: (question) => question.answer({ choice: 'workspace' }) };
  const helpers = { local: { command: 'x', env: { API_TOKEN: 'made-up-literal' }, disabled: true } };
  const own = await open(helpers, { asker, config: { approvals: { default: 'ask' } } });
  for (const by of ['user', 'grant']) {
    const { record } = await own.call('shell', { command: 'no-such-tool made-up-literal' });
    expect(record().decision).toMatchObject({ by, rule: `shell: no-such-tool ${MASK}` });
  }
  expect(filesWith(own.paths.home, 'made-up-literal')).toEqual(['config.json']);
});
