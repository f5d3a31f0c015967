import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from 'vitest';
import { HookActivity } from '../../src/agents/hooks/activity';
import { AgentProfiles, newProfile } from '../../src/agents/profiles';
import { workspacePaths } from '../../src/state/workspace-paths';
import { PAGE_COMMANDS } from '../../src/editor/pages/components';
import { History } from '../../src/records/history';
import { protect } from '../fixtures/helpers/authorization-server';
import { remoteHelper } from '../fixtures/helpers/remote';
import { patient, saveConfig } from '../fixtures/config-file.mjs';
import { scripted } from '../fixtures/helpers/scripted';
import { collect, openJournal, writeCall } from '../fixtures/journal';
import { openEditor } from './harness/editor.mjs';
import { HOSTILE, HOSTILE_SHOWN, jobOf, textOf } from './harness/shared-window';
import { Sidebar } from './harness/sidebar.mjs';

const approvals = { default: 'allow', rules: [{ tool: 'shell', command: 'echo ask*', decision: 'ask' }] };
const jobs = { shellPromoteSeconds: 1 };
const CHECKOUT = join(import.meta.dirname, '../..');
const PICTURE = readFileSync(join(CHECKOUT, 'media/icon.png')).toString('base64');
const [ATTENTION, CALLS, JOBS, HELPERS] = ['Needs Attention', 'Calls', 'Jobs', 'Helpers'];

let editor, window, sidebar, agent;
beforeAll(async () => {
  ({ editor, window } = await openEditor({
    config: patient({ approvals, jobs }),
    settings: {
      'callkeeper.notify.jobStarted': false,
      'callkeeper.notify.jobEnded': false,
    },
    viewport: { width: 1280, height: 900 },
  }));
  await window.keepNotifications();
  sidebar = new Sidebar(window);
  await sidebar.open();
});
afterAll(() => editor?.close());

// A page takes seconds to load, so its tab stays open from one test to the next.
afterEach(async ({ task }) => {
  if (task.result.state !== 'fail') return window.execute('notifications.clearAll');
  await window.screenshot(`failed-${task.name.replace(/\W+/g, '-')}`);
  await window.tidy();
  await sidebar.open();
  await sidebar.only();
});

const call = (name, args = {}, by = agent) => by.callTool({ name, arguments: args });
/** On a slow machine, even a quick command becomes a job. */
async function ended(calling) {
  const result = await calling;
  const isJob = result.content.some(({ type }) => type === 'resource_link');
  return isJob ? call('job_wait', { job: jobOf(result) }) : result;
}
const inFolder = (name) => join(editor.folder, name);
const paths = () => workspacePaths([editor.folder], editor.home);
const records = () => collect(new History({ paths: paths() }).records());
const userConfig = () => JSON.parse(readFileSync(join(editor.home, 'config.json'), 'utf8'));
const configure = (helpers) =>
  editor.writeConfig({ ...userConfig(), mcpServers: { ...userConfig().mcpServers, ...helpers } });
const offered = async () => (await agent.listTools()).tools.map(({ name }) => name);
const clipboard = () => window.evaluate((vscode) => vscode.env.clipboard.readText());
const confirm = (button) => window.dialog.getByRole('button', { name: button, exact: true }).click();
const verdict = () => sidebar.page.locator('.verdict').innerText();
const quoted = (words) => words.map((word) => `'${word}'`).join(' ');

/** VS Code drops a click on a row that is being redrawn, so it is repeated until the tool's offer follows. */
function flip(row, tool, on) {
  const isOffered = async () => {
    await row.getByRole('checkbox').setChecked(on);
    return (await offered()).includes(tool);
  };
  return expect.poll(isOffered, { interval: 200 }).toBe(on);
}

const saying = (hasText) => sidebar.page.locator('.verdict', { hasText });
const openCall = (name, heading) =>
  sidebar.select(sidebar.row(CALLS, name).first(), sidebar.page.locator('h1', { hasText: heading }));
/** Starts a command that asks something. The palette is slow, and one test shows that it lists them all. */
const start = (command, ...args) => void window.execute(`callkeeper.${command}`, ...args);

