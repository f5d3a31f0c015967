import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { approvalsWith } from '../fixtures/approvals';

const READ_ONLY = { definition: { annotations: { readOnlyHint: true } } };
const SELF = { session: { asksItself: true } };

test.each(['ask', 'deny'])(
  'reads in the workspace and job tools are free under a default of %s',
  (fallback) => {
    const { approvals, file, request, verdict, home } = approvalsWith({ default: fallback });
    const free = [
      file('read', 'a.txt'),
      request({ name: 'job_cancel', group: 'jobs' }, { target: 'job' }, {}),
    ];
    for (const call of free)
      expect(approvals.decideWithoutAsking(call)).toMatchObject({ verdict: 'allowed', by: 'builtin' });
    const others = [
      file('write', 'a.txt'),
      file('read', '/etc/hosts', 'outside'),
      file('read', 'ssh://box.invalid/a', 'outside'),
      file('read', join(home, 'config.json'), 'guarded'),
    ];
    for (const call of others) expect(verdict(call)).toBe(fallback === 'ask' ? 'asks' : 'denied');
  },
);

test('a decision names its rule and its target', () => {
  const { approvals, helper, verdict } = approvalsWith({
    rules: [{ tool: 'tracker__get_*', decision: 'allow' }],
  });
  expect(approvals.decideWithoutAsking(helper('tracker__get_ticket', { args: { id: 1 } }))).toEqual({
    verdict: 'allowed',
    by: 'rule',
    rule: 'allow tool "tracker__get_*"',
    target: '{"id":1}',
  });
  expect(verdict(helper('tracker__delete'))).toBe('asks');
  expect(verdict(helper('my_tracker__get_ticket'))).toBe('asks');
});

test('an allow rule with a command or a path allows no helper call', () => {
  const rules = [
    { command: '*', decision: 'allow' },
    { path: '**', decision: 'allow' },
  ];
  const { helper, verdict } = approvalsWith({ rules });
  expect(verdict(helper('fs__write', { args: { path: 'a', command: 'ls' } }))).toBe('asks');
});

test('a read-only claim counts only from a trusted helper, and under any ask rule not at all', () => {
  const mcpServers = { good: { command: 'x', trusted: true }, other: { command: 'x' } };
  const rules = [{ tool: 'good__secrets', decision: 'ask' }];
  const { approvals, helper, verdict } = approvalsWith({ rules }, { mcpServers });
  expect(approvals.decideWithoutAsking(helper('good__list', READ_ONLY)).by).toBe('trusted_helper');
  expect(verdict(helper('good__write'))).toBe('asks');
  expect(verdict(helper('other__list', READ_ONLY))).toBe('asks');
  expect(verdict(helper('good__secrets', READ_ONLY))).toBe('asks');
});

test.each([
  ['allow', 'src/**', 'src/a/.b.ts', true],
  ['allow', './src/', 'src/a.ts', true],
  ['allow', 'src', 'src2/a.ts', false],
  ['allow', '*.md', 'docs/a.md', false],
  ['allow', '**', '/elsewhere/a', false],
  ['allow', '/elsewhere/*.log', '/elsewhere/a.log', true],
  ['allow', '~/notes/**', join(homedir(), 'notes/a'), true],
  ['allow', 'ssh://box.invalid/srv/**', 'ssh://box.invalid/srv/a', true],
  ['allow', 'ssh://box.invalid/srv/**', 'ssh://other.invalid/srv/a', false],
  ['deny', '*.pem', 'a/b/KEY.PEM', true],
  ['deny', '.env', '/elsewhere/.env', true],
  ['deny', '**/.env', 'ssh://box.invalid/srv/.env', true],
  ['deny', 'secrets', 'a/secrets/b', true],
  ['deny', 'secrets/**', 'secrets', true],
  ['deny', 'secrets/**', 'a/secrets/b', false],
])('%s %s on %s matches: %s', (decision, path, name, matches) => {
  const { file, verdict } = approvalsWith({ rules: [{ path, decision }] });
  const call = file('write', name, /^(\/|ssh:)/.test(name) ? 'outside' : 'workspace');
  expect(verdict(call)).toBe(matches ? { allow: 'allowed', deny: 'denied' }[decision] : 'asks');
});

test('a link in the workspace carries a deny rule with it, but not an allow rule', () => {
  const { root, folder, file, verdict, configure } = approvalsWith();
  mkdirSync(join(root, 'far'));
  symlinkSync(join(root, 'far'), join(folder, 'link'));
  const call = file('read', join(root, 'far/a'), 'outside');
  configure({ rules: [{ path: 'link/**', decision: 'allow' }] });
  expect(verdict(call)).toBe('asks');
  configure({ default: 'allow', rules: [{ path: 'link/**', decision: 'deny' }] });
  expect(verdict(call)).toBe('denied');
});

