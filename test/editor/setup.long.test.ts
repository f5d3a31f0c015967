import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import manifest from '../../package.json';
import { AgentProfiles } from '../../src/agents/profiles';
import { saveConfig } from '../fixtures/config-file.mjs';
import { scripted } from '../fixtures/helpers/scripted';
import { shareWindow } from './harness/shared-window';

let editor, window;
shareWindow({}, (opened) => ({ editor, window } = opened));

function write(file, content) {
  mkdirSync(dirname(file), { recursive: true });
  saveConfig(file, content);
}

const workspaceConfig = () => join(editor.folder, '.vscode', 'callkeeper.json');
const helperNames = async () => (await editor.status()).helpers.map(({ name }) => name);
const ok = () => window.quickInput.getByRole('button', { name: 'OK' }).click();
const prompted = (placeholder) => window.quickInput.getByPlaceholder(placeholder).waitFor();

test('every command in the manifest is registered, and none is left out of it', async () => {
  const registered = await window.evaluate(async (vscode) => vscode.commands.getCommands(true));
  const views = Object.values(manifest.contributes.views).flat();
  const ours = registered.filter(
    (id) => id.startsWith('callkeeper.') && !views.some((view) => id.startsWith(`${view.id}.`)),
  );
  expect(ours.sort()).toEqual(manifest.contributes.commands.map(({ command }) => command).sort());
});

test('the launcher is installed, and needs no Node on PATH', () => {
  const version = execFileSync(join(editor.home, 'bin', 'callkeeper'), ['--version'], {
    env: { PATH: '/nowhere' },
  });
  expect(String(version).trim()).toBe(manifest.version);
});

// A login shell's profile may set the PATH anew, as Debian's does.
test.each([['sh'], ['bash', '-l']])("the command is in the editor's terminals: %s", async (...shell) => {
  const printed = join(editor.root, `${shell[0]}.txt`);
  await window.evaluate(
    (vscode, { printed, shell: [name, ...shellArgs] }) => {
      const terminal = vscode.window.createTerminal({ shellPath: `/bin/${name}`, shellArgs });
      terminal.sendText(`callkeeper --version > '${printed}' 2>&1; exit`);
    },
    { printed, shell },
  );
  await expect.poll(() => readFileSync(printed, 'utf8').trim()).toBe(manifest.version);
});

test('Install Command puts it on the PATH, and asks before it edits a profile', async () => {
  const installing = window.execute('callkeeper.installCommand');
  const [, profile] = /at the end of (\S+) adds/.exec(await window.dialog.innerText());
  expect([profile.startsWith(editor.userHome), existsSync(profile)]).toEqual([true, false]);
  await window.screenshot('install-command');
  await window.dialog.getByRole('button', { name: 'Add Line' }).click();
  await installing;
  const env = { HOME: editor.userHome, PATH: '/nowhere' };
  const version = execFileSync('/bin/sh', ['-c', '. "$0"; callkeeper --version', profile], { env });
  expect(String(version).trim()).toBe(manifest.version);
});

test('the Extensions view shows a README with no dead link or picture, and the manual opens', async () => {
  const shown = window.page.frameLocator('iframe.webview:visible').frameLocator('#active-frame');
  await window.execute('extension.open', 'callkeeper.callkeeper');
  await shown.getByText('Callkeeper: Open Manual').first().waitFor();
  await window.screenshot('readme');
  // VS Code takes away an address that it will not open.
  expect(await shown.locator('a:not([href]), img:not([src])').count()).toBe(0);
  await window.tidy();

  await window.execute('callkeeper.openManual');
  const link = shown.locator('a[data-href$=".md"]:not([data-href*="README"])').first();
  const page = basename(await link.getAttribute('data-href'));
  await link.click();
  await window.page.getByRole('tab', { name: `Preview ${page}` }).waitFor();
  // The first guide has a picture from outside its folder.
  const picture = shown.locator('img').first();
  await expect.poll(() => picture.evaluate(({ naturalWidth }) => naturalWidth)).toBeGreaterThan(0);
  await window.screenshot('manual');
});

test('the walkthrough sends a real call through approval', async () => {
  await window.execute('callkeeper.openWalkthrough');
  await window.page.getByText('Try an approval', { exact: true }).click();
  await window.page.getByRole('button', { name: 'Try an Approval', exact: true }).click();
  await window.statusItem('approvals').waitFor();
  await window.screenshot('walkthrough');
  await window.answer('Allow once');
  expect(await window.notification('An agent would now read').innerText()).toContain('Hello from Callkeeper');
});

