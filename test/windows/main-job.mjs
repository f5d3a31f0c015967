// Runs on Windows' own Node: `node main-job.mjs EXTENSION_FOLDER`. `npm run test:windows` does that under Wine.
// MSYS2 cannot fork there, so each command is builtins, and at most one program that it ends with by `exec`.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, cpSync, existsSync, openSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { after, before, test } from 'node:test';
import {
  agentOf,
  asEditor,
  BASH,
  callkeeper,
  dist,
  finish,
  home,
  root,
  serve,
  start,
  startCallkeeper,
  until,
  user,
  write,
} from './machine.mjs';

const folder = join(user, 'Café Projects', 'my app');
const inFolder = (...path) => join(folder, ...path);
const read = (file) => readFileSync(file, 'utf8');
const SLOW = 300;
/** A config in which no clock runs out on a busy machine, unless it sets that clock itself. */
const unhurried = ({ mcpServers = {}, ...config }) => ({
  limits: { verifierSeconds: SLOW, trackingSeconds: SLOW },
  output: { graceSeconds: SLOW },
  ...config,
  mcpServers: Object.fromEntries(
    Object.entries(mcpServers).map(([name, own]) => [
      name,
      { startSeconds: SLOW, listWaitSeconds: SLOW, ...own },
    ]),
  ),
});
const launcher = join(user, 'my tools', 'notes.cmd');

write(launcher, '@node "%~dp0helper.cjs" %*\r\n');
write(join(user, 'my tools', 'helper.cjs'), read(new URL('helper.cjs', import.meta.url)));
write(inFolder('.env'), 'KEY=hidden-value\r\n');
write(inFolder('Private Notes', 'a.txt'), 'hidden-value\r\n');
write(inFolder('src', 'menü.txt'), 'one\r\nneedle\r\n');
write(inFolder('server.cjs'), read(new URL('server.cjs', import.meta.url)));
write(
  inFolder('.vscode', 'callkeeper.json'),
  unhurried({
    mcpServers: {
      notes: { command: 'notes', args: ['a "b" & c'], env: { PATH: 'C:\\first;${env:PATH}' } },
      viaCmd: { command: 'cmd', args: ['/c', launcher, '${workspaceFolder}'] },
    },
    approvals: {
      default: 'allow',
      rules: [
        { path: '.env', decision: 'deny' },
        { path: 'private notes/**', decision: 'deny' },
        { tool: 'shell', command: 'rm *', decision: 'deny' },
      ],
    },
    verify: [
      {
        tool: 'notes__started',
        outcome: {
          command: '[ -e started.txt ] && printf %s "${args.name}\\\\\\\\"',
          equals: '${args.name}\\\\',
        },
      },
    ],
    jobs: { shellPromoteSeconds: 2 },
  }),
);

const succeeded = ({ status, stdout, stderr }) => (assert.equal(status, 0, stdout + stderr), stdout);
const records = async (cwd = folder) =>
  succeeded(await callkeeper(['log', '--json'], cwd))
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

function works(action) {
  try {
    action();
    return true;
  } catch {
    return false;
  }
}

const isRunning = (pid) => works(() => process.kill(pid, 0));
/** Windows holds a folder for a moment after its program has ended. */
const move = (from, to) => until(() => works(() => renameSync(from, to)));

/** Wine gives a pid out again at once, so for a moment it may name another program. */
const ended = (...pids) => until(() => !pids.some(isRunning));

async function pidIn(name) {
  await until(() => existsSync(inFolder(name)) && read(inFolder(name)));
  return Number(read(inFolder(name)));
}

let host, agent;
before(async () => {
  succeeded(await callkeeper(['accept', '--yes'], folder));
  host = await serve(['--workspace', asEditor(folder)]);
  agent = await agentOf(startCallkeeper(['connect'], folder.toUpperCase()));
});
/** It then ends with this process. */
const leave = (child) => [child, ...child.stdio].forEach((handle) => handle.unref());

after(async () => {
  await agent?.close();
  if (host) leave(host);
});

test('an agent in C:\\ finds the host that was opened as c:\\', async () => {
  assert.ok((await agent.call('workdir')).text.includes(folder));
  assert.equal(readdirSync(join(home, 'sockets')).length, 1);
  assert.equal(readdirSync(join(home, 'workspaces')).length, 1);
});

