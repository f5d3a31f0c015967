import { execFileSync } from 'node:child_process';
import { existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isCredentialFile } from '../../src/tools/files/credential-files';
import { approvalsWith } from '../fixtures/approvals';

const allow = (...rules) => ({ rules: rules.map((rule) => ({ ...rule, decision: 'allow' })) });

test('credential files are known by name, and their templates and public halves are not', () => {
  const secret =
    '.env app/.ENV.production prod.env .npmrc _netrc id_ed25519 tls/example.com.key a.pem .aws/credentials ' +
    '.ssh/work .kube/config .config/gcloud/a.db service-account.json terraform.tfstate .git-credentials';
  const open =
    '.env.example .env.local.sample example.env .environment src/env.ts .env.d.ts id_rsa.pub fullchain.pem ' +
    '.ssh/known_hosts .env/lib/site.py src/credentials.ts keyboard.json';
  expect(secret.split(' ').filter((name) => !isCredentialFile(`/w/${name}`))).toEqual([]);
  expect(open.split(' ').filter((name) => isCredentialFile(`/w/${name}`))).toEqual([]);
});

test('a command that reads one asks, however it names it and whatever broad rule allows it', () => {
  for (const config of [{}, allow({ command: '*' }), allow({ tool: 'shell' }, { path: '**' })]) {
    const { folder, home, put, allBut } = approvalsWith(config);
    put('.env', 'app/.env.local', 'a.txt');
    symlinkSync('.env', join(folder, 'link'));
    const lines = [
      'cat .env',
      'cat .e*',
      'cat {a.txt,.env}',
      'cd app; head .env.local',
      'cat link',
      'wc < .env',
    ];
    const more = [
      'cp .env copy',
      'grep -r text . | wc',
      'f=.env; cat $f',
      'for f in a .env; do cat $f; done',
      'dump --from=.env',
      `cat ${home}/a`,
    ];
    expect(allBut('asks', [...lines, ...more])).toEqual([]);
    expect(allBut('allowed', ['ls -a', 'ls -l .env', 'cat a.txt', 'echo .env'])).toEqual([]);
  }
});

test('a recursive search asks only if it would read one', () => {
  const { folder, put, allBut } = approvalsWith();
  put('.env', 'src/a.ts', 'tls/dev.key', 'node_modules/a/test.pem');
  writeFileSync(join(folder, '.gitignore'), '.env\n*.key\nnode_modules\n');
  writeFileSync(join(folder, '.npmrc'), 'save-exact=true\n//a.invalid/:_authToken=${TOKEN}\n');
  execFileSync('sh', ['-c', 'git init -q && git add .'], { cwd: folder });
  const spared = [
    'rg text',
    'rg --hidden text',
    'git grep text',
    'git diff',
    'git log -p',
    'grep -rn text src',
    'find .',
  ];
  expect(allBut('allowed', [...spared, 'grep -r --include=*.ts text .'])).toEqual([]);
  expect(allBut('asks', ['grep -rn text .', 'rg -uu text', 'rg text tls/dev.key'])).toEqual([]);
  writeFileSync(join(folder, '.npmrc'), '//a.invalid/:_authToken=made-up\n');
  expect(allBut('asks', ['git grep text', 'git diff'])).toEqual([]);
});

test('so does a file tool, and a helper that names one, even with a grant for the tool', async () => {
  const mcpServers = { fs: { command: 'x', trusted: true } };
  const { folder, put, file, helper, answer, verdict } = approvalsWith({}, { mcpServers });
  put('.env', 'a.key');
  await answer(file('write', 'a'), 'session');
  const read = (args) => helper('fs__read', { args, definition: { annotations: { readOnlyHint: true } } });
  const asking = [
    file('read', '.env'),
    file('read', '.env', 'workspace', { session: { asksItself: true } }),
    file('write', '.env'),
    read({ files: [{ path: 'a.key' }] }),
    read({ uri: `file://${folder}/%2Eenv` }),
  ];
  expect(asking.map((call) => verdict(call))).toEqual(asking.map(() => 'asks'));
  const free = [file('write', 'new/.env'), read({ query: 'process.env' }), read({ text: 'see .env' })];
  expect(free.map((call) => verdict(call))).toEqual(free.map(() => 'allowed'));
});