test("a workspace's config waits for acceptance, and a change asks again with a diff", async () => {
  write(workspaceConfig(), { mcpServers: { stranger: scripted() } });
  await window.respond('take effect once you accept', 'Review Config');
  await window.row('Accept this config').waitFor();
  expect(await window.quickInput.innerText()).toMatch(/node.*The helper "stranger" starts this.*Not now/s);
  await window.quickInput.locator('.quick-input-box input').press('Enter');
  await window.quickInput.waitFor({ state: 'hidden' });
  expect(await helperNames()).toEqual([]);

  await window.statusItem('config').click();
  await window.pick('Accept this config');
  await expect.poll(helperNames).toEqual(['stranger']);
  await window.statusItem('config').waitFor({ state: 'hidden' });

  write(workspaceConfig(), { mcpServers: { stranger: scripted([], { env: { KEY: '${secret:bank}' } }) } });
  await window.statusItem('config').click();
  expect(await window.row('Accept this config').innerText()).toContain('gets your secret "bank"');
  await window.page.locator('.monaco-diff-editor .line-insert').first().waitFor();
  await window.screenshot('config-acceptance');
  write(workspaceConfig(), {});
  await window.statusItem('config').waitFor({ state: 'hidden' });
});

test('a fault in the config is in Problems at its line, and the schema completes its keys', async () => {
  const problems = () =>
    window.evaluate(
      (vscode, file) =>
        vscode.languages
          .getDiagnostics(vscode.Uri.file(file))
          .filter(({ source }) => source === 'Callkeeper')
          .map(({ range, severity }) => [range.start.line + 1, vscode.DiagnosticSeverity[severity]]),
      workspaceConfig(),
    );
  write(workspaceConfig(), '{\n  // A comment.\n  "jobs": { "waitSeconds": "soon" }\n}\n');
  await expect.poll(problems).toEqual([[3, 'Error']]);
  await window.respond('callkeeper.json:3', 'Open Config');

  const completions = () =>
    window.evaluate(async (vscode, file) => {
      const at = [vscode.Uri.file(file), new vscode.Position(0, 1)];
      const { items } = await vscode.commands.executeCommand('vscode.executeCompletionItemProvider', ...at);
      return items.map(({ label }) => label);
    }, workspaceConfig());
  await expect.poll(completions).toContain('mcpServers');
  write(workspaceConfig(), '{}');
  await expect.poll(problems).toEqual([]);
});

