import { execFileSync } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { editorNode } from '../../scripts/vscode.mjs';
import { gate } from '../fixtures/gate';
import { scripted } from '../fixtures/helpers/scripted';
import { ownHost } from '../fixtures/own-host';
import { ALLOW_ALL, serve, textOf } from '../fixtures/served-host';

let own;
afterEach(() => own.stop());

test('a helper that commits a row and dies before replying ends with one row, however often the agent retries', async () => {
  const [{ node, env }, ledger] = [await editorNode(), resolve('test/fixtures/ledger.mjs')];
  const counting = (title) => ['--no-warnings', ledger, 'count', 'tickets.db', title];
  own = await serve(
    {
      ...ALLOW_ALL,
      mcpServers: { db: { command: node, args: [ledger, 'serve', 'tickets.db'] } },
      verify: [
        {
          tool: 'db__create_checked',
          key: ['title'],
          effect: { command: [node, ...counting('${args.title}')], equals: '1' },
        },
      ],
    },
    { env },
  );
  const agent = await own.agent();
  await expect
    .poll(async () => (await agent.listTools()).tools.map(({ name }) => name))
    .toContain('db__create');

  expect(textOf(await agent.call('db__create', { title: 'plain' }))).toMatch(/may have acted/);
  expect(textOf(await agent.call('db__create_checked', { title: "it's checked", attempt: 0 }))).toMatch(
    /did happen/,
  );
  for (let attempt = 1; attempt <= 4; attempt++) {
    if (attempt === 3) await own.restart();
    expect(textOf(await agent.call('db__create', { title: 'plain' }))).toMatch(/^Not run.*may have happened/);
    expect(textOf(await agent.call('db__create_checked', { title: "it's checked", attempt }))).toMatch(
      /^Not run.*did happen/,
    );
  }
  const rows = (title) => Number(execFileSync(node, counting(title), { cwd: own.folder, env }));
  expect([rows('plain'), rows("it's checked")]).toEqual([1, 1]);
  expect((await own.records()).slice(0, 2).map(({ outcome, health }) => [outcome, health])).toEqual([
    ['unknown', 'effect_unknown'],
    ['unknown', 'unverified'],
  ]);
});

/** Cancels a call to `append` once it has acted, so that its reply is lost. */
async function loseReply(agent, work, args = work.append) {
  const cancel = new AbortController();
  const before = work.runs();
  const reply = agent.call('h__append', args, { signal: cancel.signal });
  await expect.poll(work.runs).toBe(before + 1);
  cancel.abort();
  return { reply };
}

const open = (more?) => ownHost({ ...ALLOW_ALL, mcpServers: { h: scripted() }, ...more });

test('a retry sent right behind the cancel raises a fresh approval, which only the user can pass', async () => {
  own = await open();
  const [agent, work] = [own.agent(), gate(own)];
  const { reply } = await loseReply(agent, work);
  const retry = agent.call('h__append', work.append);
  const question = await own.question();
  expect(question.card.warning).toMatch(/may have happened/);
  expect(question.choices.map(({ id }) => id)).toEqual(['once', 'deny']);
  expect(own.record((await reply).callId)).toMatchObject({
    state: 'cancelled_after_dispatch',
    health: 'effect_unknown',
  });
  expect(work.runs()).toBe(1);
  work.open();
  question.answer({ choice: 'once' });
  expect(textOf((await retry).result)).toBe('appended');
  expect(textOf((await agent.call('h__append', work.append)).result)).toBe('appended');
  expect((await own.cli(['reconcile', (await reply).callId, '--happened'])).stdout).toBe('Recorded.\n');
});

test('a late reply lifts the block, and the agent is told that the first did happen', async () => {
  own = await open({
    verify: [{ tool: 'h__append', outcome: { file: '${args.file}', contains: '${result.text}' } }],
  });
  const [agent, work] = [own.agent(), gate(own)];
  const args = { ...work.append, ignoreCancel: true, text: 'appended' };
  const { callId } = await (await loseReply(agent, work, args)).reply;
  expect(own.record(callId).health).toBe('effect_unknown');
  work.open();
  await expect
    .poll(() => own.record(callId))
    .toMatchObject({ health: 'healthy', state: 'cancelled_after_dispatch' });
  expect(textOf((await agent.call('h__append', args)).result)).toMatch(/did happen/);
  expect(work.runs()).toBe(1);
  expect(textOf((await agent.call('h__append', args)).result)).toBe('appended');
});