test('with nothing on record, each view says what to do', async () => {
  await sidebar.view(ATTENTION).getByText('Nothing needs you').waitFor();
  await sidebar.view(CALLS).getByRole('button', { name: 'Set Up' }).waitFor();
  await sidebar.view(JOBS).getByText('A slow call becomes a job').waitFor();
  await sidebar.row(HELPERS, /Set Up/).waitFor();
  expect(await sidebar.badge()).toBeUndefined();
  await window.screenshot('sidebar-empty');
});

test('every action of a menu or a page is a command that the palette lists', async () => {
  const { commands, menus } = JSON.parse(readFileSync(join(CHECKOUT, 'package.json'), 'utf8')).contributes;
  const used = [
    ...Object.values(menus)
      .flat()
      .map(({ command }) => command),
    ...PAGE_COMMANDS.map((name) => `callkeeper.${name}`),
  ];
  expect(menus.commandPalette).toBeUndefined();
  expect(commands.map(({ command }) => command)).toEqual(expect.arrayContaining(used));
  expect(await window.evaluate((vscode) => vscode.commands.getCommands())).toEqual(
    expect.arrayContaining(used),
  );
});

test('Add Helper tests before it saves, and offers to edit what fails', async () => {
  const { command, args } = scripted();
  await sidebar.row(HELPERS, /Add Helper/).click();
  await window.pick('Enter a command or URL');
  await window.pick('Every workspace');
  await window.type('tested before it is saved', 'API_TOKEN=abcdefgh12345678abcdefgh no-such-program');
  await window.type('Its name', 'notes');
  await window.pick('owner-only file');
  expect(await window.dialog.innerText()).toMatch(/nothing was saved.*no-such-program/s);
  expect(userConfig().mcpServers).toBeUndefined();

  await confirm('Edit');
  await window.type('tested before it is saved', quoted([command, ...args]));
  await window.type('Its name', 'notes');
  await window.notification(/notes works, and has \d+ tools/).waitFor();
  expect(userConfig().mcpServers).toEqual({ notes: { command, args } });
  expect(readdirSync(join(editor.home, 'secrets'))).toEqual([]);
  await sidebar.row(HELPERS, /^notes, running.* \d+ tools/).waitFor();
});

test('Add Helper shows a pasted snippet before it starts it', async () => {
  const log = inFolder('pasted.log');
  const { command, args } = scripted(['--log', log]);
  const snippet = `[mcp_servers.pasted]\ncommand = ${JSON.stringify(command)}\nargs = ${JSON.stringify(args)}\n`;
  await window.evaluate((vscode, text) => vscode.env.clipboard.writeText(text), snippet);
  start('addHelper');
  await window.pick('Paste from the clipboard');
  await window.pick('This workspace');
  expect(await window.dialog.innerText()).toContain('pasted.log');
  expect(existsSync(log)).toBe(false);
  await confirm('Test and Add');
  await window.notification('pasted works').waitFor();
  expect(readFileSync(inFolder('.vscode/callkeeper.json'), 'utf8')).toContain('"pasted"');
});

test('pasting a server again replaces its token, unless the test fails', async () => {
  const before = readFileSync(inFolder('.vscode/callkeeper.json'), 'utf8');
  const { command, args } = scripted();
  const script = '[ "$API_TOKEN" != refused-value ] && exec "$@"';
  async function paste(API_TOKEN) {
    const keyed = { command: 'sh', args: ['-c', script, 'sh', command, ...args], env: { API_TOKEN } };
    await window.evaluate((vscode, text) => vscode.env.clipboard.writeText(text), JSON.stringify({ keyed }));
    start('addHelper');
    await window.pick('Paste from the clipboard');
    await window.pick('This workspace');
    await confirm('Test and Add');
  }
  const stored = () => readFileSync(join(editor.home, 'secrets', 'keyed-API_TOKEN.json'), 'utf8');
  await paste('first-value');
  await window.notification('Added. keyed works').waitFor();
  await paste('second-value');
  await window.notification('Updated. keyed works').waitFor();
  expect(stored()).toContain('second-value');
  await paste('refused-value');
  await window.dialog.getByText('nothing was saved').waitFor();
  await confirm('Cancel');
  await expect.poll(stored).toContain('second-value');
  saveConfig(inFolder('.vscode/callkeeper.json'), before);
});

