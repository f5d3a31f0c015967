import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { publishedHelper } from './harness/editor.mjs';
import { HOSTILE, jobOf, shareWindow, textOf } from './harness/shared-window';

const config = {
  mcpServers: { everything: publishedHelper('everything') },
  approvals: { rules: [{ tool: 'shell', command: 'sh gate.sh *', decision: 'allow' }] },
  jobs: { shellPromoteSeconds: 0.5, orphanSeconds: 180 },
};

// Runs until the file $1 exists, and exits with the status in it. Git Bash has pids of its own.
const GATE = `echo "pid $(cat /proc/$$/winpid 2>/dev/null || echo $$)"; echo started >> "$1.runs"
until [ -s "$1" ]; do sleep 0.1; done
echo "passed $1"; exit "$(cat "$1")"
`;

let editor, window, agent;
shareWindow({ config }, async (opened) => {
  ({ editor, window } = opened);
  writeFileSync(join(editor.folder, 'gate.sh'), GATE);
  agent = await editor.agent();
});

const call = (name, args) => agent.callTool({ name, arguments: args });
const startJob = async (gate) => jobOf(await call('shell', { command: `sh gate.sh ${gate}` }));
/** A call can become a job before its command has started. */
const started = (gate) => expect.poll(() => existsSync(join(editor.folder, `${gate}.runs`))).toBe(true);
const release = (gate, status = 0) => writeFileSync(join(editor.folder, gate), String(status));
const output = () => window.document('Callkeeper Job');

test('one call is approved, one denied and one promoted, and all three are there after a reload', async () => {
  const sum = call('everything__get-sum', { a: 19, b: 23 });
  await window.respond('test-agent wants to call everything__get-sum', 'Review');
  await window.choose('Allow once');
  expect(textOf(await sum)).toContain('42');

  const removal = call('shell', { command: 'rm gate.sh' });
  await window.answer('Deny');
  expect(await removal).toMatchObject({ isError: true });

  const job = await startJob('suite');
  await started('suite');
  await window.notification('“sh gate.sh suite” was promoted to a job').waitFor();
  const item = window.statusItem('job');
  expect(await item.innerText()).toMatch(/sh gate\.sh suite \d+:\d\d/);
  expect(await item.locator('.codicon-modifier-spin').count()).toBe(1);
  await window.screenshot('job');

  await window.reload();
  await item.getByText('sh gate.sh suite').waitFor();
  await item.click();
  await window.pick('Show Output');
  await expect.poll(output).toMatch(/pid \d+/);
  const pid = Number(/pid (\d+)/.exec(await output())[1]);
  expect(process.kill(pid, 0)).toBe(true);

  release('suite', 3);
  await expect.poll(output).toContain('passed suite');
  await window.respond(/Job ended: “sh gate.sh suite” failed with exit status 3/, 'Show Output');
  await item.waitFor({ state: 'hidden' });
  const result = await call('job_wait', { job });
  expect(result.isError).toBe(true);
  expect(textOf(result)).toMatch(new RegExp(`pid ${pid}\\s+passed suite`));
  expect(readFileSync(join(editor.folder, 'suite.runs'), 'utf8')).toBe('started\n');

  await window.execute('callkeeper.calls.focus');
  for (const row of [/get-sum/, /rm gate\.sh/, /sh gate\.sh suite/]) {
    await window.page.locator('.sidebar').getByRole('treeitem', { name: row }).first().waitFor();
  }
  await window.screenshot('after-reload');
  expect((await editor.records()).slice(0, 3)).toMatchObject([
    { tool: 'get-sum', state: 'finished', outcome: 'success' },
    { tool: 'shell', state: 'cancelled', decision: { verdict: 'denied' } },
    { tool: 'shell', state: 'finished', job: true, exit_status: 3 },
  ]);
});

test('a job survives a crash of the extension host', async () => {
  const job = await startJob('crash');
  await started('crash');
  const pid = await window.evaluate(() => process.pid);
  await window.restartedBy(() => process.kill(pid, 'SIGKILL'));
  await window.statusItem('job').getByText('sh gate.sh crash').waitFor();
  release('crash');
  expect(textOf(await call('job_wait', { job }))).toContain('passed crash');
  expect(readFileSync(join(editor.folder, 'crash.runs'), 'utf8')).toBe('started\n');
  await window.notification('Job ended').waitFor();
});

test("the walkthrough's slow command becomes a job", async () => {
  const tried = window.execute('callkeeper.tryJob');
  await window.answer('Allow once');
  await tried;
  await window.palette('Callkeeper: Cancel Job');
  await window.pick('echo step');
  expect(await window.notification(/echo step.*was cancelled/).innerText()).toContain('Job ended');
});

test("one kind of notification can be silenced, and a job's markup stays text", async () => {
  onTestFinished(() => window.setting('callkeeper.notify.jobStarted', true));
  await startJob('loud');
  await window.respond('“sh gate.sh loud” was promoted', "Don't Show Again");
  await expect
    .poll(() =>
      window.evaluate((vscode) => vscode.workspace.getConfiguration().get('callkeeper.notify.jobStarted')),
    )
    .toBe(false);

  await startJob(`loud '${HOSTILE}'`);
  const item = window.statusItem('job').filter({ hasText: '$(zap)' });
  await item.waitFor();
  expect(await item.locator('.codicon-zap').count()).toBe(0);
  await item.click();
  await window.pick('Cancel');
  const toast = window.notification('was cancelled');
  await toast.waitFor();
  expect(await toast.locator('.notification-list-item-message a').count()).toBe(0);
  expect(await window.notification(/zap.*was promoted/).count()).toBe(0);
  release('loud');
  // Or its end could be merged with that of a later test's job.
  await window.notification(/Job ended: “sh gate.sh loud”/).waitFor();
});

// These two may leave a job's end unannounced, which would merge with the next. So they come last.
test('past three jobs there is a count, notifications merge, and a click cancels', async () => {
  const gates = ['a', 'b', 'c', 'd', 'e'];
  const job = (await Promise.all(gates.map(startJob))).at(-1);
  await window.statusItem('job').getByText('+2 more').waitFor();
  expect(await window.statusItem('job').count()).toBe(4);
  await window
    .notification(/\d calls were promoted/)
    .first()
    .waitFor();
  await window.screenshot('many-jobs');

  await window.statusItem('job').getByText('+2 more').click();
  await window.pick('sh gate.sh e');
  await window.row('Open Record').waitFor();
  await window.pick('Cancel');
  await window.statusItem('job').getByText('+1 more').waitFor();
  await window.notification('“sh gate.sh e” was cancelled').waitFor();
  expect(textOf(await call('job_wait', { job }))).toContain(`The user cancelled your job ${job}. Do not`);
  for (const gate of gates) release(gate);
  await window
    .notification(/\d jobs ended/)
    .first()
    .waitFor();
  await expect.poll(() => window.statusItem('job').count()).toBe(0);
});

test('a success that its verifier contradicts is announced', async () => {
  // The end of a job is announced otherwise.
  editor.writeConfig({ ...config, jobs: { shellPromoteSeconds: 600 } });
  release('claim');
  const result = call('shell', { command: 'sh gate.sh claim', expect: 'report.pdf' });
  expect(await window.notification('reported success').innerText()).toContain('sh gate.sh claim');
  await result;
});