test.each([
  [{ default: 'allow' }, 'allowed', 'allowed'],
  [allow({ path: '.env' }), 'allowed', 'allowed'],
  [allow({ tool: 'view', path: '**/.env*' }), 'allowed', 'asks'],
  [allow({ command: 'cat .env' }), 'asks', 'allowed'],
  [allow({ path: '*' }, { path: '*.pem' }, { command: 'cat *' }), 'asks', 'asks'],
])('under %j, view of .env %s, and cat %s', (config, viewed, printed) => {
  const { put, file, shell, verdict } = approvalsWith(config);
  put('.env');
  expect([verdict(file('read', '.env')), verdict(shell('cat .env'))]).toEqual([viewed, printed]);
});

test('a grant covers the files that were there when it was given, and no others', async () => {
  const { put, file, shell, ask, answer, verdict } = approvalsWith();
  put('.env', 'b/.env');
  expect(ask(shell('cat .env')).question.card.risk).toBe('Reads the credential file .env');
  await answer(file('write', '.env'), 'session');
  await answer(shell('cat .env*'), 'session');
  const calls = () => [
    file('write', '.env'),
    file('write', 'b/.env'),
    file('write', 'a'),
    shell('cat .env*'),
  ];
  expect(calls().map((call) => verdict(call))).toEqual(['allowed', 'asks', 'asks', 'allowed']);
  put('.env.production');
  expect(verdict(shell('cat .env*'))).toBe('asks');
});

function repositoryThatHeldEnv() {
  const fixture = approvalsWith();
  fixture.put('.env', '.env.test', 'a.txt', 'src/a.ts');
  const run = (script) => execFileSync('sh', ['-ec', script], { cwd: fixture.folder });
  run(`git init -q; git config user.name a; git config user.email a@example.com; git add .; git commit -qm one
    git rm -q --cached .env; git commit -qm 'Remove .env'; echo more >>a.txt; git commit -qam 'Ignore .env'`);
  return { ...fixture, run };
}

test('git asks if it would print one, also from an old commit, and not because one is tracked', () => {
  const { allBut, run } = repositoryThatHeldEnv();
  const printing = ['git show HEAD~1', 'git log -p', 'git log -p -2', 'git -C src diff HEAD~2 HEAD'];
  expect(allBut('asks', [...printing, 'git log -p --skip 1 -n1 --oneline'])).toEqual([]);
  const others = ['git show', 'git diff', 'git diff HEAD~1', 'git log -p -1 --oneline', 'git log -p -- src'];
  expect(allBut('allowed', [...others, 'git show --stat HEAD~1'])).toEqual([]);
  const [blob, commit] = ['HEAD~2:.env', 'HEAD'].map((name) => String(run(`git rev-parse ${name}`)).trim());
  expect(allBut('asks', [`git show ${blob}`, `git show --stat ${blob.slice(0, 9)}`])).toEqual([]);
  expect(allBut('allowed', [`git show ${commit}`, `git show --stat ${commit}`])).toEqual([]);
  run('git rm -q .env.test');
  expect(allBut('asks', ['git diff --cached', 'git grep text HEAD~2'])).toEqual([]);
  expect(allBut('allowed', ['git grep text', 'git grep text HEAD~2 -- src'])).toEqual([]);
});

test('git is not asked where the command could run other code, and no value becomes a flag', () => {
  const { allBut, run, folder, shell, verdict } = repositoryThatHeldEnv();
  verdict(shell("git log -p -S '' -G --output=ran -- --output=ran"));
  run("git config core.fsmonitor 'touch ran'");
  expect(allBut('asks', ['git diff', 'git diff HEAD~1'])).toEqual([]);
  expect(existsSync(join(folder, 'ran'))).toBe(false);
});

test("git's config counts as one while a remote's URL holds a login", () => {
  const { allBut, run } = repositoryThatHeldEnv();
  const lines = ['cat .git/config', 'git remote -v', 'git remote get-url origin'];
  run('git remote add origin https://me@example.invalid/a.git');
  expect(allBut('allowed', lines)).toEqual([]);
  run('git remote set-url origin https://me:made-up@example.invalid/a.git');
  expect(allBut('asks', lines)).toEqual([]);
});
