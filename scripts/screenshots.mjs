// `npm run screenshots`: retakes media/screenshots/ from the demo, in a real VS Code.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkout, findProgram, installDependencies, installSystemPackage, run } from './programs.mjs';

installDependencies();
if (!findProgram('pngquant') && !installSystemPackage('pngquant')) throw new Error('Install pngquant first.');
run('npm', ['run', 'build']);
const { startEditor } = await import('../test/editor/harness/editor.mjs');
const { Sidebar } = await import('../test/editor/harness/sidebar.mjs');
const { playStory } = await import('./demo/story.mjs');
const { createDemoWorkspace } = await import('./demo/workspace.mjs');

const SHIPPING_TEST = `import assert from 'node:assert';
import test from 'node:test';
import { shippingFor } from './shipping.mjs';

test('a large order ships free', () => assert.equal(shippingFor(200), 0));
test('a small order costs 5', () => assert.equal(shippingFor(10), 5));
`;

const editor = await startEditor({
  viewport: { width: 1200, height: 660 },
  settings: { 'editor.minimap.enabled': false, 'breadcrumbs.enabled': false },
});
const config = createDemoWorkspace(editor.folder);
let window, sidebar;

/** `size` keeps only the top left of the window. */
async function take(name, size) {
  const path = join(checkout, 'media', 'screenshots', `${name}.png`);
  await window.page.mouse.move(600, 620);
  await window.page.screenshot({ path, clip: size && { x: 0, y: 0, ...size } });
  // The pictures are packaged, and a palette makes them a third of the size.
  run('pngquant', ['--force', '--nofs', '--strip', '--output', path, '128', path]);
}

/** For a picture with no notification over it. */
async function takeClear(name) {
  await window.execute('notifications.clearAll');
  await window.notification('').waitFor({ state: 'hidden' });
  await take(name);
}

const lastCall = async () => (await editor.records()).at(-1);

async function setUp() {
  const github = { command: 'github-mcp-server', args: ['stdio'], env: { GITHUB_TOKEN: 'a1B2'.repeat(9) } };
  writeFileSync(join(editor.userHome, '.claude.json'), JSON.stringify({ mcpServers: { github } }, null, 2));
  mkdirSync(join(editor.userHome, '.codex'));
  writeFileSync(join(editor.userHome, '.codex', 'config.toml'), '[mcp_servers.docs]\ncommand = "docs-mcp"\n');
  const asking = window.execute('callkeeper.setUp');
  await window.row('with 2 servers').waitFor();
  await sidebar.view('Needs Attention').getByText('Nothing needs you').waitFor();
  await take('set-up', { width: 1200, height: 540 });
  await window.page.keyboard.press('Escape');
  await asking;
}

async function approvalAndJob() {
  await window.execute('workbench.action.quickOpen', 'cart.mjs');
  await window.pick('cart.mjs');
  let goOn;
  const stage = { root: editor.root, folder: editor.folder, state: editor.home, say: () => undefined };
  const finished = playStory(stage, new Promise((resolve) => (goOn = resolve)));
  for (const asked of ['Edit', 'get-sum', 'shell']) {
    await window.statusItem('approvals').getByText(asked).waitFor();
    await window.answer('Allow once');
  }
  await window.respond('was promoted', 'Show Output');
  await window.page.locator('.output-view .view-line', { hasText: 'catalog' }).waitFor();
  await take('job');

  goOn();
  await window.review();
  await sidebar.row('Calls', /rm -rf/).waitFor();
  await takeClear('approval');
  await window.choose('Deny');
  return finished;
}

async function sessionAndUndo({ codex }) {
  await codex.command('node --test');
  await codex.command(`sed -i.old 's/? 5/? 7/' shipping.mjs && rm report.txt`);
  await window.execute('callkeeper.openSession', (await lastCall()).session_id);
  await sidebar.section('Changes').getByText('report.txt').waitFor();
  await sidebar.row('Calls', /changed since/).waitFor();
  await takeClear('session');

  await sidebar.press('Undo Session…');
  await window.dialog.getByText('report.txt').waitFor();
  await take('undo');
  await window.page.keyboard.press('Escape');
}

async function falseSuccess({ codex }) {
  await codex.command('node --test | tail -8');
  await window.execute('callkeeper.openRecord', (await lastCall()).call_id);
  await sidebar.page.getByText('fail 1').waitFor();
  await sidebar.row('Calls', /tail/).waitFor();
  await takeClear('false-success');
}

async function comingBack({ claude, codex }) {
  await window.keepNotifications();
  editor.writeConfig({ ...config, approvals: { timeoutSeconds: 1 } });
  const tools = await claude.connect();
  await tools.call('shell', { command: 'git push origin main' });
  await Promise.all([tools.close(), codex.endTurn()]);
  await sidebar.row('Needs Attention', /git push/).waitFor();
  await window.notification('has stopped').waitFor();
  await take('needs-attention');
}

async function helpers() {
  await sidebar.only('Helpers');
  await sidebar.fold(sidebar.row('Helpers', /^everything/));
  await sidebar.row('Helpers', /get-sum/).waitFor();
  await take('helpers', { width: 448, height: 422 });
}

try {
  writeFileSync(join(editor.folder, 'shipping.test.mjs'), SHIPPING_TEST);
  window = await editor.open();
  await window.activated();
  sidebar = new Sidebar(window);
  await sidebar.open();
  await setUp();
  await window.tidy();

  editor.writeConfig(config);
  await sidebar.resize(400);
  await sidebar.only('Needs Attention', 'Calls');
  const agents = await approvalAndJob();
  for (const scene of [sessionAndUndo, falseSuccess, comingBack, helpers]) {
    await window.tidy();
    await scene(agents);
  }
} finally {
  await editor.close();
}
