import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { planForRecord } from '../../src/calls/verification-plan';
import { testStatusOf } from '../../src/changes/test-status';
import { describeJobState, hasFailed } from '../../src/contracts/job';
import { checkEdit } from '../../src/health/builtin/edit';
import { checkPlaceholders } from '../../src/health/placeholders';
import { withoutContent } from '../../src/records/export';
import { scripted } from '../fixtures/helpers/scripted';
import { hookedAgent } from '../fixtures/hooked-agent';
import { ownHost } from '../fixtures/own-host';
import { ALLOW_ALL } from '../fixtures/served-host';

let own;
const path = (name) => join(own.folder, name);
const shell = async (command, more) => (await own.call('shell', { command, ...more })).record();

/** Serves the workspace's files, each time under a new number, as a page with a clock on it would. */
let served = 0;
const site = createServer({ keepAliveTimeout: 0 }, ({ url }, response) => {
  if (!existsSync(path(url))) return response.writeHead(404).end();
  response.end(`${served++} ${readFileSync(path(url))}`);
});
await once(site.listen(0, '127.0.0.1'), 'listening');

const looksIn = {
  file: (name) => ({ file: name, contains: 'row' }),
  url: (name) => ({ url: `http://127.0.0.1:${site.address().port}/${name}`, contains: 'row' }),
  command: (name) => ({ command: `cat ${name}`, contains: 'row' }),
  tool: (name) => ({ tool: 'view', arguments: { path: name }, contains: 'row' }),
};
const KINDS = Object.keys(looksIn);

beforeAll(async () => {
  own = await ownHost({
    ...ALLOW_ALL,
    mcpServers: { h: scripted([]) },
    verify: [
      ...KINDS.map((kind) => ({
        tool: 'shell',
        command: `true ${kind}`,
        outcome: looksIn[kind](`${kind}.txt`),
      })),
      { tool: 'shell', command: 'true both *', outcome: { file: 'first' } },
      { tool: 'shell', command: 'true both *', add: true, outcome: { file: 'second' } },
      { tool: 'h__crash', effect: looksIn.url('lost.txt') },
      {
        tool: 'shell',
        command: 'true result',
        outcome: { command: 'cat ids.txt', contains: '${result.text}' },
      },
    ],
  });
});
afterAll(async () => {
  site.closeAllConnections();
  site.close();
  await own.stop();
});

describe('a verifier', () => {
  test.each(KINDS)("of the kind %s passes only on its own call's work", async (kind) => {
    const [nothing, write] = [`true ${kind}`, `true ${kind}; echo row >> ${kind}.txt`];
    const missing = await shell(nothing);
    expect(missing.health).not.toBe('healthy');
    expect((await shell(write)).health).toBe('healthy');
    expect(await shell(nothing)).toMatchObject({
      health: 'unverified',
      health_reason: expect.stringContaining('already so before the call'),
    });
    expect((await shell(write)).health).toBe('healthy');
    expect(readdirSync(join(own.paths.state, 'baselines'))).toEqual([]);
  });

  test('that looks for part of the result is not passed by output that has not changed', async () => {
    const said = 'Exit status 0. It printed nothing.';
    expect((await shell(`true result; echo ${said} > ids.txt`)).health).toBe('healthy');
    expect((await shell('true result')).health).toBe('unverified');
  });

  test('does not take an old page for the effect of a lost call, then or at its retry', async () => {
    writeFileSync(path('lost.txt'), 'row');
    const first = await own.call('h__crash');
    expect(first.text).not.toContain('did happen');
    await own.host.recheck(first.record());
    expect(first.record().health).toBe('effect_unknown');
    writeFileSync(path('lost.txt'), 'row row');
    await own.host.recheck(first.record());
    expect(first.record().evidence.effect.receipt.status).toBe('passed');
  });

  test('judges only its own command, adds to others, and names what it missed outside the evidence', async () => {
    expect((await shell('echo true both')).evidence.outcome).toBeUndefined();
    const reply = await own.call('shell', { command: 'true both && touch second' });
    expect(reply.text).toContain(path('first'));
    const record = await shell('true both && touch first && rm second');
    expect(record).toMatchObject({ health: 'false_success', looked_at: path('second') });
    expect(record.health_reason).toContain(path('second'));
    expect(JSON.stringify(withoutContent(record))).not.toContain(path('second'));
    expect((await shell('true both && touch first second')).health).toBe('healthy');
  });
});

