import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { loginEnvironment, mergeEnvironments } from '../../src/processes/login-environment';
import { LaunchError } from '../../src/processes/processes';
import {
  census,
  FOUR_KINDS,
  fourKinds,
  gate,
  idle,
  idlers,
  newTag,
  SETSID,
} from '../fixtures/process-census';
import { scratch } from '../fixtures/workspace';
import { hostParts } from './host-parts';

async function spawnScript(host, script, options = {}) {
  const seen = { stdout: '', stderr: '' };
  const child = await host.processes.spawn({
    command: 'bash',
    args: ['--norc', '-c', script],
    cwd: host.workspace.folder,
    stdin: true,
    sweep: true,
    onStdout: (chunk) => (seen.stdout += chunk),
    onStderr: (chunk) => (seen.stderr += chunk),
    ...options,
  });
  return Object.assign(child, { seen });
}

/** For what the product rightly leaves running. */
function endAfterwards(pattern) {
  onTestFinished(() => {
    for (const { pid } of census(pattern)) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch {
        // It was a shell's short-lived fork, which has the shell's command line.
      }
    }
  });
}

describe('stopping', () => {
  test('closes stdin first, and signals nothing that then exits', async () => {
    const child = await spawnScript(hostParts(), 'echo up; cat; echo bye');
    await expect.poll(() => child.seen.stdout).toBe('up\n');
    expect(await child.stop()).toEqual({ status: 0, signal: null, forced: false, streamEnd: 'eof' });
    expect(child.seen.stdout).toBe('up\nbye\n');
  });

  test('keeps draining through the grace, so that a noisy clean-up can finish', async () => {
    const script = `trap 'head -c 1000000 /dev/zero >&2; exit 7' TERM; echo up; sleep 100 & wait`;
    const child = await spawnScript(hostParts({ output: { graceSeconds: 60 } }), script);
    await expect.poll(() => child.seen.stdout).toBe('up\n');
    expect(await child.stop()).toMatchObject({ status: 7, forced: false });
    expect(child.seen.stderr.length).toBeGreaterThanOrEqual(1_000_000);
  });

  test('kills what outlasts the grace, and reports the exit that it saw', async () => {
    const tag = newTag();
    const child = await spawnScript(hostParts(), `trap '' TERM; ${fourKinds(tag)} sleep 100`);
    await expect.poll(() => idlers(tag)).toEqual(FOUR_KINDS);
    expect(await child.stop()).toMatchObject({ status: null, signal: 'SIGKILL', forced: true });
    expect(idlers(tag)).toEqual([]);
  });
});

describe('the sweep', () => {
  test.each([
    ['is stopped', (child) => child.stop()],
    ['crashes', (child) => process.kill(child.pid, 'SIGKILL')],
    ['loses its host', (_, host) => host.processes.close('leave-jobs')],
  ])('takes all four kinds of descendant, and no neighbour, when a helper %s', async (_, end) => {
    const [tag, other, host] = [newTag(), newTag(), hostParts()];
    const child = await spawnScript(host, `${fourKinds(tag)} cat`);
    await spawnScript(hostParts(), `${fourKinds(other)} cat`);
    await expect.poll(() => [idlers(tag), idlers(other)]).toEqual([FOUR_KINDS, FOUR_KINDS]);
    await end(child, host);
    await expect.poll(() => idlers(tag)).toEqual([]);
    expect(idlers(other)).toEqual(FOUR_KINDS);
  });

  test('finds descendants that cleared their environment', async () => {
    const tag = newTag();
    const script = `(env -i ${idle(tag, 'orphan')} &); env -i ${SETSID} ${idle(tag, 'session')} & cat`;
    const child = await spawnScript(hostParts(), script);
    await expect.poll(() => idlers(tag)).toEqual(['orphan', 'session']);
    await child.stop();
    expect(idlers(tag)).toEqual([]);
  });

  test('leaves a browser opened for the user, and takes one that is driven', async () => {
    const host = hostParts();
    const browser = join(host.workspace.folder, 'firefox');
    copyFileSync('/bin/bash', browser);
    endAfterwards(`^${browser}`);
    const browse = (flag) => `${browser} -c '${gate('never')}' ${flag} &`;
    const child = await spawnScript(host, `${browse('--new-tab')} ${browse('--headless')} cat`);
    const flags = () => [...new Set(census(`^${browser}`).map(({ args }) => args.split(' ').at(-1)))].sort();
    await expect.poll(flags).toEqual(['--headless', '--new-tab']);
    await child.stop();
    await host.processes.close('stop');
    expect(flags()).toEqual(['--new-tab']);
  });

  test('can be opted out of, and then a descendant that holds the pipes cannot hang the end', async () => {
    const [tag, host] = [newTag(), hostParts()];
    endAfterwards(`^${tag}-`);
    const child = await spawnScript(host, `${fourKinds(tag)} cat; echo last >&2; exit 3`, { sweep: false });
    await expect.poll(() => idlers(tag)).toEqual(FOUR_KINDS);
    child.stdin.end();
    expect(await child.ended).toEqual({ status: 3, signal: null, forced: false, streamEnd: 'held_open' });
    expect(child.seen.stderr).toBe('last\n');
    await host.processes.close('stop');
    expect(idlers(tag)).toEqual(FOUR_KINDS);
  });
});