test('helpers, tools and groups have switches, and a helper shows its state', async () => {
  agent = await editor.agent('claude-code');
  await sidebar.only(HELPERS);
  await expect.poll(offered).toContain('notes__echo');
  await call('notes__echo', { text: 'hello' });
  const notes = sidebar.row(HELPERS, /^notes, running, \d+ tools, ~[\d.k]+ tokens, up <?\d+ min, MCP 20/);
  await sidebar.fold(notes);
  const echo = sidebar.row(HELPERS, /^echo, claims to be read-only/);
  expect(await echo.innerText()).toContain('allowed');

  await flip(echo, 'notes__echo', false);
  expect(userConfig().mcpServers.notes.disabledTools).toEqual(['echo']);
  await echo.getByText('off').waitFor();
  await flip(echo, 'notes__echo', true);
  expect(userConfig().mcpServers.notes.disabledTools).toBeUndefined();
  await sidebar.fold(notes);

  await flip(sidebar.row(HELPERS, /^pasted/), 'pasted__echo', false);
  await sidebar.row(HELPERS, /^pasted, off/).waitFor();
  await flip(sidebar.row(HELPERS, /^Shell/), 'shell', false);
  start('flipSwitch');
  await window.pick('group, now off');
  await expect.poll(offered).toContain('shell');

  const fileTools = sidebar.row(HELPERS, /^File tools/);
  await sidebar.fold(fileTools);
  const batchEdit = sidebar.row(HELPERS, /^batch_edit/);
  await flip(batchEdit, 'batch_edit', false);
  await batchEdit.getByText('off').waitFor();
  await flip(batchEdit, 'batch_edit', true);
  await batchEdit.getByText('allowed').waitFor();
  await sidebar.fold(fileTools);

  await sidebar.act(notes, 'Stop Helper');
  await sidebar.act(sidebar.row(HELPERS, /^notes, not running/), 'Start Helper');
  await notes.waitFor();

  configure({ notes: { ...userConfig().mcpServers.notes, enabledTools: ['append', 'crash', 'result'] } });
  await expect.poll(offered).not.toContain('notes__echo');
  await sidebar.fold(notes);
  await echo.getByText('off').waitFor();
  await flip(echo, 'notes__echo', true);
  expect(userConfig().mcpServers.notes.enabledTools).toEqual(['append', 'crash', 'result', 'echo']);
  await sidebar.fold(notes);
  await sidebar.only();
});

test('a waiting call is allowed or denied from its row, and sets the badge', async () => {
  const [first, second] = ['one', 'two'].map((word) => call('shell', { command: `echo ask ${word}` }));
  await expect.poll(() => sidebar.badge()).toBe(2);
  // A click just after the queue has moved is ignored, so it is repeated.
  const answer = (name, action) =>
    expect
      .poll(
        async () => {
          const row = sidebar.row(ATTENTION, name);
          if (await row.count()) await sidebar.act(row, action);
          await row.waitFor({ state: 'hidden', timeout: 2000 }).catch(() => undefined);
          return row.count();
        },
        { timeout: 60_000 },
      )
      .toBe(0);
  await sidebar.row(ATTENTION, /awaits approval, echo ask two/).waitFor();
  await answer(/echo ask two/, 'Deny');
  await answer(/echo ask one/, 'Allow Once');
  expect(textOf(await ended(first))).toContain('ask one');
  expect(await ended(second)).toMatchObject({ isError: true });
  await expect.poll(() => sidebar.badge()).toBeUndefined();

  await openCall(/^Denied: echo ask two/, 'ask two');
  expect(await verdict()).toContain('It never ran. Denied by you.');
  await sidebar.select(
    sidebar.row(CALLS, /echo ask one/),
    sidebar.section('Approval').getByText('Allowed by you, once.'),
  );
  expect(await sidebar.section('Timeline').innerText()).toMatch(/Waiting.*Foreground/s);
});

test('the Jobs view follows a job, and so does its page', async () => {
  const command = 'until [ -e go ]; do sleep 0.1; done; echo built > out.txt';
  await Promise.all([
    call('shell', { command, expect: 'out.txt' }),
    call('shell', { command: 'until [ -e never ]; do sleep 0.1; done' }),
  ]);
  await sidebar.row(JOBS, /-e go.*running/).waitFor();
  await sidebar.act(sidebar.row(JOBS, /never.*running, <?\d+ min/), 'Cancel Job');
  await sidebar.row(JOBS, /never.*stopped/).waitFor();
  await sidebar.select(sidebar.row(JOBS, /-e go.*running/), saying('Running'));
  writeFileSync(inFolder('go'), '');
  await expect.poll(verdict).toContain('Verified');
  expect(await sidebar.section('Timeline').innerText()).toMatch(/Foreground.*Job.*Verifying/s);
  expect(await sidebar.section('Evidence').getByRole('rowheader').allInnerTexts()).toEqual([
    'Session',
    'Catalog',
    'Request',
    'Effect',
    'Outcome',
  ]);
  await sidebar.row(JOBS, /-e go.*verified/).waitFor();
});

