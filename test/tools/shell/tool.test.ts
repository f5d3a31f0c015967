import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { logsFolder } from '../../../src/processes/log/segments';
import { MASK } from '../../../src/secrets/redaction';
import { bytesUnder } from '../../fixtures/live-folders.mjs';
import { census, FOUR_KINDS, fourKinds, gate, idlers, newTag } from '../../fixtures/process-census';
import { hostParts } from '../../processes/host-parts';

describe('a command', () => {
  test('runs in bash, in the working folder, with no stdin or terminal to prompt on', async () => {
    const host = hostParts();
    const script =
      '[[ -n $BASH_VERSION ]] && pwd; read answer || echo no stdin; (: </dev/tty) 2>&- || echo no tty';
    expect(await host.shell(script).done).toMatchObject({
      outcome: 'success',
      reply: { kind: 'result' },
      exit: { status: 0, signal: null },
      text: `Exit status 0.\n${host.workspace.folder}\nno stdin\nno tty\n`,
    });
    expect((await host.shell('true').done).text).toBe('Exit status 0. It printed nothing.');
  });

  test("that wants the user's editor fails and names the flag, unless it chose an editor itself", async () => {
    const host = hostParts();
    for (const name of ['EDITOR', 'VISUAL', 'GIT_EDITOR']) vi.stubEnv(name, 'sleep 600 #');
    const settings = [
      'user.name a',
      'user.email a@example.test',
      'core.editor "sleep 600 #"',
      'sequence.editor "sleep 600 #"',
    ];
    const setUp = `git init -q; ${settings.map((each) => `git config ${each}`).join('; ')}; echo 1 >f; git add f`;
    await host.shell(`${setUp}; git commit -qm one`).done;
    for (const command of ['git commit --amend', 'git rebase -i --root', '$EDITOR f']) {
      expect(await host.shell(command).done).toMatchObject({
        outcome: 'local_failure',
        text: expect.stringMatching(/^The command failed.*open an editor.*-m MESSAGE.*--no-edit/),
      });
    }
    const chosen = [
      'git -c core.editor=true commit --amend',
      'git -c core.editor=true rebase -i --root',
      'GIT_EDITOR=true git rebase -i --root',
      `EDITOR="perl -pi -e 's/^one/two words/'" git commit --amend`,
      'git log --format=%s',
    ];
    expect((await host.shell(chosen.join(' && ')).done).text).toMatch(/^Exit status 0\.\n.*two words\n$/s);
    expect((await host.shell('printf "Remove? [y/N] "; read answer').done).text).toContain('--yes');
    expect((await host.shell('read answer </dev/tty').done).text).toContain('--non-interactive');
  });

  test('that fails is an error result that carries its output', async () => {
    const host = hostParts();
    expect(await host.shell('echo broken > /dev/stderr; exit 3').done).toMatchObject({
      outcome: 'local_failure',
      reply: { kind: 'tool_error' },
      result: { isError: true },
      text: 'The command failed. Exit status 3.\nbroken\n',
      stderr: { stderr: 'broken\n', stream_end: 'eof' },
    });
    expect((await host.shell('kill -KILL $$').done).exit).toEqual({ status: null, signal: 'SIGKILL' });
    expect((await host.shell('--version').done).exit.status).toBe(127);
  });

  test('that fails shows its stderr whole up to the excerpt limit, and its stdout past it', async () => {
    const host = hostParts({ output: { agentExcerptBytes: 200 } });
    const failing = async (bytes) =>
      (await host.shell(`seq 1000; yes e | head -c ${bytes} >&2; exit 1`).done).text;
    const [within, past] = await Promise.all([failing(200), failing(202)]);
    expect(within).not.toContain('truncated');
    expect(within.match(/^e$/gm)).toHaveLength(100);
    const [shown, excerpt] = past.split(/(?=\[stderr truncated: kept last \d+ of 202 bytes)/);
    expect(shown).toMatch(/read_output.*\n\[stdout\]\n1\n[^e]*\n1000\n$/);
    expect(excerpt.length).toBeLessThanOrEqual(200);
  });

  test('stays a success under a stderr flood, which cannot push out its stdout', async () => {
    const host = hostParts();
    const { text, result, stderr } = await host.shell('echo 12 passed; yes noise | head -c 3000000 >&2').done;
    expect(result.isError).toBeUndefined();
    expect(text).toMatch(
      /read_output.*\n\[stdout\]\n12 passed\n\[stderr truncated: kept last \d+ of 3000000 bytes/,
    );
    expect(Buffer.byteLength(text)).toBeLessThan(30_200);
    const discarded = Buffer.alloc(3_000_000 - 16_384, 'noise\n');
    expect(stderr).toMatchObject({
      stderr_bytes_retained: 16_384,
      stderr_discarded_sha256: createHash('sha256').update(discarded).digest('hex'),
    });
  });

  test('gives clean text, with known secrets masked', async () => {
    const host = hostParts({}, { secrets: ['hunter2'] });
    const { text, stderr } = await host.shell(String.raw`printf '1%%\r\e[32m100%%\e[0m hunter2\n' >&2`).done;
    expect(text).toBe(`Exit status 0.\n100% ${MASK}\n`);
    expect(stderr.stderr).toBe(`100% ${MASK}\n`);
  });

  test('too long for the system is reported as not run', async () => {
    const { reply, text } = await hostParts().shell(`: ${'x'.repeat(3_000_000)}`).done;
    expect(reply).toEqual({ kind: 'not_sent' });
    expect(text).toMatch(/did not run.*Put the long part in a file/);
  });

  test('that is cancelled before it starts runs nothing', async () => {
    expect(await hostParts().shell('touch ran').stop()).toMatchObject({ reply: { kind: 'not_sent' } });
  });

  test.each([
    ['cancelled', '', 'cancelled', /was cancelled.*SIGTERM/],
    ['cancelled', "trap '' TERM;", 'forced_termination', /was cancelled.*SIGKILL/],
    ['absolute_timeout', '', 'forced_termination', /time limit of 43200 s/],
  ])('stopped as %s %s leaves nothing behind', async (reason, trap, outcome, sentence) => {
    const [tag, host] = [newTag(), hostParts({ output: { graceSeconds: trap ? 0.2 : 60 } })];
    const call = host.shell(`${trap} echo so far; ${fourKinds(tag)} wait`);
    await expect.poll(() => idlers(tag)).toEqual(FOUR_KINDS);
    const completion = await call.stop(reason);
    expect(completion).toMatchObject({ outcome, reply: { kind: 'stopped' } });
    expect(completion.text).toMatch(sentence);
    expect(completion.text).toContain('so far');
    expect(idlers(tag)).toEqual([]);
  });

  test('may leave something running, which logs on and lives until the host ends', async () => {
    const [tag, host] = [newTag(), hostParts()];
    const call = host.shell(`${fourKinds(tag)} (${gate('go')}; echo later) &`);
    const { outcome, text, stderr } = await call.done;
    expect([outcome, stderr.stream_end]).toEqual(['success', 'held_open']);
    expect(text).toContain('left something running');
    host.processes.release(call.callId);
    await host.shell('touch go').done;
    expect(await call.printed('later')).toBe(true);
    await expect.poll(() => idlers(tag)).toEqual(FOUR_KINDS);
    await host.processes.close('stop');
    expect(idlers(tag)).toEqual([]);
  });
});

describe('preparing', () => {
  test('refuses what cannot run', async () => {
    const { tool, session, workspace } = hostParts();
    expect(() => tool.prepare({ command: ' ' }, session)).toThrow('must not be empty');
    expect(() => tool.prepare({ command: 'a\0b' }, session)).toThrow('NUL');
    await expect(tool.prepare({ command: 'top' }, session)).rejects.toThrow(
      expect.objectContaining({ guard: 'endless' }),
    );
    rmSync(workspace.folder, { recursive: true });
    await expect(tool.prepare({ command: 'ls' }, session)).rejects.toThrow('no longer exists');
  });

  test('resolves the expected file in the working folder', async () => {
    const { tool, session, workspace } = hostParts();
    const action = await tool.prepare({ command: 'make', expect: 'out/app' }, session);
    expect(action.expect).toEqual({ file: join(workspace.folder, 'out/app') });
  });

  test('says where it runs when the working folder is remote', async () => {
    const host = hostParts();
    host.workdirs.set(host.session.id, { local: host.workspace.folder, remote: 'ssh://box/srv' });
    const where = `on this machine, in ${host.workspace.folder}, not in ssh://box/srv`;
    expect((await host.tool.prepare({ command: 'pwd' }, host.session)).target).toContain(where);
    expect((await host.shell('pwd').done).text).toContain(where);
  });
});

describe('many commands', () => {
  test('a hundred run at once, each with its own output and status', async () => {
    const [tag, host] = [newTag(), hostParts()];
    await host.shell('mkfifo start').done;
    // Each blocks, at no cost, until the pipe has a writer.
    const calls = Array.from({ length: 100 }, (_, n) =>
      host.shell(`: ${tag}; : <start; echo ${n}; exit ${n}`),
    );
    await expect.poll(() => census(`-- : ${tag}`).length).toBe(100);
    host.shell('exec 3>start; while :; do sleep 1; done');
    for (const [n, { done }] of calls.entries()) expect((await done).text).toMatch(`status ${n}.\n${n}\n`);
  });

  test('that flood together stay within the total for logs, and push out older logs', async () => {
    const host = hostParts({ jobs: { logBytes: 400_000, totalLogBytes: 1_000_000 } });
    await host.logs.save('old', 'x'.repeat(300_000));
    const flood = `echo first; yes | head -c 250000; echo last; ${gate('go')}`;
    const calls = Array.from({ length: 8 }, () => host.shell(flood));
    for (const call of calls) expect(await call.printed('last')).toBe(true);
    await expect.poll(() => host.logs.has('old')).toBe(false);
    expect(bytesUnder(logsFolder(host.paths))).toBeLessThanOrEqual(1_000_000);
    for (const call of calls) expect((await host.logs.page(call.callId, 0, 8)).text).toBe('first\ny\n');
  });
});
