import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { saveConfig } from '../fixtures/config-file.mjs';
import { scripted } from '../fixtures/helpers/scripted';
import { isAlive } from '../fixtures/process-census';
import { shareWindow } from './harness/shared-window';
import { Sidebar } from './harness/sidebar.mjs';

const TOKEN = `ghp_${'a1B2'.repeat(9)}`;
const HELPERS = 'Helpers';

let editor, window, sidebar;
shareWindow({}, async (opened) => {
  ({ editor, window } = opened);
  sidebar = new Sidebar(window);
  await sidebar.open();
});

function write(file, content) {
  mkdirSync(dirname(file), { recursive: true });
  saveConfig(file, content);
}

const read = (file) => readFileSync(file, 'utf8');
const inHome = (name) => join(editor.userHome, name);
const helpers = () => JSON.parse(read(join(editor.home, 'config.json'))).mcpServers ?? {};
const secret = (name) => read(join(editor.home, 'secrets', `${name}.json`));
const start = (command) => void window.execute(`callkeeper.${command}`);
const box = (prompt) => window.quickInput.filter({ hasText: prompt }).locator('.quick-input-box input');

async function fromMenu(row, action) {
  await row.click({ button: 'right' });
  // A menu ignores a click in its first moments.
  await window.page.getByRole('menuitem', { name: action }).hover();
  await window.page.keyboard.press('Enter');
}

test('with nothing to import, it says so and offers Add Helper', async () => {
  start('importHelpers');
  await window.respond('There is nothing to import', 'Add Helper');
  expect(await window.row('Enter a command or URL').innerText()).not.toContain('is kept');
});

