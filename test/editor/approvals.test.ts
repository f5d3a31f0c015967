import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, onTestFinished, test } from 'vitest';
import { scripted } from '../fixtures/helpers/scripted';
import { HOSTILE, HOSTILE_SHOWN, shareWindow, textOf } from './harness/shared-window';

const GUARD = 'callkeeper.approvals.guardMilliseconds';
const config = {
  mcpServers: { noisy: scripted() },
  approvals: { timeoutSeconds: 600, rules: [{ tool: 'noisy__flood', decision: 'allow' }] },
  jobs: { callPromoteSeconds: 600 },
};

let editor, window, agent;
shareWindow({ config, settings: { [GUARD]: 250 } }, async (opened) => {
  ({ editor, window } = opened);
  agent = await editor.agent();
});

const unanswered = new Set<AbortController>();
afterEach(async () => {
  for (const call of unanswered) call.abort();
  await window.statusItem('approvals').waitFor({ state: 'hidden' });
});

function call(name, args, by = agent) {
  const controller = new AbortController();
  unanswered.add(controller);
  return by
    .callTool({ name, arguments: args }, undefined, { signal: controller.signal })
    .then(textOf, String)
    .finally(() => unanswered.delete(controller));
}

const touch = (file) => call('shell', { command: `touch ${file}` });
const exists = (file) => existsSync(join(editor.folder, file));
const waitingCount = (count) => window.statusItem('approvals').getByText(`${count} to approve`).waitFor();
const recordOf = async (command) =>
  (await editor.records()).findLast((it) => it.arguments.command === command);

async function withSetting(key, value, usual) {
  await window.setting(key, value);
  onTestFinished(() => window.setting(key, usual));
}

test('a question takes no keys from a terminal until the keybinding opens it, and Escape leaves it waiting', async () => {
  await window.evaluate((vscode) => vscode.window.createTerminal({ shellPath: 'sh' }).show());
  await window.page.locator('.terminal.xterm.focus').waitFor();
  const result = touch('keyed');
  await window.notification('test-agent wants to call shell: touch keyed').waitFor();
  await window.page.keyboard.type('touch typed\n');
  await expect.poll(() => exists('typed')).toBe(true);

  await window.page.keyboard.press('ControlOrMeta+Alt+K');
  await window.row('touch keyed').waitFor();
  expect(await window.quickInput.innerText()).toMatch(
    /test-agent wants to call shell.*touch keyed\s+[A-Z].*Expires at.*Allow this exact command/s,
  );
  await window.screenshot('question');
  await window.page.keyboard.press('Escape');
  await window.quickInput.waitFor({ state: 'hidden' });
  expect(exists('keyed')).toBe(false);

  await window.review();
  await window.guardLifted();
  await window.page.keyboard.press('ArrowDown');
  await window.page.keyboard.press('Enter');
  await result;
  expect(exists('keyed')).toBe(true);
});

test('questions queue in order, each choice does what it says, and grants can be revoked', async () => {
  const calls = [];
  const commands = [
    'touch once',
    'mkdir session',
    'ls -d /',
    'touch denied',
    'touch explained',
    'touch dismissed',
  ];
  for (const command of commands) {
    calls.push(call('shell', { command }));
    await waitingCount(calls.length);
  }
  await window.review();
  const choices = [
    'Allow once',
    'Allow for this session',
    'Always allow',
    'Deny',
    'Deny with a reason',
    'Dismiss',
  ];
  for (const [index, choice] of choices.entries()) {
    await window.row(commands[index]).first().waitFor();
    await window.choose(choice);
    if (choice === 'Deny with a reason') await window.type('Tell the agent why', 'Use the staging folder');
  }

  const [, , , denied, explained, dismissed] = await Promise.all(calls);
  expect(denied).toMatch(/denied/i);
  expect(explained).toContain('Use the staging folder');
  expect(dismissed).toMatch(/dismissed/i);
  expect(['once', 'session', 'denied', 'explained', 'dismissed'].filter(exists)).toEqual(['once', 'session']);
  const records = (await editor.records()).slice(-6);
  expect(records.map(({ state, decision }) => `${state} ${decision.scope ?? decision.verdict}`)).toEqual([
    'finished once',
    'finished session',
    'finished workspace',
    'cancelled denied',
    'cancelled denied',
    'cancelled dismissed',
  ]);

  await call('shell', { command: 'ls -d /' });
  expect((await recordOf('ls -d /')).decision.by).toBe('grant');
  await window.palette('Callkeeper: List or Revoke Grants');
  await window.pick('shell: ls');
  await window.notification('revoked').waitFor();
  call('shell', { command: 'ls -d /' });
  await waitingCount(1);
});

