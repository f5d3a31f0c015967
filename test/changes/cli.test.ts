import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { ALLOW_ALL, serve, textOf } from '../fixtures/served-host';
import { CLI } from '../fixtures/workspace';
import { put, treeOf } from './files';

const TOKEN = `ghp_${'a1B2'.repeat(9)}`;
let host, agent;
beforeAll(async () => {
  host = await serve({ ...ALLOW_ALL, guards: { sleep: false } });
  agent = await host.agent();
  // Whatever the pace of the machine, the first snapshot is there once a command that names no file is tracked.
  await vi.waitUntil(async () => (await run('sh -c ": > $0" ready')).files_note === null, 60_000);
});
afterAll(() => host.stop());

/** The last call's record, once its files have been compared. */
const lastRecord = (name = 'shell') =>
  vi.waitUntil(async () => {
    const record = (await host.records()).findLast((each) => each.name === name);
    return record.times.ended && !/still being/.test(record.files_note) && record;
  }, 60_000);

async function run(command) {
  await agent.call('shell', { command });
  return lastRecord();
}

test('diff prints a patch that git applies, and undo asks, acts through the host and tells the agent', async () => {
  put(host.folder, { 'a b.txt': 'one\r\ntwo', gone: 'x\n', tool: 'x\n' });
  const before = treeOf(host.folder);
  const { call_id, session_id } = await run(
    'printf "\\r\\nthree" >> "a b.txt"; rm gone; chmod +x tool; ln -s tool link; echo é > "q\\"é"',
  );
  const after = treeOf(host.folder);
  const { stdout: patch } = await host.cli(['diff', call_id]);
  expect(await host.cli(['diff', '--session', session_id, '--file', 'gone'])).toMatchObject({
    stdout:
      'diff --git a/gone b/gone\ndeleted file mode 100644\n--- a/gone\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-x\n',
  });

  expect(await host.cli(['undo', call_id])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('restore gone'),
    stderr: expect.stringContaining('--yes'),
  });
  const hidden = `echo '"${process.execPath}" "${CLI}" undo ${call_id} --yes' | sh`;
  expect(textOf(await agent.call('shell', { command: hidden }))).toMatch(/did not approve|nobody to ask/);
  expect(treeOf(host.folder)).toEqual(after);
  expect(await host.cli(['undo', call_id, '--yes'])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('restore gone'),
  });
  expect(treeOf(host.folder)).toEqual(before);
  expect(textOf(await agent.call('job_list'))).toContain('The user undid your changes to a b.txt, gone');
  execFileSync('git', ['apply', '--whitespace=nowarn'], { cwd: host.folder, input: patch });
  expect(treeOf(host.folder)).toEqual(after);
});

test('git applies binary files with --binary, and refuses the patch without', async () => {
  put(host.folder, { 'edited.bin': Buffer.of(0, 1), 'gone.bin': Buffer.of(0) });
  put(host.root, { random: Buffer.concat([Buffer.of(0), randomBytes(1001)]), secret: `\0 ${TOKEN} ` });
  const { call_id } = await run('cat ../random >> edited.bin; cp ../random new.bin; rm gone.bin');
  const after = treeOf(host.folder);
  await host.cli(['undo', call_id, '--yes']);
  const apply = async (...flags) => {
    const { stdout: input } = await host.cli(['diff', call_id, ...flags]);
    execFileSync('git', ['apply'], { cwd: host.folder, input, stdio: 'pipe' });
  };
  await expect(apply('--file', 'edited.bin')).rejects.toThrow('binary patch');
  await apply('--binary');
  expect(treeOf(host.folder)).toEqual(after);
  const secret = await run('cp ../secret secret.bin');
  expect((await host.cli(['diff', secret.call_id, '--binary'])).stdout).toMatch(/Binary files .* differ\n$/);
});

test('diff masks secrets, and a conflict or an unknown call fails', async () => {
  writeFileSync(join(host.root, 'token'), `key=${TOKEN}\n`);
  const { call_id } = await run('cp ../token settings');
  expect((await host.cli(['diff', call_id])).stdout).toContain('+key=[redacted by Callkeeper]');
  put(host.folder, { settings: 'mine' });
  expect(await host.cli(['undo', call_id, '-y'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('settings: it has changed'),
  });
  expect(await host.cli(['diff', 'nope'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('no call "nope"'),
  });
});

test('a job that the next host adopts has all its changes', async () => {
  const command = 'echo 1 > early; until [ -e ../go ]; do sleep 0.05; done; echo 2 > later';
  const reply = agent.call('shell', { command }).catch(() => undefined);
  await vi.waitUntil(() => existsSync(join(host.folder, 'early')), 60_000);
  await host.restart();
  writeFileSync(join(host.root, 'go'), '');
  await reply;
  const { files } = await lastRecord();
  expect(files).toMatchObject(
    ['early', 'later'].map((name) => ({ path: join(host.folder, name), change: 'created' })),
  );
});

test('a host that is killed in mid-undo loses nothing, and the undo can be finished with no host', async () => {
  const folder = join(host.folder, 'many');
  const names = Array.from({ length: 300 }, (_, n) => `f${n}`);
  put(folder, Object.fromEntries(names.map((name) => [name, `${name}\n-\n`])));
  const { call_id } = await run('cd many; for f in *; do echo agent >> $f; done');
  put(folder, Object.fromEntries(names.map((name) => [name, `user\n-\nagent\n`])));
  await agent.close();
  const watcher = watch(folder, (_, name) => name.startsWith('f') && host.child.kill('SIGKILL'));
  const cut = await host.cli(['undo', call_id, '--yes']).finally(() => watcher.close());
  await host.kill();
  const contents = () => new Set(names.map((name) => readFileSync(join(folder, name), 'utf8')));
  for (const content of contents()) expect(['user\n-\n', 'user\n-\nagent\n']).toContain(content);
  if (cut.status !== 0) expect(cut.stderr).toContain('Nothing is lost');

  expect((await host.cli(['undo', call_id, '--yes'])).status).toBe(0);
  expect(contents()).toEqual(new Set(['user\n-\n']));
  expect(readdirSync(folder)).toHaveLength(names.length);
  const undos = (await host.records()).filter(
    ({ name, arguments: { call } }) => name === 'undo' && call === call_id,
  );
  expect(undos.flatMap(({ files }) => files)).toHaveLength(names.length);
  expect((await host.cli(['undo', undos[0].call_id, '--yes'])).status).toBe(0);
  expect(contents()).toContain('user\n-\nagent\n');
});
