// What every agent goes through, in one run: import, setup, a helper's call, a job, native calls, and undo.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { scripted } from '../../../fixtures/helpers/scripted';
import { signIn, startAgent } from './agent-run.mjs';
import { createMachine } from './machine.mjs';

const CONFIG = {
  mcpServers: { slow: scripted([], { callPromoteSeconds: 1, enabledTools: ['wait'] }) },
  // On a busy machine, no other call may become a job.
  jobs: { callPromoteSeconds: 600, shellPromoteSeconds: 600 },
  approvals: {
    rules: [
      { tool: 'notes__*', decision: 'allow' },
      { tool: 'slow__*', decision: 'allow' },
      { tool: 'shell', command: 'unlink *', decision: 'deny' },
      { path: 'private.txt', decision: 'deny' },
    ],
  },
  verify: [{ tool: 'notes__structured', outcome: { file: 'never-written.txt' } }],
};

export const jobIn = (text) => /callkeeper:\/\/jobs\/([\w-]+)/.exec(text)[1];

/** The one record whose name or arguments contain `text`, once its call is over. */
export async function endedRecord(machine, text) {
  let matches;
  const states = async () => {
    const records = await machine.records();
    matches = records.filter((it) => `${it.name} ${JSON.stringify(it.arguments)}`.includes(text));
    return matches.map(({ state }) => state);
  };
  await expect.poll(states).toEqual([expect.stringMatching(/^(finished|failed|cancelled)/)]);
  return matches[0];
}

/**
 * Declares the tests of one agent. They share its run, so each builds on those before it.
 *
 * `agent` says how its model makes each kind of call, as the arguments of `run.call`. Its `servers(machine,
 * server)` writes a server called `notes` into its settings, and returns that file. `more(journey)` declares
 * further tests, which come while the agent still runs.
 */
export function describeJourney(id, agent, more?) {
  const journey = {
    machine: undefined,
    run: undefined,
    shell: (command) => journey.run.call(...agent.shell(command)),
    ours: (tool, args) => journey.run.call(...agent.ours(tool, args)),
    record: (text) => endedRecord(journey.machine, text),
  };
  const { shell, ours, record } = journey;
  let machine, serversFile, original;

  beforeAll(async () => {
    machine = journey.machine = await createMachine();
    machine.configure(CONFIG);
    for (const name of ['kept', 'edited', 'private']) machine.write(`${name}.txt`, `${name} text\n`);
    signIn(machine, id);
    const { command, args } = scripted();
    serversFile = agent.servers(machine, { command, args });
    original = machine.read(serversFile);
  });
  afterAll(async () => {
    await journey.run?.stop();
    machine?.remove();
  });

  test("import and setup put Callkeeper's tools in the place of its server's", async () => {
    await machine.callkeeper('import', machine.path(serversFile));
    await machine.callkeeper('setup', id, '--yes', '--asks', 'callkeeper');
    journey.run = await startAgent(machine, id, agent.start);
    await agent.begin?.(journey.run);

    const listed = async () => (await journey.run.turn()).tools.map(({ name }) => name);
    const names = () => agent.toolNames?.(journey.run) ?? listed();
    await expect.poll(names).toContainEqual(expect.stringMatching(/callkeeper.*notes__echo$/));
    expect((await names()).filter((name) => /echo$|callkeeper.*shell$/.test(name))).toHaveLength(1);
  });

  test("a helper's call reaches the model, and has one record", async () => {
    expect(await ours('notes__echo', { text: 'from the helper' })).toContain('from the helper');
    expect(await record('from the helper')).toMatchObject({ helper: 'notes', outcome: 'success' });
  });

  test('the model reads that a check failed, also beside structured content', async () => {
    expect(await ours('notes__structured', {})).toContain('never-written.txt');
  });

  test("a native command is recorded in the session of the agent's other calls", async () => {
    expect(await shell('echo made > made.txt; echo $((6 * 7))-printed')).toContain('42-printed');
    const made = await record('made.txt');
    const { session_id, agent: name } = await record('from the helper');
    expect(made).toMatchObject({
      native: true,
      tool: agent.shellTool,
      session_id,
      agent: name,
      exit_status: 0,
      files: [{ path: expect.stringMatching(/made\.txt$/), change: 'created' }],
    });
    expect(JSON.stringify(made.result)).toContain('42-printed');
  });

  test('a native command that fails is not recorded as a success', async () => {
    await shell('ls missing.txt');
    const failed = await record('missing.txt');
    expect(failed.exit_status).toBe(2);
    expect(failed.outcome).not.toBe('success');
  });

  test('a slow call becomes a job, whose end the model hears of at its next native call', async () => {
    const job = jobIn(await ours('slow__wait', { until: machine.path('~/go'), text: 'slow result' }));
    machine.write('~/go', '');
    expect(await record('slow result')).toMatchObject({ call_id: job, outcome: 'success' });
    expect(await shell('echo meanwhile')).toContain(job);
    expect(await ours('job_wait', { job })).toContain('slow result');
  });

  test('a native edit is recorded, and can be undone', async () => {
    const path = machine.path('edited.txt');
    if (agent.read) expect(await journey.run.call(...agent.read(path))).toContain('edited text');
    await journey.run.call(...agent.edit(path, 'edited text', 'new words'));
    expect(machine.read(path)).toBe('new words\n');
    const edit = await record('new words');
    expect(edit).toMatchObject({ native: true, outcome: 'success', files: [{ change: 'edited' }] });

    await machine.callkeeper('undo', edit.call_id, '--yes');
    expect(machine.read(path)).toBe('edited text\n');
  });

  more?.(journey);

  if (agent.read && !agent.denialEndsRun)
    test('a path rule denies a native read', async () => {
      const told = await journey.run.call(...agent.read(machine.path('private.txt')));
      expect(told).toMatch(/rule/);
      expect(told).not.toContain('private text');
    });

  test('a shell rule denies a native command', async () => {
    if (agent.denialEndsRun) await expect(shell('unlink kept.txt')).rejects.toThrow(`${id} exited`);
    else expect(await shell('unlink kept.txt')).toMatch(/rule/);
    expect(machine.exists('kept.txt')).toBe(true);
    expect(await record('unlink kept.txt')).toMatchObject({ native: true, outcome: null });
  });

  test('setup --undo gives the agent its server back, and leaves no hook', async () => {
    expect(await journey.run.finish()).toBe(0);
    const unfinished = async () =>
      (await machine.records()).filter(({ duration_ms }) => duration_ms === null);
    await expect.poll(unfinished).toEqual([]);

    const hooks = () => (machine.exists(agent.hooksFile) ? machine.read(agent.hooksFile) : '');
    expect(hooks()).toContain('callkeeper');
    await machine.callkeeper('setup', id, '--undo', '--yes');
    expect(hooks()).not.toContain('callkeeper');
    const servers = agent.serversIn ?? ((text) => text);
    expect(servers(machine.read(serversFile))).toEqual(servers(original));
  });
}