test('a test run is judged by its summary, however much it prints after it', async () => {
  const source =
    "const test = require('node:test'); test('a', () => {}); test('b', () => { if (process.env.BREAK) throw 1; });";
  writeFileSync(path('a.test.js'), source);
  const passing = await shell('node a.test.js && seq 20000');
  expect(passing).toMatchObject({ health: 'healthy', tests: { verdict: 'passed', passed: 2, failed: 0 } });
  const failed = { verdict: 'failed', passed: 1, failed: 1 };
  expect(await shell('BREAK=1 node a.test.js')).toMatchObject({ health: 'tool_failed', tests: failed });
  const hidden = await shell('BREAK=1 node a.test.js | tee log | tail');
  expect(hidden).toMatchObject({ health: 'false_success', tests: failed });
  expect(await shell('cat log')).toMatchObject({ health: 'unverified', tests: null });
});

test("commits and pushes are checked against git's refs", async () => {
  mkdirSync(path('repo'));
  const setUp = `git init -q --bare ../remote; git init -q -b main; git remote add origin ../remote
    git config user.name A; git config user.email a@example.test`;
  execFileSync('bash', ['-c', setUp], { cwd: path('repo'), env: own.env });
  const refuse = "printf '#!/bin/sh\\nexit 1' > ../remote/hooks/update; chmod +x ../remote/hooks/update";
  for (const [command, health] of [
    ['touch a && git add a && git commit -m one', 'healthy'],
    ['git commit -m nothing | tail -1', 'false_success'],
    ['git diff --quiet || git commit -am skipped', 'unverified'],
    ['git push -u origin main', 'healthy'],
    ['git push', 'unverified'],
    [
      'git switch -c b && git commit --allow-empty -m two && git push origin HEAD && git switch main',
      'unverified',
    ],
    ['git tag v1 && git push origin v1', 'unverified'],
    ['git push origin --delete b', 'healthy'],
    [`${refuse}; git commit --allow-empty -m three; git push 2>&1 | tail -1`, 'false_success'],
    ['git push --dry-run', 'unverified'],
  ])
    expect([command, (await shell(`cd repo; ${command}`)).health]).toEqual([command, health]);
});

test.each([
  ['a\nb = "x";\n', {}],
  ['\uFEFFa\r\nb = "x";\r\n', {}],
  ['a\n', { fault: 'the file is as it was before' }],
  ['a\nc\n', { fault: 'the file is not what was written' }],
  ["a\n  b = 'x'\n", { doubt: 'the file holds other changes too' }],
])("an agent's own edit that left %j is read back", async (content, expected) => {
  writeFileSync(path('edited'), content);
  const edit = { path: path('edited'), before: 'a\n', after: 'a\nb = "x";\n' };
  const { fault, doubt } = await checkEdit(edit, new AbortController().signal);
  expect({ fault, doubt }).toEqual(expected);
});

test.each([
  ['${args.path} ${result.id}', undefined],
  ['${args.pth}', 'has no ${args.pth}. It has ${args.path}, ${result.id}.'],
  ['${arg.path}', 'has no ${arg.path}'],
  ['${HOME}/${name:-a.b}', undefined],
])('the placeholders of %s are checked against a call', (template, message) => {
  const checking = () => checkPlaceholders(template, { args: { path: 'a' }, result: { content: [], id: 0 } });
  if (message) expect(checking).toThrow(message);
  else expect(checking).not.toThrow();
});