test('a deny rule holds for every spelling of a file', async () => {
  const posix = inFolder('.env')
    .replace(/^(\w):/, '/$1')
    .replaceAll('\\', '/');
  const paths = [
    '.env',
    '.ENV',
    '.env.',
    '.env::$DATA',
    asEditor(inFolder('.env')),
    `\\\\?\\${inFolder('.env')}`,
    'PRIVATE NOTES\\a.txt',
    'Z:\\elsewhere\\.env',
  ];
  const calls = [
    ...paths.map((path) => ['view', { path }]),
    ...['cat .ENV', `cat '${posix}'`, 'cat "Private Notes"/*'].map((command) => ['shell', { command }]),
  ];
  for (const call of calls) assert.match((await agent.call(...call)).text, /rule/, JSON.stringify(call));
});

test('a search finds a line, and leaves out what is denied', async () => {
  const { text } = await agent.call('view', {
    path: '.',
    content: 'needle|hidden',
    regex: true,
    include_hidden: true,
  });
  assert.match(text, /src\/menü\.txt[^]*needle/);
  assert.doesNotMatch(text, /hidden-value/);
});

test('an edit keeps CRLF, and says so when another program has the file open', async () => {
  const file = inFolder('src', 'menü.txt');
  const edit = (old_text, new_text) =>
    agent.call('text_editor', { command: 'str_replace', path: 'SRC\\MENÜ.txt', old_text, new_text });
  assert.equal((await edit('one', 'two')).isError, false);
  // Windows does not let an open file be replaced.
  const open = openSync(file);
  const refused = await edit('two', 'three').finally(() => closeSync(open));
  assert.match(refused.text, /Another program has the file open/);
  assert.equal(read(file), 'two\r\nneedle\r\n');
  assert.deepEqual(readdirSync(dirname(file)), ['menü.txt']);
});

test('a command runs exactly as it was written, and has no input', async () => {
  const text = `a\\\\b\\"c "d" é ✓ %PATH% * {x,y}\n${'long '.repeat(8000)}\\`;
  const result = await agent.call('shell', {
    command: `printf %s '${text}' > 'out é.txt'; exec node -e 'process.exit(7 + require("fs").readFileSync(0).length)'`,
  });
  assert.match(result.text, /Exit status 7/);
  assert.equal(read(inFolder('out é.txt')), text);
});

async function tracked(command) {
  await agent.call('shell', { command });
  // If it became a job, the waits for it are recorded after it.
  return (await records()).findLast(({ tool }) => tool === 'shell');
}

test("a command's changes are shown and undone", async () => {
  write(inFolder('kept.txt'), 'before\r\n');
  const { call_id, files } = await tracked('echo after > KEPT.txt; echo new > "src/né w.txt"');
  assert.deepEqual(files.map(({ path }) => path).sort(), [inFolder('kept.txt'), inFolder('src', 'né w.txt')]);
  assert.match(succeeded(await callkeeper(['diff', call_id], folder)), /^\+\+\+ .*b\/src\/n/m);
  const open = openSync(inFolder('kept.txt'));
  const refused = await callkeeper(['undo', call_id, '--yes'], folder).finally(() => closeSync(open));
  assert.match(refused.stdout + refused.stderr, /Another program has the file open/);
  succeeded(await callkeeper(['undo', call_id, '--file', 'SRC\\NÉ W.TXT', '--yes'], asEditor(folder)));
  assert.equal(existsSync(inFolder('src', 'né w.txt')), false);
  succeeded(await callkeeper(['undo', call_id, '--yes'], folder));
  assert.equal(read(inFolder('kept.txt')), 'before\r\n');
});

test('renaming a file and a folder to another case is undone, and loses nothing', async () => {
  const names = ['case/lib/a.txt', 'case/readme.md'];
  for (const name of names) write(inFolder(name), name);
  // Wine ignores a rename that changes only the case, so each takes two steps.
  const { call_id } = await tracked(
    `cd case; exec node -e 'for (const n of ["lib", "readme.md"]) fs.renameSync(n, "x"), fs.renameSync("x", n.toUpperCase())'`,
  );
  assert.deepEqual(readdirSync(inFolder('case')).sort(), ['LIB', 'README.MD']);
  succeeded(await callkeeper(['undo', call_id, '--yes'], folder));
  assert.deepEqual(readdirSync(inFolder('case')).sort(), ['lib', 'readme.md']);
  for (const name of names) assert.equal(read(inFolder(name)), name);
});

