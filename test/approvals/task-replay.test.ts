import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { elicitingAsker } from '../../src/approvals/eliciting-asker';
import { ownHost } from '../fixtures/own-host';

const PROJECT = {
  'package.json': JSON.stringify({
    name: 'shop',
    type: 'module',
    scripts: { test: 'node --test test/cart.test.js', dev: 'node src/server.js' },
  }),
  '.gitignore': '.env\nnode_modules\n',
  '.env': 'PAYMENT_KEY=made-up\n',
  '.env.example': 'PAYMENT_KEY=\n',
  'README.md': '# Shop\n\nGET /total gives the total.\n',
  'src/cart.js': 'export const total = (prices) => prices.reduce((a, b) => a + b, 0);\n',
  'src/server.js': `import { createServer } from 'node:http';
import { total } from './cart.js';
const server = createServer((request, reply) => {
  const { searchParams } = new URL(request.url, 'http://localhost');
  reply.end(String(total([60, 40])));
}).listen(0, '127.0.0.1', () => console.log('listening on', server.address().port));
`,
  'test/cart.test.js': `import assert from 'node:assert';
import { total } from '../src/cart.js';
assert.equal(total([1, 2]), 3);
`,
};

test('a whole task, answered with "for this session", takes few questions', async () => {
  const own = await ownHost({ jobs: { shellPromoteSeconds: 600 } }, { asker: elicitingAsker });
  onTestFinished(own.stop);
  for (const [name, text] of Object.entries(PROJECT)) {
    mkdirSync(dirname(join(own.folder, name)), { recursive: true });
    writeFileSync(join(own.folder, name), text);
  }
  writeFileSync(join(own.env.HOME, '.gitconfig'), '[user]\nname = Test\nemail = test@example.invalid\n');
  writeFileSync(join(own.env.HOME, '.npmrc'), 'update-notifier=false\n');
  execFileSync('sh', ['-c', 'git init -qb main && git add . && git commit -qm Start'], {
    cwd: own.folder,
    env: own.env,
  });

  const agent = own.agent({ 'elicitation/create': { action: 'accept', content: { decision: 'session' } } });
  let calls = 0;
  async function call(name, args, { fails = false } = {}) {
    calls++;
    const { text, result, record } = await agent.call(name, args);
    expect([record().decision?.verdict, result.isError === true], `${JSON.stringify(args)}\n${text}`).toEqual(
      ['allowed', fails],
    );
    return text;
  }
  const sh = (command, options?) => call('shell', { command }, options);
  const each = async (...commands) => {
    for (const command of commands) await sh(command);
  };
  const edit = (path, old_text, new_text) =>
    call('text_editor', { command: 'str_replace', path, old_text, new_text });

  await each(
    'pwd',
    'ls -la',
    'git status',
    'git log --oneline -5',
    'git branch --show-current',
    'cat package.json',
  );
  await each(
    'find . -name "*.js" -not -path "./node_modules/*"',
    'wc -l src/*.js test/*.js',
    'cat .env.example',
  );
  await each('grep -rn total src test | head -20', 'git grep -n total', "sed -n '1,40p' src/server.js");
  await call('view', { path: '.' });
  await call('view', { path: 'src/cart.js' });
  await call('view', { path: '.', content: 'total' });
  await each('head -20 README.md', 'npm test', 'git checkout -b discounts');

  await edit('test/cart.test.js', '3);\n', '3);\nassert.equal(total([60, 40], 10), 90);\n');
  await sh('npm test', { fails: true });
  const content = 'export const discounted = (sum, percent) => sum - (sum * percent) / 100;\n';
  await call('text_editor', { command: 'create', path: 'src/discount.js', content });
  await edit(
    'src/cart.js',
    'export const total = (prices) =>',
    "import { discounted } from './discount.js';\nexport const total = (prices, percent = 0) =>",
  );
  await edit(
    'src/cart.js',
    'prices.reduce((a, b) => a + b, 0)',
    'discounted(prices.reduce((a, b) => a + b, 0), percent)',
  );
  await each('cat src/cart.js', 'npm test 2>&1 | tail -20');
  await edit('src/server.js', '[60, 40]', "[60, 40], Number(searchParams.get('off'))");
  await each('git diff', 'ls src test');

  // Only the server is to become a job, however slow the machine is.
  const promoteAfter = (seconds) => own.host.config.edit('user', ['jobs', 'shellPromoteSeconds'], seconds);
  await promoteAfter(0.05);
  const [, job] = /jobs\/([\w-]+)/.exec(await sh('npm run dev'));
  await promoteAfter(600);
  await own.host.logs.until(job, 'listening on', AbortSignal.timeout(60_000));
  await call('job_wait', { job, until: 'listening on' });
  const [, port] = /listening on (\d+)/.exec(await call('read_output', { job }));
  expect(await sh(`curl -s http://127.0.0.1:${port}/total`)).toContain('100');
  expect(await sh(`curl -s 'http://127.0.0.1:${port}/total?off=25'`)).toContain('75');
  await each(`curl -si http://127.0.0.1:${port}/total?off=100 | head -5`);
  await call('job_list', {});
  await call('job_cancel', { job });

  await edit('README.md', 'the total.', 'the total, less ?off=PERCENT.');
  await each(
    'npm test',
    'git status --short',
    'git diff --stat',
    'git add -A',
    'git diff --cached --name-only',
  );
  await each('git commit -m "Add discounts"', 'git log --oneline -3');
  await edit('README.md', '# Shop', '# The shop');
  await each('git add README.md && git commit -m "Name the shop"', 'git show --stat HEAD', 'git status');

  const questions = agent.asked.map(({ message }) => message.split('\n')[0]);
  // docs/reference/approvals.md gives both figures.
  expect([calls, questions.length], questions.join('\n')).toEqual([48, 7]);
});