test('the Jobs view lists what a command left running, and stops it', async () => {
  await ended(call('shell', { command: 'nohup tail -f /dev/null >/dev/null 2>&1 &' }));
  const row = sidebar.row(JOBS, /nohup tail.*left running.*tail \(pid \d+\)/);
  await row.waitFor();
  await window.screenshot('sidebar-kept');
  await sidebar.act(row, 'Cancel Job');
  await expect.poll(() => row.count()).toBe(0);
});

test('an edit offers its diff and can be undone, and only healthy is green', async () => {
  writeFileSync(inFolder('app.ts'), 'const retries = 3;\n');
  await call('text_editor', {
    command: 'str_replace',
    path: inFolder('app.ts'),
    old_text: '3',
    new_text: '5',
  });
  const edit = sidebar.row(CALLS, /^Edited app\.ts, verified, [\d.]+ m?s, \w/);
  await edit.waitFor();
  const green = await window.page.locator('.sidebar [role="treeitem"]').evaluateAll((rows) =>
    rows
      .filter((row) => {
        const { color } = getComputedStyle(row.querySelector('.custom-view-tree-node-item-icon'));
        const [red, green, blue] = color.match(/\d+/g).map(Number);
        return green > Math.max(red, blue) + 20;
      })
      .map((row) => row.ariaLabel),
  );
  expect(green).toContain(await edit.getAttribute('aria-label'));
  for (const label of green) expect(label).toContain(', verified,');

  await openCall(/^Edited app/, 'app.ts');
  await window.execute('workbench.action.newGroupRight');
  await sidebar.act(edit, 'Show Diff');
  await expect.poll(() => window.document('before')).toBe('const retries = 3;\n');
  await expect.poll(() => window.document('after')).toBe('const retries = 5;\n');
  await window.execute('workbench.action.closeEditorsAndGroup');
  await sidebar.press('Undo Edits…');
  await confirm('Undo');
  await expect.poll(() => readFileSync(inFolder('app.ts'), 'utf8')).toBe('const retries = 3;\n');
});

test('a lost reply needs attention while the sidebar is hidden, until it is reconciled', async () => {
  await window.execute('workbench.action.closeSidebar');
  await call('notes__append', { file: inFolder('ledger'), text: 'paid', crash: true });
  await expect.poll(() => sidebar.badge()).toBe(1);
  await sidebar.open();
  await sidebar.select(sidebar.row(ATTENTION, /^append, effect unknown/), saying('Effect unknown'));
  await expect.poll(verdict).toMatch(/Effect unknown.*It may have acted.*Next: Do not retry/s);

  await sidebar.press('Add Verifier…');
  await window.pick('That the call achieved its aim');
  await window.pick('A file exists');
  await window.type('The file that must exist', '${args.file}');
  await window.type('must contain', '${args.text}');
  await window.respond('checked from now on', 'Reconcile This Call');
  expect(userConfig().verify).toEqual([
    { tool: 'notes__append', outcome: { file: '${args.file}', contains: '${args.text}' } },
  ]);
  await window.pick('Check again');
  await expect.poll(verdict).toContain('the change did happen');
  await expect.poll(() => sidebar.badge()).toBeUndefined();

  await call('notes__crash');
  await sidebar.act(sidebar.row(ATTENTION, /^crash, effect unknown/), 'Reconcile');
  await window.pick(/It did not happen/);
  await sidebar.row(CALLS, /^crash,.* failed/).waitFor();
  await expect.poll(() => sidebar.badge()).toBeUndefined();
});