test('a cancelled job takes along what has lost its parent', async () => {
  const { job } = await agent.begin('shell', {
    command: 'exec node server.cjs server.pid orphan.pid',
  });
  const pids = [await pidIn('orphan.pid'), await pidIn('server.pid')];
  assert.deepEqual(pids.map(isRunning), [true, true]);
  await agent.begin('job_cancel', { job });
  await agent.call('job_wait', { job });
  await ended(...pids);
  assert.equal((await records()).find(({ call_id }) => call_id === job).outcome, 'cancelled');
});

test('what a command leaves running is named, and can be stopped', async () => {
  const command = 'exec node server.cjs - left.pid';
  const { text } = await agent.call('shell', { command });
  const pid = await pidIn('left.pid');
  assert.ok(text.includes(`node.exe (pid ${pid})`), text);
  await agent.begin('job_cancel', { job: /with job "(.+?)"/.exec(text)[1] });
  await ended(pid);
});

const factsOf = ({ text }) => JSON.parse(/^\{.*\}$/m.exec(text)?.[0] ?? assert.fail(text));

test('a helper behind a .cmd gets its arguments and PATH, and a string verifier checks its call', async () => {
  const { args, path } = factsOf(await agent.call('notes__started', { name: 'é x' }));
  assert.deepEqual(args, ['a "b" & c']);
  assert.ok(path.startsWith(`C:\\first;${dirname(process.execPath)};`), path);
  const { health, health_reason } = (await records()).findLast(({ tool }) => tool.endsWith('started'));
  assert.equal(health, 'healthy', health_reason);
  assert.deepEqual(factsOf(await agent.call('viaCmd__started')).args, [folder]);
});

test("Cline's entry starts in the editor's folder, and works in the workspace", async () => {
  succeeded(await callkeeper(['setup', 'cline', '--builtins', 'files', '--yes'], folder));
  const settings = join(user, '.cline', 'data', 'settings', 'cline_mcp_settings.json');
  const { command, args, env } = JSON.parse(read(settings)).mcpServers.callkeeper;
  const cline = await agentOf(start(command, args, { cwd: dirname(process.execPath), env }));
  const { text } = await cline.call('workdir').finally(cline.close);
  assert.ok(text.includes(folder), text);
});

/** Runs the command that setup gave Claude Code, as that does. */
async function claudeHook(cwd, session_id, tool_name, tool_input) {
  const [{ command }] = JSON.parse(read(join(user, '.claude', 'settings.json'))).hooks.PreToolUse[0].hooks;
  const event = {
    session_id,
    cwd,
    hook_event_name: 'PreToolUse',
    tool_name,
    tool_input,
    tool_use_id: tool_name,
  };
  const printed = succeeded(await finish(start(BASH, ['-c', command], { cwd }), JSON.stringify(event)));
  return printed ? JSON.parse(printed).hookSpecificOutput : {};
}

test("Claude Code's hook applies the rules to its own calls, and records them", async () => {
  succeeded(await callkeeper(['setup', 'claude-code', '--yes'], folder));
  const hook = (...call) => claudeHook(folder, 'one', ...call);
  assert.equal((await hook('Bash', { command: 'rm -r src' })).permissionDecision, 'deny');
  assert.equal((await hook('Read', { file_path: asEditor(inFolder('.Env')) })).permissionDecision, 'deny');
  const native = (await records()).filter((record) => record.native);
  assert.deepEqual(
    native.map(({ tool }) => tool),
    ['Bash', 'Read'],
  );
});

