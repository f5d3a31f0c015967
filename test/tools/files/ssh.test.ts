import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { sshNetwork } from '../../fixtures/sshd';
import { fileTools, unhashed } from './harness';

const network = sshNetwork();
const bench = fileTools();
let box;

beforeAll(async () => {
  box = await network.server('box');
  network.alias('box', { Port: box.port });
});
afterEach(() => bench.configure());
afterAll(async () => {
  await bench.close();
  network.close();
});

/** A project on a host that is reached with these ssh_config options. */
function projectOn(name, options, contents = { f: 'here\n' }) {
  network.alias(name, { Port: box.port, ...options });
  return bench.project(contents, `ssh://${name}`);
}

describe('logging in', () => {
  it("follows the user's ssh_config", async () => {
    const viaAgent = { IdentityFile: network.at('none'), IdentityAgent: await network.keyAgent() };
    const projects = [
      projectOn('agent', viaAgent),
      projectOn('proxied', { ProxyCommand: 'ssh -W %h:%p box' }),
      projectOn('busy', {
        RemoteCommand: 'tmux attach',
        RequestTTY: 'force',
        ControlMaster: 'auto',
        ControlPersist: 'yes',
      }),
    ];
    for (const { view } of projects) expect(unhashed(await view('f'))).toBe('1|here');
  });

  it('takes the user and port from the address, and ~ for the home', async () => {
    network.alias('moved', { Port: (await network.relay()).port, User: 'nobody-at-all' });
    writeFileSync(join(box.home, 'note'), 'at home\n');
    const { view } = bench.project();
    const origin = `ssh://${network.user}@moved:${box.port}`;
    expect(unhashed(await view(`${origin}/~/note`))).toBe('1|at home');
    expect(await view(origin)).toBe(
      `[This host has neither rg nor git, so .gitignore was not applied.]\n${origin}${box.home}/note\t1 line`,
    );
  });

  it('happens once for many calls, and again when the connection has gone', async () => {
    const relay = await network.relay(box.port);
    const { view, replace } = projectOn('shared', { Port: relay.port });
    await Promise.all([replace('f', 'here', 'there'), ...Array.from({ length: 12 }, () => view('f'))]);
    expect(relay.connections).toBe(1);
    relay.cut();
    await expect.poll(async () => unhashed(await view('f'))).toBe('1|there');
  });

  it.each([
    ['unknown', { HostKeyAlias: 'stranger' }, 'its host key is not known'],
    ['changed', { HostKeyAlias: 'changed' }, 'its host key has changed'],
    [
      'password',
      { PreferredAuthentications: 'password,keyboard-interactive' },
      'needs a password or passphrase',
    ],
    ['passphrase', { IdentityFile: network.at('locked-key') }, 'needs a password or passphrase'],
  ])('fails with the cause, directly or at a jump host: %s', async (name, options, cause) => {
    const known = readFileSync(network.at('known_hosts'), 'utf8');
    expect(await projectOn(name, options).view('f')).toContain(cause);
    expect(await projectOn(`behind-${name}`, { ProxyJump: name }).view('f')).toContain(cause);
    expect(readFileSync(network.at('known_hosts'), 'utf8')).toBe(known);
  });

  it('gives up on a host that never answers', async () => {
    bench.configure({ limits: { sshConnectSeconds: 0.3 }, output: { graceSeconds: 0.1 } });
    const { view } = projectOn('silent', { Port: (await network.relay()).port });
    expect(await view('f')).toContain('the login took more than 0.3 s');
  });

  it('is not even tried before a call to that host is approved', async () => {
    const relay = await network.relay(box.port);
    const { prepare, address, at } = projectOn('new', { Port: relay.port });
    symlinkSync('f', at('link'));
    const edit = { command: 'str_replace', path: 'link', old_text: 'here', new_text: 'there' };
    const first = await prepare('text_editor', edit);
    expect([first.paths, relay.connections]).toEqual([
      [{ path: address('link'), access: 'write', place: 'outside' }],
      0,
    ]);
    expect((await first.run()).text).toContain(
      `leads to ${address('f')}, which is not the path that was approved`,
    );
    expect((await prepare('text_editor', edit)).preview).toEqual({
      path: address('f'),
      before: 'here\n',
      after: 'there\n',
    });
  });

  it('is tried when the user asks for the diff of a first edit, which is then held to that diff', async () => {
    const { prepare, address, put, read } = projectOn('first', {});
    const action = await prepare('text_editor', { command: 'delete', path: 'f' });
    expect(await action.fetchPreview()).toEqual({ path: address('f'), before: 'here\n', after: '' });
    put('f', 'written since\n');
    expect((await action.run()).text).toContain('changed while the edit waited');
    expect(read('f')).toBe('written since\n');
  });

  it('does not take a first call past a rule by way of ~', async () => {
    writeFileSync(join(box.home, 'kept'), 'private\n');
    const { view } = projectOn('tilde', {});
    bench.configure({ approvals: { rules: [{ path: `ssh://tilde${box.home}/kept`, decision: 'deny' }] } });
    expect(await view('ssh://tilde/~/kept')).toContain('not the path that was approved');
  });

  it.each(['-oProxyCommand=true', '-l@box', 'a;b', '$(true)', 'box:0', 'box:65536', 'a b@box', ''])(
    'refuses %j as a host',
    async (authority) => {
      await expect(bench.project().prepare('view', { path: `ssh://${authority}/f` })).rejects.toThrow(
        'not a valid SSH host',
      );
    },
  );
});

