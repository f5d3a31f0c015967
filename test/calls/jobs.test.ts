import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { gate } from '../fixtures/gate';
import { scripted } from '../fixtures/helpers/scripted';
import { ALLOW_ALL, jobOf, serve, textOf } from '../fixtures/served-host';

const jobs = { shellPromoteSeconds: 0.2, heartbeatSeconds: 0.05, waitSeconds: 30 };
const mcpServers = { slow: scripted([], { callPromoteSeconds: 0.3 }), patient: scripted() };
let host;

beforeAll(async () => {
  host = await serve({ ...ALLOW_ALL, jobs, mcpServers });
  const agent = await host.agent();
  const echoes = async () => (await agent.listTools()).tools.filter(({ name }) => name.endsWith('__echo'));
  await vi.waitUntil(async () => (await echoes()).length === 2, 60_000);
});
afterAll(() => host.stop());

const recordOf = async (id) => (await host.records()).find((record) => record.call_id === id);

/** Waits as a model is told to: again, for as long as the job still runs. */
async function resultOf(agent, job, options?) {
  for (;;) {
    const result = await agent.call('job_wait', { job }, options);
    if (!/is still running/.test(textOf(result))) return result;
  }
}

/** The agents' timeouts then run only while the host answers and `isUnderWay()`, so a stall uses up none. */
function countOnlyLiveTime(agent, isUnderWay) {
  const TICK_MS = 100;
  let counting = true;
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const ticking = (async () => {
    while (counting) {
      await Promise.all([agent.listResources(), sleep(TICK_MS)]);
      if (isUnderWay()) vi.advanceTimersByTime(TICK_MS);
    }
  })();
  onTestFinished(() => ((counting = false), ticking.finally(vi.useRealTimers)));
}

describe.each(['legacy', 'modern'])('a %s agent', (era) => {
  let agent;
  beforeAll(async () => {
    agent = await host.agent({ era });
    await agent.listTools();
  });

  test('gets the result of a command and of a helper call that outlast its timeout, each run once', async () => {
    const timeout = 2000;
    const [command, call] = [gate(host), gate(host)];
    countOnlyLiveTime(agent, () => command.runs() > 0 && call.runs() > 0);
    const promoted = await Promise.all([
      agent.call('shell', { command: `${command.command}; echo finished` }, { timeout }),
      agent.call('slow__append', call.append, { timeout }),
    ]);
    expect(promoted.map(({ isError }) => isError ?? false)).toEqual([false, false]);
    const links = promoted.map(({ content }) => content.find(({ type }) => type === 'resource_link'));
    expect(links[0].name).toMatch(/^echo run/);
    expect(links[1].name).toContain('append');
    expect(links.map(({ uri }) => uri)).toEqual(
      promoted.map((result) => `callkeeper://jobs/${jobOf(result)}`),
    );

    setTimeout(() => [command, call].forEach(({ open }) => open()), timeout + 100);
    expect(textOf(await resultOf(agent, jobOf(promoted[1]), { timeout }))).toContain('appended');
    expect(textOf(await resultOf(agent, jobOf(promoted[0])))).toContain('finished');
    expect([command.runs(), call.runs()]).toEqual([1, 1]);
    expect(await recordOf(jobOf(promoted[0]))).toMatchObject({
      state: 'finished',
      outcome: 'success',
      exit_status: 0,
      job: true,
    });
    expect(await recordOf(jobOf(promoted[1]))).toMatchObject({
      state: 'finished',
      outcome: 'success',
      exit_status: null,
    });
  });

  test("passes its outputSchema check on a job handle, and gets the helper's whole result", async () => {
    const { file, open } = gate(host);
    const image = { type: 'image', data: 'aGk=', mimeType: 'image/png' };
    const structured = jobOf(await agent.call('slow__structured', { until: file, value: { count: 3 } }));
    const pictured = jobOf(await agent.call('slow__result', { until: file, result: { content: [image] } }));
    open();
    expect((await resultOf(agent, structured)).structuredContent).toMatchObject({ count: 3 });
    expect((await resultOf(agent, pictured)).content.at(-1)).toEqual(image);
  });

  test("hears heartbeats merged with the helper's progress, always rising", async () => {
    const { file, open } = gate(host);
    const heard = [];
    const onprogress = ({ progress }) =>
      heard.push(progress) && heard.filter((value) => value > 3).length > 1 && open();
    await agent.call(
      'patient__progress',
      { values: [0, 1, 1, 0.5, 3], ms: 120, until: file },
      { onprogress },
    );
    expect(heard).toEqual(expect.arrayContaining([1, 3]));
    expect(heard).toEqual([...new Set(heard)].sort((a, b) => a - b));
    const record = (await host.records()).findLast(({ tool }) => tool === 'progress');
    expect(record.evidence.request.progress).toMatchObject({ valid: 3, inconsistent: 2 });
  });
});