test('an effect verifier that finds nothing lifts the block, unless the change has landed by the retry', async () => {
  const checks = { effect: { file: '${args.file}', contains: 'committed' }, outcome: { file: 'report.pdf' } };
  own = await open({ verify: [{ tool: 'h__*', ...checks }] });
  const [agent, absent, slow] = [own.agent(), gate(own), gate(own)];

  const lost = await (await loseReply(agent, absent)).reply;
  expect(textOf(lost.result)).toMatch(/did not happen/);
  expect(own.record(lost.callId).health).toBe('stopped');
  absent.open();
  expect(textOf((await agent.call('h__append', absent.append)).result)).toMatch(/^appended/m);

  const { callId } = await (await loseReply(agent, slow)).reply;
  appendFileSync(slow.log, 'committed\n');
  const retry = agent.call('h__append', slow.append);
  (await own.question()).answer({ choice: 'deny' });
  expect(textOf((await retry).result)).toMatch(/did happen/);
  expect(own.record(callId).health).toBe('false_success');
});

test('a timed-out call that gains an effect receipt but fails its verifier goes to false_success', async () => {
  const checks = { effect: { command: './was-it-done' }, outcome: { file: 'report.pdf' } };
  own = await open({
    mcpServers: { h: scripted([], { idleSeconds: 0.5 }) },
    verify: [{ tool: 'h__append', ...checks }],
  });
  const { callId } = await own.agent().call('h__append', gate(own).append);
  expect(own.record(callId).health).toBe('effect_unknown');
  appendFileSync(join(own.folder, 'was-it-done'), '#!/bin/sh\n', { mode: 0o755 });
  await own.host.recheck(own.record(callId));
  expect(own.record(callId).health).toBe('false_success');
  expect(own.kinds(callId).slice(-2)).toEqual(['finished', 'evidence']);
});

test('a missing outcome alone, or a verifier that broke, lifts nothing', async () => {
  own = await open({
    verify: [
      { tool: 'h__append', outcome: { file: 'report.pdf' } },
      { tool: 'h__crash', effect: { command: 'echo database is locked >&2; exit 1' } },
    ],
  });
  const agent = own.agent();
  const replies = [await (await loseReply(agent, gate(own))).reply, await agent.call('h__crash')];
  expect(replies.map(({ callId }) => own.record(callId).health)).toEqual([
    'effect_unknown',
    'effect_unknown',
  ]);
});

test('a miss with the arguments of a reworded retry says nothing about the first attempt', async () => {
  const effect = { file: '${args.file}', contains: '${args.text}' };
  own = await open();
  const [agent, work] = [own.agent(), gate(own)];
  const verify = [{ tool: 'h__append', key: ['file'] }];
  await own.host.config.edit('workspace', ['verify'], verify);
  const { callId } = await (await loseReply(agent, work, { ...work.append, text: 'first' })).reply;
  await own.host.config.edit('workspace', ['verify'], [{ ...verify[0], effect }]);
  for (const [text, warning] of [
    ['reworded', /may have happened/],
    ['first', /did happen/],
  ]) {
    const retry = agent.call('h__append', { ...work.append, text });
    (await own.question()).answer({ choice: 'deny' });
    expect(textOf((await retry).result)).toMatch(warning);
  }
  expect([work.runs(), own.record(callId).health]).toEqual([1, 'unverified']);
});

test('the user decides on the command line', async () => {
  own = await open();
  const [agent, did, didNot] = [own.agent(), gate(own), gate(own)];
  const ids = [];
  for (const work of [did, didNot]) ids.push((await (await loseReply(agent, work)).reply).callId);
  expect((await own.cli(['reconcile'])).stdout).toContain(`${ids[0]}  may have happened  h__append  {`);
  expect((await own.cli(['reconcile', ids[0]])).stderr).toMatch(/--happened or --did-not-happen/);
  expect((await own.cli(['reconcile', 'other', '--happened'])).stderr).toMatch(/blocks nothing/);
  await own.cli(['reconcile', ids[0], '--happened']);
  await own.cli(['reconcile', ids[1], '--did-not-happen']);

  didNot.open();
  expect(textOf((await agent.call('h__append', did.append)).result)).toMatch(/did happen/);
  expect(textOf((await agent.call('h__append', didNot.append)).result)).toBe('appended');
  expect((await own.records()).slice(0, 2).map(({ health }) => health)).toEqual(['unverified', 'stopped']);
});
