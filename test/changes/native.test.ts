// What the agents' own calls change, through the real `callkeeper hook`.
import { execFile } from 'node:child_process';
import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { hookedAgent } from '../fixtures/hooked-agent';
import { ownHost } from '../fixtures/own-host';
import { CLI } from '../fixtures/workspace';
import { put } from './files';

let own;
beforeAll(async () => {
  own = await ownHost(
    { jobs: { shellPromoteSeconds: 600 } },
    { asker: { reachable: () => true, show() {} } },
  );
});
afterAll(() => own.stop());

const at = (name) => join(own.folder, name);
const write = (files) => put(own.folder, files);
const last = () => own.record(own.events.findLast(({ kind }) => kind === 'received').call_id);
const watched = () => own.host.changes.tracker.attribution.commands.size;

test('the first snapshot is taken when an agent arrives, before its first call', async () => {
  const { snapshot } = own.host.changes.tracker.tree;
  expect(snapshot.scannedAt).toBe(0);
  await hookedAgent(own, 'codex').send('SessionStart');
  await expect.poll(() => snapshot.scannedAt).toBeGreaterThan(0);
});

async function perform(call, files) {
  const { context: before } = await call.before();
  write(files);
  return { before, after: (await call.after()).context, record: last() };
}

test('edits and commands are tracked, and an agent hears once of another’s change and of an undo', async () => {
  const [claude, codex] = [hookedAgent(own), hookedAgent(own, 'codex')];
  write({ f: '1\n2\n3\n' });
  await perform(claude.call('Read', { file_path: at('f') }), {});
  const command = await perform(codex.bash('make'), { f: '1\n2\nthree\n' });
  expect(command.record.files).toEqual([{ path: at('f'), change: 'edited' }]);

  const edit = claude.call('Edit', { file_path: at('f'), old_string: '1', new_string: 'one' });
  expect(await perform(edit, { f: 'one\n2\nthree\n' })).toMatchObject({
    before: expect.stringContaining('Another agent ("Codex") changed f'),
    after: undefined,
    record: { files: [{ path: at('f'), change: 'edited' }] },
  });
  expect((await own.cli(['undo', '--session', command.record.session_id, '--yes'])).status).toBe(0);
  expect(readFileSync(at('f'), 'utf8')).toBe('one\n2\n3\n');
  expect((await perform(codex.bash('ls'), {})).after).toContain('The user undid your changes to f');
});

test('an edit that deletes a link is put down to the link', async () => {
  symlinkSync('f', at('link'));
  const command = '*** Begin Patch\n*** Delete File: link\n*** End Patch';
  const call = hookedAgent(own, 'codex').call('apply_patch', { command });
  await call.before();
  rmSync(at('link'));
  await call.after('Done');
  expect(last().files).toEqual([{ path: at('link'), change: 'deleted' }]);
});

test('what changed while a call went unreported is uncertain, and its undo leaves that', async () => {
  const claude = hookedAgent(own);
  await claude.bash('make refused').before();
  write({ mine: '' });
  await claude.send('UserPromptSubmit', { prompt: 'No.' });
  const { files, call_id } = last();
  expect(files).toEqual([
    { path: at('mine'), change: 'created', uncertain: expect.stringContaining('never said') },
  ]);
  expect((await own.host.changes.planUndo({ call: call_id })).steps).toEqual([]);
  expect(watched()).toBe(0);
  const { status, stdout } = await own.cli(['undo', call_id, '--include-uncertain', '--yes']);
  expect([status, existsSync(at('mine'))]).toEqual([0, false]);
  expect(stdout).toMatch(/delete \S*mine \(uncertain: .*never said/);
});

test('an agent’s own command cannot hide an undo in a script', async () => {
  const claude = hookedAgent(own);
  const { record } = await perform(claude.bash('make kept'), { kept: '' });
  const line = `"${process.execPath}" "${CLI}" undo ${record.call_id} --yes`;
  // This process stands for the agent, so its shell is the command's.
  const run = () =>
    new Promise((done) =>
      execFile('sh', ['-c', `${line}; :`], { cwd: own.folder, env: own.env }, (_, __, stderr) =>
        done(stderr),
      ),
    );

  const hiding = claude.bash('sh script.sh');
  await hiding.before();
  expect(await run()).toContain('did not approve');
  expect(existsSync(at('kept'))).toBe(true);
  await hiding.after();

  const showing = claude.bash(line);
  expect((await showing.before()).decision).toBe('ask');
  expect(await run()).toBe('');
  await showing.after();
  expect(existsSync(at('kept'))).toBe(false);
});

test('while an agent’s command may run on in the background, what a later one does not name is uncertain', async () => {
  const claude = hookedAgent(own);
  await perform(claude.bash('make watch &'), {});
  const { record } = await perform(claude.bash('make built'), { built: '', watched: '' });
  expect(record.files).toEqual([
    { path: at('built'), change: 'created' },
    { path: at('watched'), change: 'created', uncertain: expect.any(String) },
  ]);
  const { leftovers } = own.host.changes.tracker.attribution;
  expect(leftovers.size).toBe(1);
  await claude.send('SessionEnd');
  await expect.poll(() => leftovers.size).toBe(0);
});

test('a call is tracked from the user’s answer on, and not at all once it is denied', async () => {
  own.host.profiles.update('claude-code', { asksItself: false });
  async function answered(command, choice) {
    const call = hookedAgent(own).bash(command);
    await call.before();
    const prompt = call.prompt();
    const question = await own.question();
    write({ [`before ${choice}`]: '' });
    question.answer({ choice });
    await prompt;
    return call;
  }
  await answered('make denied', 'deny');
  await expect.poll(watched).toBe(0);
  const allowed = await answered('make allowed', 'once');
  write({ made: '' });
  await allowed.after();
  expect(last().files).toEqual([{ path: at('made'), change: 'created' }]);
});