test('a false success and a helper that cannot run can be acknowledged', async () => {
  configure({ broken: { command: 'no-such-program' } });
  await sidebar.row(HELPERS, /^broken/).waitFor();
  await window.execute('callkeeper.startHelper', 'broken');
  await call('shell', { command: 'true', expect: 'report.pdf' });
  await expect.poll(() => sidebar.badge()).toBe(2);
  await sidebar.row(ATTENTION, /^true, false success/).waitFor();
  await sidebar.act(sidebar.row(ATTENTION, /^broken, cannot run.*no-such-program/), 'Acknowledge');
  await expect.poll(() => sidebar.badge()).toBe(1);
  start('acknowledge');
  await window.pick('false success');
  await window.quickInput.getByRole('button', { name: 'OK' }).click();
  await expect.poll(() => sidebar.badge()).toBeUndefined();
  expect((await records()).at(-1)).toMatchObject({ health: 'false_success', acknowledged: true });
});

test("a call's page shows images and truncated stderr, and copies the record", async () => {
  const content = [{ type: 'image', mimeType: 'image/png', data: PICTURE }];
  await call('notes__result', { result: { content } });
  await openCall(/^result/, 'notes__result');
  const image = sidebar.section('Result').locator('img');
  await expect.poll(() => image.evaluate(({ naturalWidth }) => naturalWidth)).toBeGreaterThan(0);

  await call('shell', { command: 'seq 20000 >&2; echo private-words; exit 3' });
  await sidebar.select(sidebar.row(CALLS, /^seq.*exit 3, failed/), sidebar.section('stderr'));
  expect(await sidebar.section('stderr').innerText()).toMatch(
    /\[stderr truncated: kept last 16384 of 108894 bytes\]/,
  );
  await sidebar.press('Copy as JSON');
  await expect.poll(clipboard).toContain('private-words');
  expect(JSON.parse(await clipboard())).toEqual((await editor.records()).at(-1));
  await window.palette('Callkeeper: Copy Bug Report');
  await expect.poll(clipboard).toMatch(/^Callkeeper .*"health": "tool_failed"/s);
  expect(await clipboard()).not.toMatch(/private-words|19999/);

  // A click on a row that is being redrawn comes with no row, and must not act on the page's call.
  start('copyRecord', null);
  await window.pick(/^result/);
  await expect.poll(clipboard).toContain('"name": "notes__result"');
});

test('Run Tool and Run Again go through approval', async () => {
  const { command, args, ...patience } = scripted();
  const gated = 'until [ -e "$0" ]; do sleep 0.1; done; exec "$@"';
  configure({
    slow: { ...patience, command: 'sh', args: ['-c', gated, inFolder('gate'), command, ...args] },
  });
  await sidebar.row(HELPERS, /^slow, starting/).waitFor();
  // The menu of the Helpers view passes the row that has the focus.
  start('runTool', { id: 'notes' });
  await window.page.locator('.statusbar').getByText("Reading the helpers' tools").waitFor();
  writeFileSync(inFolder('gate'), '');
  await window.pick('shell');
  await window.type('command: string', '{ "command": "echo ask >> by-hand" }');
  await window.row('Allow once').waitFor();
  expect(existsSync(inFolder('by-hand'))).toBe(false);
  await window.choose('Allow once');
  await sidebar.page.locator('h1', { hasText: 'by-hand' }).waitFor();
  await sidebar.press('Run Again');
  await window.row('Allow once').waitFor();
  expect(readFileSync(inFolder('by-hand'), 'utf8')).toBe('ask\n');
  // No agent made this call, so none would hear of a denial.
  expect(await window.page.locator('.quick-input-list').innerText()).not.toMatch(/the agent/i);
  await window.choose('Allow once');
  await expect.poll(() => readFileSync(inFolder('by-hand'), 'utf8')).toBe('ask\nask\n');
  await sidebar.row(CALLS, /^You, session.*3 calls.*2 commands/).waitFor();
  configure({ slow: undefined });
});

test("a session's page sums up its tools, files and commands, and leads to its calls", async () => {
  await sidebar.act(sidebar.row(CALLS, /^claude-code, session.*files changed/), 'Open Session');
  expect(
    await sidebar
      .section('Tools')
      .getByRole('row', { name: /^shell/ })
      .innerText(),
  ).toMatch(/shell\s+7\s.*1 failed.*[\d.]+ m?s\s+[\d.]+ m?s/s);
  const made = (await records()).filter(({ agent }) => agent === 'claude-code');
  expect(await sidebar.section('Calls').locator('tbody .track').count()).toBe(made.length);
  expect(await sidebar.section('Commands run').innerText()).toMatch(/seq 20000.* exit status 3/);
  await sidebar.section('Changes').getByRole('button', { name: '1 call' }).first().click();
  await expect.poll(() => window.page.locator('.tab.active').innerText()).toContain('Edited app.ts');
});