describe('a launch failure', () => {
  test.each([
    [
      { command: 'no-such-tool', env: { PATH: '/opt/a:/opt/b' } },
      /not found: no-such-tool.*\/opt\/a:\/opt\/b/,
    ],
    [{ command: 'npx -y server' }, /move that part to "args"/],
    [{ command: './gone.sh' }, /Check that the file exists/],
    [{ cwd: '/no/such/folder' }, /folder \/no\/such\/folder does not exist/],
    [{ command: './plain.txt' }, /chmod \+x/],
  ])('names its cause and fix: %j', async (options, message) => {
    const host = hostParts();
    host.open('plain.txt');
    const error = await spawnScript(host, 'true', options).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(LaunchError);
    expect(error.message).toMatch(message);
  });
});

describe('a short command', () => {
  const run = (host, script, options = {}) =>
    host.processes.run({
      command: 'sh',
      args: ['-c', script],
      cwd: host.workspace.folder,
      signal: new AbortController().signal,
      maxBytes: 5,
      ...options,
    });

  test('gets its input, and its output is bounded', async () => {
    const host = hostParts();
    const whole = await run(host, 'cat', { input: Buffer.from('12345') });
    expect(whole).toMatchObject({ status: 0, stdout: Buffer.from('12345'), stdoutTruncated: false });
    const cut = await run(host, 'printf 123456; yes | head -c 500000 >&2; exit 2');
    expect(cut).toMatchObject({ status: 2, stdout: Buffer.from('12345'), stdoutTruncated: true });
    expect(cut.stderr).toMatch(/^\[stderr truncated: kept last 4096 of 500000 bytes\]/);
  });

  test('stops when told to', async () => {
    const stopped = await run(hostParts(), 'yes', { signal: AbortSignal.timeout(50) });
    expect(stopped).toMatchObject({ status: null, signal: 'SIGTERM' });
  });

  test('can be stopped once its output is full', async () => {
    const stopped = await run(hostParts(), 'yes', { stopWhenFull: true });
    expect(stopped).toMatchObject({
      signal: 'SIGTERM',
      stdout: Buffer.from('y\ny\ny'),
      stdoutTruncated: true,
    });
  });

  test('leaves its daemon until the host ends, and the warden goes then too', async () => {
    const [tag, host] = [newTag(), hostParts()];
    await run(host, `${SETSID} ${idle(tag, 'daemon')} &`);
    await expect.poll(() => idlers(tag)).toEqual(['daemon']);
    await host.processes.close('stop');
    expect(idlers(tag)).toEqual([]);
    await expect.poll(host.wardens).toEqual([]);
  });
});

describe('the login environment', () => {
  function withProfile(profile, inherited = {}) {
    const { env, remove } = scratch();
    onTestFinished(remove);
    writeFileSync(join(env.HOME, '.bash_profile'), profile);
    return { PATH: process.env.PATH, HOME: env.HOME, SHELL: '/bin/bash', ...inherited };
  }

  test('comes from the profile, whatever that prints or reads', async () => {
    const profile = `echo Welcome; read answer; export PATH=/from/profile:$PATH PEM=$'a\\nB=c' KEPT=login`;
    const env = await loginEnvironment(withProfile(profile, { KEPT: 'inherited' }), 60_000);
    expect(env).toMatchObject({ PEM: 'a\nB=c', KEPT: 'inherited' });
    expect(env.PATH.split(':')).toContain('/from/profile');
    expect(env).not.toHaveProperty('B');
  });

  test.each([
    ['hangs', { SHELL: '/bin/bash' }],
    ['is missing', { SHELL: '/no/such/shell' }],
  ])("is the host's own if the shell %s", async (_, shell) => {
    const own = withProfile('while :; do :; done', shell);
    expect(await loginEnvironment(own, 100)).toEqual(own);
  });

  test.each([
    ['/venv:/usr/bin', '/brew:/usr/bin', '/venv:/brew:/usr/bin'],
    ['/node18:/brew:/usr/bin', '/brew:/node18:/usr/bin', '/node18:/brew:/usr/bin'],
    ['/usr/bin:/fallback', '/brew:/usr/bin:/late', '/brew:/usr/bin:/fallback:/late'],
    ['/usr/bin:/bin', '/brew:/usr/local/bin:/usr/bin', '/brew:/usr/local/bin:/usr/bin:/bin'],
    ['/usr/local/sbin:/usr/bin', '/nvm:/usr/bin', '/nvm:/usr/local/sbin:/usr/bin'],
  ])('the inherited PATH %s and the login PATH %s give %s', (inherited, login, merged) => {
    expect(mergeEnvironments({ PATH: inherited }, { PATH: login }).PATH).toBe(merged);
  });

  test("reaches a child without the editor's switch or an agent's token", async () => {
    const host = hostParts();
    vi.stubEnv('ELECTRON_RUN_AS_NODE', '1').stubEnv('CALLKEEPER_TOKEN', 'token');
    const script = 'echo "$HOME,$ADDED,$ELECTRON_RUN_AS_NODE,$CALLKEEPER_TOKEN"';
    const child = await spawnScript(host, script, { env: { ADDED: 'yes' } });
    await child.ended;
    expect(child.seen.stdout).toBe(`${host.workspace.env.HOME},yes,,\n`);
  });
});