test('a deny rule follows a link that is made, or moved, after the rule was read', async () => {
  const rules = [{ path: 'link/**', decision: 'deny' }];
  const { root, folder, file, verdict } = approvalsWith({ default: 'allow', rules });
  const verdicts = () =>
    ['one', 'two'].map((name) => verdict(file('read', join(root, name, 'a'), 'outside')));
  expect(verdicts()).toEqual(['allowed', 'allowed']);
  const linkTo = async (name) => {
    mkdirSync(join(root, name));
    rmSync(join(folder, 'link'), { force: true });
    symlinkSync(join(root, name), join(folder, 'link'));
    await nextTurn();
  };
  await linkTo('one');
  expect(verdicts()).toEqual(['denied', 'allowed']);
  await linkTo('two');
  expect(verdicts()).toEqual(['allowed', 'denied']);
});

test('a deny rule for a path beats a free read, and catches a helper that names the file', () => {
  const { file, helper, verdict } = approvalsWith({
    default: 'allow',
    rules: [{ path: '.env', decision: 'deny' }],
  });
  expect(verdict(file('read', '.env'))).toBe('denied');
  expect(verdict(helper('fs__read', { args: { paths: ['a', '.env'] } }))).toBe('denied');
  expect(verdict(helper('fs__read', { args: { path: 'a\0b', depth: 1 } }))).toBe('allowed');
});

test('a path that is kept from view is kept from every file tool, but an allow rule is not shared', () => {
  const rule = (path, decision) => ({ tool: 'view', path, decision });
  const rules = [rule('.env', 'deny'), rule('*.pem', 'ask'), rule('/notes', 'allow')];
  const { file, verdict } = approvalsWith({ rules: [...rules, { tool: 'text_editor', decision: 'allow' }] });
  const edits = [
    file('write', '.env'),
    file('write', 'a.pem'),
    file('write', '/notes/a', 'outside'),
    file('write', 'a'),
  ];
  expect(edits.map((edit) => verdict(edit))).toEqual(['denied', 'asks', 'asks', 'allowed']);
});

test('a path rule with ~ on another host is refused, since it would never match', () => {
  const { configure } = approvalsWith({ rules: [{ path: 'ssh://box/home/me/~old', decision: 'deny' }] });
  expect(() => configure({ rules: [{ path: 'ssh://box/~/x', decision: 'deny' }] })).toThrow('the full path');
});

test('every path of a call must be allowed, and a rule without a path stays in the workspace', () => {
  const { file, verdict } = approvalsWith({ rules: [{ tool: 'text_editor', decision: 'allow' }] });
  const call = file('write', 'a');
  expect(verdict(call)).toBe('allowed');
  call.action.paths.push({ path: '/etc/hosts', access: 'read', place: 'outside' });
  expect(verdict(call)).toBe('asks');
});

test("writing Callkeeper's own files, and a retry under a warning, ask whatever is allowed", () => {
  const rules = [
    { path: '**', decision: 'allow' },
    { decision: 'allow' },
    { tool: 'a__no', decision: 'deny' },
  ];
  const { file, helper, ask, verdict } = approvalsWith({ default: 'allow', rules });
  const retry = { ...SELF, warning: 'The first may have happened.' };
  for (const call of [file('write', '.vscode/callkeeper.json', 'guarded', SELF), helper('a__b', retry)]) {
    expect(verdict(call)).toBe('asks');
    expect(ask(call).question.choices.map(({ id }) => id)).toEqual(['once', 'deny']);
  }
  expect(verdict(helper('a__no', retry))).toBe('denied');
});

test('an agent that asks for itself is not asked twice, but deny rules hold', () => {
  const rules = [
    { command: 'rm *', decision: 'deny' },
    { command: 'git push*', decision: 'ask' },
  ];
  const { approvals, shell, file, helper, verdict, configure } = approvalsWith({ rules });
  for (const call of [shell('make > log', SELF), shell('git push', SELF), helper('a__b', SELF)]) {
    expect(approvals.decideWithoutAsking(call)).toMatchObject({ verdict: 'allowed', by: 'agent' });
  }
  expect(verdict(shell('sudo rm x', SELF))).toBe('denied');
  expect(verdict(shell('$A x', SELF))).toBe('asks');
  expect(verdict(file('read', '/etc/hosts', 'outside', SELF))).toBe('asks');
  configure({ default: 'deny' });
  expect(verdict(shell('ls', SELF))).toBe('denied');
});

test("a tool's standing is put in words", async () => {
  const rules = [
    { tool: 'a__no', decision: 'deny' },
    { tool: 'a__yes', decision: 'allow' },
    { command: 'ls', decision: 'allow' },
  ];
  const { approvals, helper, shell, file, answer } = approvalsWith({ rules });
  await answer(helper('a__granted'), 'workspace');
  const changed = helper('a__granted', { definition: { description: 'New' } });
  const calls = [
    ...['no', 'yes', 'other', 'granted'].map((name) => helper(`a__${name}`)),
    changed,
    shell('ls'),
    file('read', 'a'),
  ];
  expect(calls.map(({ tool }) => approvals.describePolicy(tool))).toEqual([
    'denied by a rule',
    'allowed by a rule',
    'asks',
    'allowed in this workspace',
    'changed since it was allowed',
    'asks, with exceptions',
    'runs unasked in the workspace',
  ]);
});