test('it reads well in each theme, and when narrow', async () => {
  const waiting = call('shell', { command: 'echo ask before deploying' });
  await sidebar.row(ATTENTION, /before deploying/).waitFor();
  const themes = {
    light: 'Default Light Modern',
    'high-contrast': 'Default High Contrast',
    dark: 'Default Dark Modern',
  };
  const [{ session_id }, ...others] = await records();
  await window.execute(
    'callkeeper.openRecord',
    others.find(({ job, health }) => job && health === 'healthy').call_id,
  );
  await window.execute('callkeeper.openSession', session_id);
  await window.execute('workbench.action.moveEditorToRightGroup');
  const pages = [0, 1].map((index) =>
    window.page.locator('iframe.webview:visible').nth(index).contentFrame().frameLocator('#active-frame'),
  );
  await sidebar.resize(190);
  for (const [kind, theme] of Object.entries(themes)) {
    if (kind === 'dark') await sidebar.resize(300);
    await window.setting('workbench.colorTheme', theme);
    for (const page of pages) {
      const body = page.locator(`body[data-vscode-theme-kind="vscode-${kind}"]:has(footer)`);
      await expect
        .poll(() => body.evaluate(({ parentElement }) => parentElement.scrollWidth - innerWidth))
        .toBeLessThanOrEqual(0);
    }
    await window.execute('notifications.clearAll');
    await window.screenshot(`pages-${kind}`);
  }
  await window.execute('workbench.action.joinAllGroups');
  await window.answer('Deny');
  await waiting;
});

test('markup from agents and helpers stays text in rows, tooltips and pages', async () => {
  const made = 'a[href], a[data-href], b, strong:text-is("m"), img, .codicon-zap';
  const expectPlain = async (place) => {
    await place.getByText(HOSTILE_SHOWN).first().waitFor({ state: 'attached' });
    expect(await place.locator(made).count()).toBe(0);
  };
  const expectPlainRow = async (row) => {
    await row.getByText('$(zap) [x](command:').first().waitFor({ state: 'attached' });
    expect(await row.locator('a[href], a[data-href], b, .codicon-zap').count()).toBe(0);
    await sidebar.tooltip(row, { hasText: HOSTILE_SHOWN, hasNot: window.page.locator(made) });
  };
  onTestFinished(await window.showTooltips());
  const tools = inFolder('tools.json');
  writeFileSync(
    tools,
    JSON.stringify([{ name: HOSTILE, description: HOSTILE, inputSchema: { type: 'object' } }]),
  );
  configure({ odd: scripted(['--tools', tools]), crashing: { command: `missing ${HOSTILE}` } });
  const stranger = await editor.agent(HOSTILE);
  await expect.poll(offered).toContain('odd__echo');

  const waiting = call(
    'shell',
    { command: `echo ask '${HOSTILE}'; until [ -e end ]; do sleep 0.1; done` },
    stranger,
  );
  await expectPlainRow(sidebar.row(ATTENTION, /^shell, awaits approval/));
  await window.answer('Allow once');
  await waiting;
  await expectPlainRow(sidebar.row(JOBS, /^echo ask.*running/));
  writeFileSync(inFolder('end'), '');
  await sidebar.row(JOBS, /^echo ask.*done/).waitFor();

  await call('odd__fail', { text: HOSTILE, stderr: '<img src=x> <b>b</b>', [HOSTILE]: 1 }, stranger);
  await call(HOSTILE, {}, stranger).catch(() => undefined);
  await sidebar.only(CALLS);
  const session = sidebar.row(CALLS, /^\$\(zap\).*session.*3 calls/);
  for (const row of [session, sidebar.row(CALLS, /^Refused: \$\(zap\)/), sidebar.row(CALLS, /^fail/)])
    await expectPlainRow(row);
  await openCall(/^fail/, 'odd__fail');
  for (const heading of ['Arguments', 'Result']) await expectPlain(sidebar.section(heading));
  await expectPlain(sidebar.page);
  await sidebar.act(session, 'Open Session');
  await expectPlain(sidebar.section('Tools'));
  await expectPlain(sidebar.page);

  await sidebar.only(HELPERS);
  await window.execute('callkeeper.startHelper', 'crashing');
  await window.execute('notifications.clearAll');
  await expectPlainRow(sidebar.row(HELPERS, /^crashing, cannot run/));
  await sidebar.fold(sidebar.row(HELPERS, /^odd/));
  await sidebar.row(HELPERS, /^echo/).waitFor();
  await sidebar.row(HELPERS, /^echo/).hover();
  await window.page.mouse.wheel(0, 1000);
  await expectPlainRow(sidebar.row(HELPERS, /^\$\(zap\)/));
});