describe('the job tools', () => {
  let agent;
  beforeAll(async () => void (agent = await host.agent()));

  test('job_wait returns when the text appears, and job_cancel stops the job', async () => {
    const [starting, serving] = [gate(host), gate(host)];
    const job = jobOf(
      await agent.call('shell', { command: `${starting.command}; echo LISTEN''ING; ${serving.command}` }),
    );
    const waiting = agent.call('job_wait', { job: `callkeeper://jobs/${job}`, until: 'LISTENING' });
    starting.open();
    expect(textOf(await waiting)).toMatch(/now contains "LISTENING".* is still running/);
    expect(textOf(await agent.call('job_list'))).toMatch(new RegExp(`${job} .*yours, is still running`));
    expect(textOf(await agent.call('job_cancel', { job }))).toMatch(/was cancelled/);
    expect(await recordOf(job)).toMatchObject({ state: 'cancelled_after_dispatch', health: 'stopped' });
  });

  test('a non-zero exit is an error result that carries the output', async () => {
    const { command, open } = gate(host);
    const job = jobOf(await agent.call('shell', { command: `${command}; echo bro''ken >&2; exit 3` }));
    open();
    const result = await resultOf(agent, job);
    expect([result.isError, textOf(result)]).toEqual([true, expect.stringContaining('broken')]);
    const [{ text }] = (await agent.readResource({ uri: `callkeeper://jobs/${job}` })).contents;
    expect(text).toMatch(/Status: ended[^]*Exit status: 3[^]*broken/);
  });

  test("a job that ends unread is noticed once, in its own agent's next result", async () => {
    const other = await host.agent();
    const { append, open } = gate(host);
    const job = jobOf(await agent.call('slow__append', append));
    open();
    await resultOf(other, job);
    expect(textOf(await other.call('patient__echo', { text: 'a' }))).toBe('a');
    expect(textOf(await agent.call('patient__echo', { text: 'b' }))).toMatch(
      new RegExp(`^\\[Callkeeper: .*${job}.*succeeded.*\\]\\nb$`),
    );
    expect(textOf(await agent.call('patient__echo', { text: 'c' }))).toBe('c');
  });

  test('a result at the limit is whole, and one past it is paged and searched with read_output', async () => {
    expect(textOf(await agent.call('patient__big', { bytes: 65_536 }))).toHaveLength(65_536);
    const whole = Array.from({ length: 9000 }, (_, line) => `línea ${line}\n`).join('');
    const { content } = await agent.call('patient__result', {
      result: { content: [{ type: 'text', text: whole }] },
    });
    expect(Buffer.byteLength(content[1].text)).toBeLessThanOrEqual(65_536);
    const [, job, first] = /job "(\w+)" and offset (\d+)/.exec(content[0].text);
    let read = content[1].text;
    for (let offset = first; offset !== undefined;) {
      const [, head, text] = /^(.*)\n([^]*)$/.exec(
        textOf(await agent.call('read_output', { job, offset: Number(offset) })),
      );
      read += text;
      offset = /with offset (\d+)/.exec(head)?.[1];
    }
    expect(read).toBe(whole);
    expect(textOf(await agent.call('read_output', { job, find: 'línea 8999' }))).toMatch(
      /\n\d+: línea 8999$/,
    );
    expect(textOf(await agent.call('read_output', { job, find: 'absent' }))).toMatch(/^No line/);
  });

  test('structured content past the limit gives way to a handle that a strict agent accepts', async () => {
    await agent.listTools();
    const result = await agent.call('patient__structured', {
      value: { count: 1, filler: 'x'.repeat(70_000) },
    });
    expect(result.structuredContent).toMatchObject({ callkeeper_job: expect.any(String), status: 'ended' });
    expect(textOf(result)).toMatch(/its structured content is \d+ bytes/);
  });

  test.each(['job_wait', 'job_cancel', 'read_output'])(
    '%s refuses an unknown job, and says what to do',
    async (tool) => {
      for (const job of ['0123', '../../config']) {
        expect(textOf(await agent.call(tool, { job }))).toMatch(/There is no job .* Call job_list/);
      }
    },
  );
});