test('opened at once, it ignores stray typing and Enter, and stays as it is when others arrive', async () => {
  await withSetting('callkeeper.approvals.openAtOnce', true, false);
  const result = touch('stray');
  await window.row('touch stray').first().waitFor();
  const shown = await window.quickInput.innerText();
  for (const typed of ['', 'allow once']) {
    await window.page.keyboard.type(typed);
    await window.guardLifted();
    await window.page.keyboard.press('Enter');
  }
  touch('later');
  await waitingCount(2);
  await expect.poll(() => window.quickInput.innerText()).toBe(shown);
  await window.choose('Dismiss');
  expect(await result).toMatch(/dismissed/i);
});

test('a click that was meant for the question before approves nothing', async () => {
  const first = touch('first');
  await waitingCount(1);
  touch('second');
  await waitingCount(2);
  await window.review();
  await withSetting(GUARD, 600_000, 250);
  await window.choose('Allow once');
  await first;

  await window.row('touch second').first().waitFor();
  await window.row('Allow once').click({ force: true });
  await window.page.keyboard.press('ArrowDown');
  await window.page.keyboard.press('Enter');
  const [{ id }] = (await editor.status()).approvals;
  await window.execute('callkeeper.allow', id);
  expect((await recordOf('touch second')).state).toBe('awaiting_approval');

  await window.setting(GUARD, 250);
  // On a quick machine, even that guard may still be up.
  const allowed = async () => (await window.execute('callkeeper.allow', id), exists('second'));
  await expect.poll(allowed, { interval: 250 }).toBe(true);
});

test("an agent's cancel withdraws the open question, which says so, and the next does not slide into its place", async () => {
  touch('withdrawn');
  await waitingCount(1);
  touch('next');
  await waitingCount(2);
  await window.review();
  [...unanswered][0].abort();
  await window.row('This call no longer waits').waitFor();
  expect(await window.row('Allow once').count()).toBe(0);
  expect((await recordOf('touch withdrawn')).decision.verdict).toBe('withdrawn');
});

test('a long command says what it leaves out, and opens whole in an editor', async () => {
  const result = call('shell', { command: `echo ${'harmless '.repeat(100)}\ntouch hidden` });
  await window.review();
  await window.row('more characters are not shown').waitFor();
  await window.screenshot('question-long');
  await window.choose('Show whole arguments');
  await expect.poll(() => window.document('callkeeper-question')).toContain('\n  | touch hidden');
  await window.screenshot('question-whole');

  await window.page.getByRole('button', { name: /^Review Waiting Call/ }).click();
  await window.choose('Deny');
  await result;
  await window.page.getByRole('tab', { name: /callkeeper-call/ }).waitFor({ state: 'hidden' });
});

test('a question gives the risk under the command, and spells out a long grant', async () => {
  const drastic = call('shell', { command: 'git push --force origin main' });
  await window.review();
  await window.row('history').waitFor();
  expect(await window.quickInput.innerText()).toMatch(/origin main\s+Overwrites history on origin\/main/);
  await window.screenshot('question-drastic');
  await window.choose('Deny');
  await drastic;

  const several = call('shell', {
    command: 'npm run typecheck && npm run build && git add . && git commit -m x',
  });
  await window.review();
  await window.row('npm run typecheck …').first().waitFor();
  await window.screenshot('question-grants');
  await window.choose('Dismiss');
  await several;
});