test('calls are filtered by text, agent, helper, health and time', async () => {
  await sidebar.only(CALLS);
  await window.execute('callkeeper.listAsActivity');
  const filter = async (facet, answer) => {
    const filtered = window.execute('callkeeper.filterCalls');
    await window.pick(facet);
    await answer();
    await filtered;
  };
  const tools = async () => (await sidebar.labels(CALLS)).map((label) => label.split(',')[0]);
  await filter('Agent', () => window.pick('claude-code'));
  await filter('Helper', () => window.pick('notes'));
  await expect.poll(tools).toEqual(['result', 'crash', 'append', 'echo']);
  await filter('Health', async () => {
    await window.pick('Unverified');
    await window.quickInput.getByRole('button', { name: 'OK' }).click();
  });
  await expect.poll(tools).toEqual(['result', 'echo']);
  await filter('Text', () => window.type('Words that', 'HELLO'));
  await expect.poll(tools).toEqual(['echo']);
  await filter('Time', () => window.pick('The last hour'));
  await sidebar
    .view(CALLS)
    .getByText(/“HELLO” · claude-code · notes · unverified · since/)
    .waitFor();
  await filter('Text', () => window.type('Words that', 'nothing-has-this'));
  await sidebar.view(CALLS).getByRole('button', { name: 'Clear Filter' }).click();
  await sidebar.row(CALLS, /^fail/).waitFor();
});

test('live updates keep the selection and the scroll position, and the keyboard opens a call', async () => {
  const echo = (from, count) =>
    Promise.all(
      Array.from({ length: count }, (_, index) => call('notes__echo', { text: `n${from + index}` })),
    );
  await echo(0, 79);
  await echo(79, 1);
  await sidebar.row(CALLS, /unverified, n79,/).waitFor();
  await window.execute('callkeeper.calls.focus');
  for (const key of ['End', ...Array(8).fill('ArrowUp'), 'Enter']) await window.page.keyboard.press(key);
  const selected = sidebar.view(CALLS).locator('[aria-selected="true"]');
  const [text] = /n\d+/.exec(await selected.getAttribute('aria-label'));
  await sidebar.section('Result').getByText(text).waitFor();
  const index = Number(await selected.getAttribute('data-index'));
  const scrolled = () =>
    sidebar
      .view(CALLS)
      .locator('.monaco-list-rows')
      .evaluate(({ style }) => style.top);
  const before = await scrolled();
  expect(parseInt(before)).toBeLessThan(0);
  const pageScroll = await sidebar.page.evaluate(() => (scrollTo(0, 9999), scrollY));

  await echo(80, 2);
  await expect.poll(() => selected.getAttribute('data-index')).toBe(String(index + 2));
  expect(await selected.innerText()).toContain(text);
  expect(await scrolled()).toBe(before);
  expect(await sidebar.page.evaluate(() => scrollY)).toBe(pageScroll);

  // Newer calls push it out of the list's first fifty.
  await echo(82, 40);
  await expect.poll(() => sidebar.row(CALLS).first().getAttribute('aria-setsize')).toBe('52');
  await window.page.keyboard.press('End');
  expect(await selected.innerText()).toContain(text);
  await sidebar.select(
    sidebar.row(CALLS, 'Show more'),
    sidebar.view(CALLS).locator('[aria-setsize="101"]').first(),
  );
  await expect.poll(() => sidebar.row(CALLS).first().getAttribute('aria-setsize')).toBe('101');
});