it('copies lines between machines, and says where shell runs', async () => {
  const { call, read, at, folder } = bench.project({ f: 'one\n' });
  await call('extract_lines', {
    from_path: 'f',
    from_start: 1,
    append_path: `ssh://box${at('copy')}`,
    append_line: -1,
  });
  expect(read('copy')).toBe('one\n');
  expect((await call('workdir', { path: `ssh://box${folder}` })).text).toContain(
    `it runs on this machine, in ${folder}.`,
  );
});

it('does not reach the state folder by way of this very machine', async () => {
  writeFileSync(join(bench.home, 'token'), 'hunter2\n');
  const { view } = projectOn('self', {});
  expect(await view(`ssh://self${bench.home}/token`)).toContain('No file tool reads it');
  expect(await view(`ssh://self${bench.root}`, { content: 'hunter2' })).toMatch(/^No match/);
});

describe('a connection lost during a write', () => {
  const content = randomBytes(100_000).toString('hex');

  async function writeUntilJammed(name, direction) {
    const relay = await network.relay(box.port);
    const project = projectOn(name, { Port: relay.port });
    await project.view('f');
    const jammed = relay.jamAfter(content.length / 2, direction);
    const writing = project.replace('f', 'here', content);
    await jammed;
    return { ...project, relay, writing };
  }

  it('leaves the old file whole, and a read-back says that the write did not happen', async () => {
    const { relay, writing, read, folder } = await writeUntilJammed('early', 'up');
    relay.cut();
    const { late, ...completion } = await writing;
    expect(completion).toMatchObject({
      outcome: 'unknown',
      reply: { kind: 'lost', cause: 'disconnected' },
      ok: false,
    });
    await expect
      .poll(() => late)
      .toMatchObject([{ effect: { verifier: { kind: 'read_back' }, receipt: { status: 'failed' } } }]);
    await expect.poll(() => readdirSync(folder)).toEqual(['f']);
    expect(read('f')).toBe('here\n');
    expect(bench.changesOf(completion.callId)).toEqual([]);
  });

  it('is read back by the next Callkeeper host, which waits while the SSH host is away', async () => {
    const { relay, writing, read, edit } = await writeUntilJammed('late', 'down');
    await expect.poll(() => read('f')).toBe(`${content}\n`);
    relay.refusing = true;
    relay.cut();
    const { callId, outcome } = await writing;
    await bench.reload();
    const [before, late] = [relay.connections, []];
    bench.files.settle(callId, (evidence) => late.push(evidence));
    await expect.poll(() => relay.connections).toBeGreaterThan(before);
    expect([outcome, late]).toEqual(['unknown', []]);
    relay.refusing = false;
    const passed = { receipt: { status: 'passed' } };
    await expect.poll(() => late).toMatchObject([{ effect: passed, outcome: passed }]);
    await edit('undo_edit', 'f');
    expect(read('f')).toBe('here\n');
  });

  it('is given up on when the host stops answering', async () => {
    const relay = await network.relay(box.port);
    const { view, prepare } = projectOn('stalled', { Port: relay.port });
    await view('f');
    const action = await prepare('view', { path: 'f' });
    void relay.jamAfter(0, 'up');
    bench.configure({ limits: { fileSeconds: 0.3 }, output: { graceSeconds: 0.1 } });
    expect((await action.run()).text).toContain('gave no answer within 0.3 s');
    relay.cut();
  });
});