test('a hook starts a background host, and history opens under either spelling', async () => {
  const other = join(root, 'Other project');
  write(join(other, '.vscode', 'callkeeper.json'), {
    approvals: { rules: [{ path: '*.txt', decision: 'deny' }] },
  });
  const stateOf = (spelling) =>
    join(home, 'workspaces', createHash('sha256').update(spelling).digest('hex').slice(0, 16));
  const hasCard = () =>
    readdirSync(join(home, 'sockets')).some((name) => name.startsWith(basename(stateOf(other))));
  /** It may also end by itself, at any moment. `status` removes the card of one that was killed. */
  async function stopHost() {
    const { status, stdout } = await callkeeper(['status', '--json'], other);
    if (status === 0) works(() => process.kill(JSON.parse(stdout).pid));
    return !hasCard();
  }
  for (const name of ['first', 'second']) {
    assert.equal(
      (await claudeHook(other, name, 'Read', { file_path: `${name}.txt` })).permissionDecision,
      'deny',
    );
    await until(stopHost);
    if (name === 'first') await move(stateOf(other), join(root, 'set aside'));
  }
  await move(join(root, 'set aside'), stateOf(asEditor(other)));
  assert.deepEqual(
    (await records(other)).map((record) => record.arguments.file_path),
    ['first.txt', 'second.txt'],
  );
  succeeded(await callkeeper(['verify'], other));
});

test('where koffi cannot be loaded, a command runs, and its stop is not recorded as sure', async () => {
  const [bare, other] = [join(root, 'without koffi'), join(root, 'Locked down')];
  cpSync(dist, bare, { recursive: true, filter: (file) => !file.endsWith('.node') });
  const config = join(other, 'config.json');
  write(config, {
    approvals: { default: 'allow' },
    jobs: { shellPromoteSeconds: 1 },
    output: { graceSeconds: 1 },
  });
  const own = await serve(['--workspace', other, '--config', config], bare);
  const client = await agentOf(startCallkeeper(['connect'], other, bare));
  try {
    const { job } = await client.begin('shell', {
      command: 'echo > began; while [ ! -e never ]; do :; done',
    });
    await until(() => existsSync(join(other, 'began')));
    await client.begin('job_cancel', { job });
    await client.call('job_wait', { job });
    assert.equal((await records(other)).find(({ call_id }) => call_id === job).outcome, 'unknown');
  } finally {
    write(join(other, 'never'), '');
    await client.close();
    leave(own);
  }
});

test('a killed host leaves no helper behind, and a journal that verifies', async () => {
  const other = join(root, 'Short lived');
  const config = join(other, 'config.json');
  write(config, unhurried({ mcpServers: { notes: { command: 'notes' } }, approvals: { default: 'allow' } }));
  const own = await serve(['--workspace', other, '--config', config]);
  const client = await agentOf(startCallkeeper(['connect'], other));
  const { pid } = factsOf(await client.call('notes__started'));
  await client.close();
  own.kill();
  await once(own, 'exit');
  await ended(pid);
  for (const workspace of [other, folder]) succeeded(await callkeeper(['verify'], workspace));
});

test('the launcher follows an update, and undoes the setup once the extension is gone', async () => {
  const state = join(user, 'other state');
  const env = { CALLKEEPER_HOME: state };
  const release = (version) => join(user, '.vscode', 'extensions', `callkeeper.callkeeper-${version}`);
  const settings = join(user, '.cursor', 'mcp.json');
  write(settings, '{}');
  // `cpSync` of a folder with accents aborts Node 22 on Windows.
  await cp(dist, join(release('1.0.0'), 'dist'), { recursive: true });
  const setup = [join(release('1.0.0'), 'dist', 'cli.js'), 'setup', 'cursor', '--yes'];
  succeeded(await finish(start(process.execPath, setup, { cwd: folder, env })));
  const batch = join(state, 'bin', 'callkeeper.cmd');
  const launch = (word, more) => finish(start('cmd', ['/c', batch, word], { env: { ...env, ...more } }));

  await move(release('1.0.0'), release('1.0.1'));
  assert.match(succeeded(await launch('--version')), /^\d+\.\d+/);
  assert.match(read(settings), /callkeeper/);

  // The editor goes too, so the launcher has only the PATH's Node.
  write(batch, read(batch).replaceAll(process.execPath, join(root, 'Code.exe')));
  await move(join(user, '.vscode', 'extensions'), join(root, 'removed'));
  const withoutNode = (word) => launch(word, { Path: dirname(process.env.ComSpec) });
  assert.deepEqual(await withoutNode('hook'), { status: 0, stdout: '', stderr: '' });
  assert.match((await withoutNode('connect')).stderr, /moved or removed/);
  assert.match((await launch('connect')).stderr, /no longer installed/);
  assert.equal(read(settings), '{}');
});