test('Add Helper takes a URL, and Add Verifier a command, an address or a tool', async () => {
  const remote = await remoteHelper('modern');
  onTestFinished(() => remote.close());
  start('addHelper');
  await window.pick('Enter a command or URL');
  await window.pick('Every workspace');
  await window.type('tested before it is saved', remote.url);
  await window.type('Its name', 'web');
  await window.notification(/web works, and has \d+ tools/).waitFor();
  expect(userConfig().mcpServers.web).toMatchObject({ url: remote.url });
  await expect.poll(offered).toContain('web__echo');
  await call('web__echo', { text: 'hello' });

  const { call_id } = (await records()).at(-1);
  async function addVerifier(layer, kind, answer, finding) {
    const added = window.execute('callkeeper.addVerifier', call_id);
    await window.pick(layer);
    await window.pick(kind);
    await answer();
    await window.type('must contain', '${args.text}');
    if (finding) await window.pick(finding);
    await added;
  }
  await addVerifier('its change happened', 'A command', () => window.type('The command', 'echo hello'));
  await addVerifier('its aim', 'An address', () => window.type('The address', remote.url), 'Save it anyway');
  await addVerifier('its aim', 'A read-only tool', async () => {
    await window.quickInput.filter({ hasText: 'job_wait' }).waitFor();
    await window.page.keyboard.type('notes__echo');
    await window.pick('notes__echo');
    await window.type('Its arguments', '{ "text": "hello" }');
  });
  const contains = '${args.text}';
  expect(userConfig().verify.slice(-3)).toEqual([
    { tool: 'web__echo', effect: { command: 'echo hello', contains } },
    { tool: 'web__echo', outcome: { url: remote.url, contains } },
    {
      tool: 'web__echo',
      add: true,
      outcome: { tool: 'notes__echo', arguments: { text: 'hello' }, contains },
    },
  ]);
});

test('an agent that retries what the user says has happened is told so', async () => {
  await sidebar.only(ATTENTION, CALLS);
  await call('notes__crash', { attempt: 2 });
  await sidebar.act(sidebar.row(ATTENTION, /^crash, effect unknown, attempt: 2/), 'Reconcile');
  await window.pick('It happened');
  await sidebar.row(ATTENTION, /^crash,/).waitFor({ state: 'hidden' });
  expect(textOf(await call('notes__crash', { attempt: 2 }))).toMatch(/^Not run.*did happen/);
});

test('a helper that needs a sign-in needs attention, and its row starts it', async () => {
  const guarded = await remoteHelper('legacy');
  const authorization = await protect(guarded);
  onTestFinished(() => Promise.all([guarded.close(), authorization.close()]));
  configure({ guarded: { url: guarded.url } });
  const row = sidebar.row(ATTENTION, /^guarded, needs sign-in/);
  await sidebar.act(row, 'Sign In to Helper');
  await row.waitFor({ state: 'hidden' });
  await expect.poll(offered).toContain('guarded__echo');
});

test('hooks that have never fired need attention, until one does', async () => {
  const hookFile = join(editor.home, 'hooks.json');
  writeFileSync(hookFile, 'callkeeper hook codex');
  new AgentProfiles(editor).save({ ...newProfile('codex'), label: 'Codex', hookFiles: [hookFile] });
  const row = sidebar.row(ATTENTION, /^Codex's hooks.*never fired/);
  await expect.poll(() => row.count()).toBe(1);
  new HookActivity(editor.home).fired('codex');
  await row.waitFor({ state: 'hidden' });
});

test('the session that is at work stays listed, however many began after it', async () => {
  const journal = await openJournal(paths());
  for (let n = 0; n < 50; n++) writeCall(journal, `brief${n}`, { received: { session_id: `brief${n}` } });
  await journal.close();
  await call('notes__echo', { text: 'at work' });
  await window.execute('callkeeper.groupBySession');
  await window.execute('callkeeper.calls.focus');
  const lastSessions = async () => {
    await window.execute('list.collapseAll');
    await window.page.keyboard.press('End');
    return (await sidebar.labels(CALLS)).slice(-2).join('\n');
  };
  await expect.poll(lastSessions, { interval: 200 }).toMatch(/^claude-code, session.*\nShow more/);
});

test('history without its key shows as locked, with the way to unlock it', async () => {
  renameSync(join(editor.home, 'keys', 'reading'), join(editor.root, 'key-elsewhere'));
  await window.execute('callkeeper.restartHost');
  await sidebar.select(
    sidebar.row(CALLS, /^History is locked/),
    window.quickInput.getByText("Open the Reading Key's Backup"),
  );
  expect(await sidebar.row(CALLS, /^echo/).count()).toBe(0);
  await sidebar.row(ATTENTION, /^History is locked/).waitFor();
});