test('the first run shows one diff, changes nothing unless it is agreed to, and ends with an approval', async () => {
  const { command, args } = scripted();
  const tracker = scripted([], { env: { TRACKER_TOKEN: TOKEN } });
  const [claude, codex, shared] = [
    inHome('.claude.json'),
    inHome('.codex/config.toml'),
    join(editor.folder, '.codex', 'config.toml'),
  ];
  const toml = (name, more = '') =>
    `[mcp_servers.${name}]\ncommand = ${JSON.stringify(command)}\nargs = ${JSON.stringify(args)}\n${more}`;
  write(claude, { mcpServers: { tracker } });
  write(codex, toml('maps', 'env = { MAPS_KEY = "<YOUR_KEY>" }\n'));
  write(shared, toml('team'));
  const files = () => [claude, codex, shared].map(read);
  const before = files();

  await sidebar.view('Calls').getByRole('button', { name: 'Set Up' }).click();
  await window.pick('Leave .codex/config.toml as it is');
  await window.row('with 3 servers').waitFor();
  const diff = await window.document('Set Up Callkeeper.diff');
  for (const part of [
    "team, from this workspace's .codex",
    'type /hooks',
    'hook claude-code',
    '${secret:tracker',
  ])
    expect(diff.replace(/\n# +/g, ' ')).toContain(part);
  expect(diff).not.toContain(TOKEN);
  await window.screenshot('first-run');
  await window.pick('Choose what to include');
  await window.pick('Codex');
  await window.quickInput.getByRole('button', { name: 'OK' }).click();
  await window.row('with 1 server').waitFor();
  await window.page.keyboard.press('Enter');
  await window.quickInput.waitFor({ state: 'hidden' });
  expect([files(), helpers()]).toEqual([before, {}]);

  start('setUp');
  await window.pick('Leave .codex/config.toml as it is');
  await window.row('with 3 servers').waitFor();
  write(claude, { mcpServers: { tracker, notes: scripted() } });
  await window.pick('with 3 servers');
  await window.row('with 4 servers').waitFor();
  expect([read(codex), helpers()]).toEqual([before[1], {}]);
  await window.pick('with 4 servers');
  await window.type('Secret “maps-MAPS_KEY”', 'a-key-of-mine');
  await window.row('Allow once').waitFor();
  expect(await window.quickInput.innerText()).toContain('You want to call shell');
  expect(await window.notification('are connected').innerText()).toContain('type /hooks in Codex');
  await window.notification('this sample question').waitFor();
  await window.screenshot('first-approval');
  await window.choose('Allow once');
  await window.notification('this sample question').waitFor({ state: 'hidden' });
  await sidebar.row('Calls', /Hello from Callkeeper/).waitFor();

  expect(Object.keys(JSON.parse(read(claude)).mcpServers)).toEqual(['callkeeper']);
  expect(read(shared)).toBe(before[2]);
  expect(secret('tracker-TRACKER_TOKEN')).toContain(TOKEN);
  const states = async () => (await editor.status()).helpers.map(({ state }) => state.kind ?? state);
  await expect.poll(states).toEqual(Array(4).fill('running'));
});

test("a helper's row shows its cost and a flood, and leads to its config, its secrets and Remove", async () => {
  await sidebar.only(HELPERS);
  const tracker = sidebar.row(HELPERS, /^tracker, running, \d+ tools, ~[\d.k]+ tokens/);
  await fromMenu(tracker, 'Edit Helper');
  const lineAtCursor = () =>
    window.evaluate(
      ({ window: { activeTextEditor: open } }) => open?.document.lineAt(open.selection.start).text,
    );
  await expect.poll(lineAtCursor).toContain('"tracker"');

  await fromMenu(tracker, 'Secrets');
  await window.pick('tracker-TRACKER_TOKEN');
  await window.type('Secret “tracker', 'a-newer-token');
  await expect.poll(() => secret('tracker-TRACKER_TOKEN')).toContain('a-newer-token');

  await fromMenu(tracker, 'Remove Helper');
  await window.dialog.getByRole('button', { name: 'Remove with Secrets' }).click();
  await expect.poll(() => readdirSync(join(editor.home, 'secrets'))).toEqual(['maps-MAPS_KEY.json']);
  expect(Object.keys(helpers()).sort()).toEqual(['maps', 'notes']);

  const { command, args } = scripted();
  const script = '(while :; do yes noise | head -c 200000; sleep 0.1; done) >&2 & exec "$@"';
  const noisy = { command: 'sh', args: ['-c', script, 'sh', command, ...args] };
  editor.writeConfig({
    ...JSON.parse(read(join(editor.home, 'config.json'))),
    mcpServers: { ...helpers(), noisy },
  });
  await sidebar.act(sidebar.row(HELPERS, /^noisy/), 'Start Helper');
  await sidebar.row(HELPERS, /^noisy, floods, \d+ [kM]B\/s/).waitFor();
  await window.screenshot('helper-rows');
  await window.execute('callkeeper.stopHelper', 'noisy');
});

test('Add Helper expands ~, can be cancelled while the helper starts, and keeps what was typed', async () => {
  const line = `sh -c 'echo $$ > "$0"; exec sleep 600' ~/slow.pid`;
  async function open() {
    start('addHelper');
    await window.pick('Enter a command or URL');
    await window.pick('Every workspace');
  }
  await open();
  await window.type('tested before it is saved', line);
  await box('Its name').fill('slow');
  await window.quickInput.getByRole('button', { name: 'Back' }).click();
  expect(await box('tested before it is saved').inputValue()).toBe(line);
  await box('tested before it is saved').press('Enter');
  expect(await box('Its name').inputValue()).toBe('slow');
  await box('Its name').press('Enter');

  const pidFile = inHome('slow.pid');
  await expect.poll(() => existsSync(pidFile) && read(pidFile)).toMatch(/^\d+\n/);
  await window.respond('Testing slow', 'Cancel');
  await expect.poll(() => isAlive(Number(read(pidFile)))).toBe(false);
  expect(helpers().slow).toBeUndefined();
  await open();
  expect(await box('tested before it is saved').inputValue()).toBe(line);
});