describe("an agent's own call", () => {
  const last = () => own.record(own.events.findLast(({ kind }) => kind === 'received').call_id);
  const summary = (pass, fail) =>
    `# tests 2\n# suites 0\n# pass ${pass}\n# fail ${fail}\n# cancelled 0\n# skipped 0\n# todo 0\n`;
  async function recordOf(call, act, end = 'after') {
    await call.before();
    const { context } = await call[end](act());
    return { ...last(), context };
  }

  test('that runs tests is judged by their summary, with a status or without', async () => {
    const [claude, codex] = [hookedAgent(own), hookedAgent(own, 'codex')];
    for (const [call, response, health, failed, end] of [
      [claude.bash('node --test'), { stdout: summary(2, 0) }, 'healthy', 0],
      [claude.bash('node --test | tail'), { stdout: summary(1, 1) }, 'false_success', 1],
      [claude.bash('node --test'), `Exit code 1\n${summary(1, 1)}`, 'tool_failed', 1, 'fail'],
      [codex.bash('node --test'), summary(2, 0), 'healthy', 0],
      [codex.bash('node --test'), summary(1, 1), 'tool_failed', 1],
    ]) {
      const record = await recordOf(call, () => response, end);
      expect(record).toMatchObject({ health, native_kind: 'command', tests: { failed } });
      if (health === 'false_success') expect(record.context).toContain('shows 1 failed');
    }
  });

  test('that was interrupted is stopped, and no failure', async () => {
    const claude = hookedAgent(own);
    const call = claude.bash('sleep 100');
    await call.before();
    await call.after({ stdout: '', interrupted: true });
    expect(last().health).toBe('stopped');
  });

  test('is flagged if its agent stops on it, until tests run again or the files are as they were', async () => {
    const claude = hookedAgent(own);
    const run = (pass, fail) =>
      recordOf(claude.bash('node --test | tail'), () => {
        writeFileSync(path('report.txt'), `${pass} passed`);
        return { stdout: summary(pass, fail) };
      });
    const leftAs = ({ call_id }) => expect.poll(() => own.record(call_id).tests_left);
    const failing = await run(1, 1);
    await claude.send('Stop');
    await leftAs(failing).toBe('failed');
    const passing = await run(2, 0);
    await leftAs(failing).toBeNull();
    writeFileSync(path('later.js'), '');
    await claude.send('Stop');
    await leftAs(passing).toBe('stale');
    // What the run itself wrote does not count.
    expect(own.record(passing.call_id).notes[0].text).toContain('1 file changed');
    rmSync(path('later.js'));
    await claude.send('Stop');
    await leftAs(passing).toBeNull();
  });

  test('that ran tests is outdated by an edit during the run, and not by one just before it', async () => {
    const claude = hookedAgent(own);
    const write = (name) =>
      recordOf(claude.call('Write', { file_path: path(name), content: 'x' }), () =>
        writeFileSync(path(name), 'x'),
      );
    await write('before.js');
    const run = claude.bash('node --test');
    await run.before();
    const { call_id } = last();
    await write('meanwhile.js');
    await run.after({ stdout: summary(2, 0) });
    const { times, files, tests } = own.record(call_id);
    const span = { started_at: times.dispatched, ended_at: times.ended, result: tests };
    expect((await testStatusOf(span, files, own.host.changes)).changed).toEqual([path('meanwhile.js')]);
  });

  test.each([
    ['echo 1 > app.js && node --test && git add -A', []],
    ['node --test && echo 22 > app.js', ['app.js']],
    ['node --test; npm run format', ['app.js']],
    ['git stash; node --test; git stash pop', undefined],
  ])('that runs %j leaves these files untested: %j', async (command, changed) => {
    const { times, files, tests } = await recordOf(hookedAgent(own).bash(command), () => {
      if (changed) writeFileSync(path('app.js'), command);
      return { stdout: summary(2, 0) };
    });
    const run = { started_at: times.dispatched, ended_at: times.ended, result: tests };
    expect((await testStatusOf(run, files, own.host.changes)).changed).toEqual(changed?.map(path));
  });

  test('that edits is read back, in every file of a patch', async () => {
    const codex = hookedAgent(own, 'codex');
    for (const [written, health] of [
      [['one', 'two'], 'healthy'],
      [['three'], 'false_success'],
    ]) {
      const [first, second = 'four'] = written;
      const command = `*** Begin Patch\n*** Add File: ${first}\n+x\n*** Add File: ${second}\n+x\n*** End Patch`;
      const write = () => (written.forEach((name) => writeFileSync(path(name), 'x\n')), 'Exit code: 0');
      expect((await recordOf(codex.call('apply_patch', { command }), write)).health).toBe(health);
    }
    expect(last().looked_at).toBe(path('four'));
  });

  test("has the verifiers of our shell, which pass only on this call's work", async () => {
    const write = () => void writeFileSync(path('file.txt'), 'row, by an agent');
    const claude = hookedAgent(own);
    expect((await recordOf(claude.bash('true file'), write)).health).toBe('healthy');
    expect((await recordOf(claude.bash('true file'), () => undefined)).health).toBe('unverified');
    expect(planForRecord(own.host.config.current, last()).outcome).toEqual(looksIn.file('file.txt'));
  });
});

describe('a job', () => {
  async function startJob(name, more) {
    const agent = own.agent();
    const command = `touch ${name}.began; until test -e ${name}.go; do sleep 0.05; done`;
    const replying = agent.call('shell', { command, ...more });
    await expect.poll(() => existsSync(path(`${name}.began`))).toBe(true);
    agent.disconnect();
    return (await replying).callId;
  }
  const jobs = () => own.host.calls.jobs;

  test('whose check failed is not said to have succeeded', async () => {
    const id = await startJob('checked', { expect: 'never-made' });
    writeFileSync(path('checked.go'), '');
    await own.call('job_wait', { job: id });
    const job = jobs().get(id);
    expect([hasFailed(job), describeJobState(job, 0)]).toEqual([
      true,
      expect.stringContaining('check failed'),
    ]);
  });

  test('that was cancelled is stopped, and fails no health check', async () => {
    const since = new Date().toISOString();
    const id = await startJob('cancelled');
    await own.call('job_cancel', { job: id });
    await own.call('job_wait', { job: id });
    expect([own.record(id).health, hasFailed(jobs().get(id))]).toEqual(['stopped', false]);
    expect((await own.cli(['health', '--since', since, '--fail-on'])).status).toBe(0);
  });
});