describe('duplicates', () => {
  test("the same command from any agent is refused with the first one's URI, and another runs beside it", async () => {
    const [first, second] = await Promise.all([host.agent(), host.agent({ era: 'modern' })]);
    const work = gate(host);
    const job = jobOf(await first.call('shell', { command: work.command }));
    const refused = await second.call('shell', { command: work.command });
    expect([refused.isError, jobOf(refused)]).toEqual([true, job]);
    await second.call('shell', { command: `touch ${work.file}` });
    await resultOf(second, job);
    expect(work.runs()).toBe(1);
    const record = (await host.records()).find(({ guard }) => guard === 'duplicates');
    expect(record).toMatchObject({ state: 'failed_before_dispatch', health: null, decision: null });
  });

  test('a side-effecting helper call is refused once the first is a job, and a read never is', async () => {
    const agent = await host.agent();
    const work = gate(host);
    const job = jobOf(await agent.call('slow__append', work.append));
    const refused = await agent.call('slow__append', { until: work.file, file: work.log });
    expect([refused.isError, jobOf(refused)]).toEqual([true, job]);
    const reads = [
      await agent.call('slow__slow_read', { until: work.file }),
      await agent.call('slow__slow_read', { until: work.file }),
    ];
    expect(new Set(reads.map(jobOf)).size).toBe(2);
    work.open();
    await resultOf(agent, job);
    expect(work.runs()).toBe(1);
  });
});

test('after a crash, a shell job runs on and is still one of a kind, and a helper job is unknown', async () => {
  const agent = await host.agent();
  const [command, call, earlier] = [gate(host), gate(host), gate(host)];
  const shell = { command: `${command.command}; echo sur''vived`, expect: 'never-made.txt' };
  const shellJob = jobOf(await agent.call('shell', shell));
  const helperJob = jobOf(await agent.call('slow__append', call.append));
  const endedJob = jobOf(await agent.call('slow__append', earlier.append));
  earlier.open();
  await resultOf(agent, endedJob);
  await expect.poll(() => command.runs() + call.runs()).toBe(2);
  await host.restart();

  expect(textOf(await resultOf(agent, endedJob))).toContain('appended');
  expect(textOf(await resultOf(agent, helperJob))).toMatch(/outcome is unknown/);
  expect(textOf(await agent.call('slow__append', call.append))).toMatch(/may have happened/);
  expect(jobOf(await agent.call('shell', shell))).toBe(shellJob);
  command.open();
  expect(textOf(await resultOf(agent, shellJob))).toContain('survived');
  expect([command.runs(), call.runs()]).toEqual([1, 1]);
  expect(await recordOf(shellJob)).toMatchObject({
    outcome: 'success',
    exit_status: 0,
    health: 'false_success',
  });
  expect(await recordOf(helperJob)).toMatchObject({
    state: 'finished',
    outcome: 'unknown',
    health: 'effect_unknown',
  });
});