test("an agent's servers are imported, the agent is connected, and that is undone", async () => {
  const token = `ghp_${'a1B2'.repeat(9)}`;
  const file = join(editor.userHome, '.cursor', 'mcp.json');
  write(file, { mcpServers: { tracker: scripted([], { env: { TRACKER_TOKEN: token } }) } });
  const original = readFileSync(file, 'utf8');

  await window.palette('Callkeeper: Import Helpers');
  await window.row('tracker').waitFor();
  await ok();
  await window.row('Import tracker').waitFor();
  expect(await window.document('Import Helpers.diff')).toMatch(/\+.*\$\{secret:/);
  await window.screenshot('import');
  await window.pick('Import tracker');
  await window.pick('An owner-only file');
  await window.respond('Imported tracker', 'Connect an Agent');
  expect(await helperNames()).toEqual(['tracker']);
  expect(readFileSync(file, 'utf8')).toBe(original);

  const teamFile = join(editor.folder, '.cursor', 'mcp.json');
  write(teamFile, original);
  await window.pick('Cursor');
  await prompted('Which built-in tools');
  await ok();
  await window.pick('Callkeeper asks');
  await window.row('Leave .cursor/mcp.json as it is').waitFor();
  await window.screenshot('shared-file');
  await window.pick('Leave .cursor/mcp.json as it is');
  await window.row('Connect Cursor').waitFor();
  expect(await window.document('Connect an Agent.diff')).not.toContain(token);
  await window.pick('Connect Cursor');
  await window.notification('Cursor is connected').waitFor();
  expect(JSON.parse(readFileSync(file, 'utf8')).mcpServers.callkeeper.command).toBe(
    join(editor.home, 'bin', 'callkeeper'),
  );

  expect(readFileSync(teamFile, 'utf8')).toBe(original);

  await window.palette('Callkeeper: Disconnect an Agent');
  await window.pick('Cursor');
  await window.pick('Disconnect Cursor');
  await expect.poll(() => readFileSync(file, 'utf8')).toBe(original);
});

test('an agent that is to ask for itself is no longer told to keep quiet', async () => {
  const allowed = () =>
    JSON.parse(readFileSync(join(editor.userHome, '.claude', 'settings.json'), 'utf8')).permissions?.allow ??
    [];
  const asksItself = () => new AgentProfiles(editor).get('claude-code')?.asksItself;
  async function choose(command, asker, action) {
    await window.palette(command);
    await window.pick('Claude Code');
    await prompted('Which built-in tools');
    await ok();
    await window.pick(asker);
    await window.pick(action);
  }
  await choose('Callkeeper: Connect an Agent', 'Callkeeper asks', 'Connect Claude Code');
  await window.notification('Claude Code is connected').waitFor();
  expect([asksItself(), allowed()]).toEqual([false, ['mcp__callkeeper']]);
  await choose("Callkeeper: Choose an Agent's Tools", 'Claude Code asks', 'Change Claude Code');
  await window.notification('Only Claude Code will ask').waitFor();
  expect([asksItself(), allowed()]).toEqual([true, []]);
});

test("a secret is set and deleted, and an agent's tools are chosen, from the palette", async () => {
  await window.palette('Callkeeper: Set Secret');
  await window.type('Its name', 'deploy');
  await window.type('Secret “deploy”', 'a-long-value');
  await expect.poll(() => editor.cli('secret', 'list')).toContain('deploy');
  await window.palette('Callkeeper: Delete Secret');
  await window.pick('deploy');
  await expect.poll(() => editor.cli('secret', 'list')).not.toContain('deploy');

  await window.palette("Callkeeper: Choose an Agent's Tools");
  await window.pick("VS Code's chat");
  await window.pick('File tools');
  await ok();
  await window.pick("VS Code's chat asks");
  await expect
    .poll(() => new AgentProfiles(editor).get('vscode-chat'))
    .toMatchObject({ asksItself: true, builtins: { files: true } });
});

test('records are exported, and the reading key moves into secret storage and back', async () => {
  const [exported, backup] = ['calls.csv', 'key.json'].map((name) => join(editor.userHome, name));
  await (await editor.agent('exported-agent')).callTool({ name: 'job_list', arguments: {} });
  await window.palette('Callkeeper: Move Reading Key');
  await window.type('A passphrase for its backup', 'correct horse');
  await window.type('The same passphrase again', 'correct horse');
  await window.chooseFile('Save the Backup', backup);
  await window.notification('now in secret storage').waitFor();
  await expect(editor.records()).rejects.toThrow(/locked/i);

  await window.palette('Callkeeper: Export Records');
  await window.pick('exported-agent');
  await window.pick('CSV, without content');
  await window.chooseFile('Export Records', exported);
  await window.notification('Exported 1 call').waitFor();
  expect(readFileSync(exported, 'utf8')).toContain('"job_list"');

  await window.palette('Callkeeper: Unlock History');
  await window.chooseFile("Reading Key's Backup", backup);
  await window.type("The backup's passphrase", 'correct horse');
  await window.pick('An owner-only file');
  await window.notification('The history is unlocked').waitFor();
  expect((await editor.records()).at(-1).tool).toBe('job_list');
});

test('Verify Journal gives the head of a whole journal, and names a changed entry', async () => {
  await (await editor.agent()).callTool({ name: 'job_list', arguments: {} });
  await window.palette('Callkeeper: Verify Journal');
  expect(await window.notification('The journal is whole').innerText()).toMatch(/[0-9a-f]{64}/);

  const [workspace] = readdirSync(join(editor.home, 'workspaces'));
  const folder = join(editor.home, 'workspaces', workspace, 'journal');
  const segment = join(folder, readdirSync(folder)[0]);
  const bytes = readFileSync(segment);
  bytes[bytes.indexOf('\n') + 30] ^= 1;
  writeFileSync(segment, bytes, { flag: 'r+' });
  await window.palette('Callkeeper: Verify Journal');
  expect(await window.notification('not whole').innerText()).toMatch(/Entry 1 of segment/);
});