test('an edit is shown as a diff, and never overwrites unsaved changes', async () => {
  const path = join(editor.folder, 'retries.txt');
  writeFileSync(path, 'const retries = 3;\n');
  const edit = (from, to) =>
    call('text_editor', { command: 'str_replace', path, old_text: from, new_text: to });
  const result = edit('3', '5');
  await window.answer('Show diff');
  await window.page
    .locator('.monaco-diff-editor')
    .getByText(/retries\s=\s5/)
    .first()
    .waitFor();
  await window.screenshot('question-diff');
  await window.answer('Allow once');
  await result;
  expect(readFileSync(path, 'utf8')).toBe('const retries = 5;\n');

  await window.evaluate(async (vscode, path) => {
    const shown = await vscode.window.showTextDocument(vscode.Uri.file(path));
    await shown.edit((builder) => builder.insert(new vscode.Position(0, 0), '// mine\n'));
  }, path);
  expect(await edit('5', '7')).toMatch(/unsaved/i);
  await window.execute('workbench.action.revertAndCloseActiveEditor');
  expect(await call('view', { path: '.', content: 'retries' })).toContain('const retries = 5;');
});

test("an agent's markup stays text in the notification, the tooltip and the quick-pick", async () => {
  call('shell', { command: `x '${HOSTILE}'` }, await editor.agent('$(bug) [a](command:x)'));
  const live = 'a[href], a[data-href], b, strong, .codicon-zap, .codicon-bug';
  const toast = window.notification('wants to call').locator('.notification-list-item-message');
  expect((await toast.innerText()).replaceAll('\u200a', '').normalize('NFKC')).toContain(HOSTILE_SHOWN);
  expect(await toast.locator(live).allInnerTexts()).toEqual(['Hide']);

  const hideTooltips = await window.showTooltips();
  await window.statusItem('approvals').hover();
  const tooltip = window.page.locator('.workbench-hover', { hasText: 'wants to call' });
  expect(await tooltip.innerText()).toContain(HOSTILE_SHOWN);
  expect(await tooltip.locator(live).count()).toBe(0);
  await hideTooltips();

  await window.review();
  expect(await window.quickInput.innerText()).toMatch(
    /^\$\(bug\) \[a\]\(command:x\) wants.*\$\(zap\) \[x\].*⟨U\+202E⟩/s,
  );
  expect(await window.quickInput.locator(live).count()).toBe(0);
  await window.screenshot('question-hostile');
});

test('Suggest Rules shows the calls that a rule would have covered, and then adds it', async () => {
  const first = call('shell', { command: 'npm test' });
  await window.answer('Allow for this session');
  await first;
  for (const command of ['npm test', 'npm test | tail -3']) await call('shell', { command });

  await window.palette('Callkeeper: Suggest Rules');
  await window.row('would have covered 3 calls').waitFor();
  await window.pick('npm test');
  await window.screenshot('suggest-rules');
  await window.quickInput.getByRole('button', { name: 'OK' }).click();
  await window.row('Add the rule').waitFor();
  expect(await window.document('Suggest Rules')).toMatch(/npm test \| tail -3.*\+ +"command": "npm test"/s);
  expect(exists('.vscode/callkeeper.json')).toBe(false);
  await window.screenshot('suggest-rules-diff');
  await window.pick('Add the rule');
  await window.notification('Added the rule').waitFor();
  await call('shell', { command: 'npm test' });
  expect((await recordOf('npm test')).decision.by).toBe('rule');
});

test('a question stays usable while a helper floods, and the flood does not move its deadline', async () => {
  await call('noisy__flood', { background: true });
  onTestFinished(() => window.execute('callkeeper.stopHelper', 'noisy'));
  const result = touch('flooded');
  await window.answer('Allow once');
  await result;
  expect(exists('flooded')).toBe(true);

  editor.writeConfig({
    ...config,
    mcpServers: { ...config.mcpServers, marker: scripted() },
    approvals: { timeoutSeconds: 1 },
  });
  await expect.poll(async () => (await editor.status()).helpers.length).toBe(2);
  expect(await touch('expired')).toMatch(/expired|in time/i);
  expect(await recordOf('touch expired')).toMatchObject({
    state: 'cancelled',
    decision: { verdict: 'expired' },
  });
  expect(exists('expired')).toBe(false);
});
