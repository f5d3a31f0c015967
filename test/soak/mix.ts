import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { insist } from '../fixtures/hosts';
import { textOf } from '../fixtures/served-host';

/** The nth number in [0, 1) of the run's seed. */
export function draw(n) {
  const digest = createHash('md5')
    .update(`${process.env.SEED ?? 1} ${n}`)
    .digest();
  return digest.readUInt32BE() / 2 ** 32;
}

/**
 * What agents do, with how many times in 100,000. Every effect appends its own number to a file. There is one for
 * each thousand calls, since tracking a file's changes takes longer as it grows.
 * `rare` ones start a process or end one, so a short run takes them more often.
 */
export function moves({ folder }, rare) {
  const fileOf = (n) => join(folder, `effects-${Math.floor(n / 1000)}`);
  const never = join(folder, 'never');
  const actsAndHangs = (n) => ({ file: fileOf(n), text: `${n}`, until: never });

  /** Gives up on a call, as an agent's timeout does. */
  const impatient = (agent, tool, args) => agent.call(tool, args, { timeout: 100 }).catch(() => undefined);

  return [
    [10_000, (agent, n) => insist(agent, 'steady__append', { file: fileOf(n), text: `${n}` })],
    [1000, (agent) => agent.call('steady__fail', { stderr: 'it went wrong\n' })],
    [500, (agent) => agent.call('no_such_tool')],
    [500, (agent) => agent.call('steady__wait')],
    [300, (agent) => agent.call('noisy__flood', { bytes: 500_000 })],
    [200, (agent) => impatient(agent, 'noisy__slow_read', { until: never })],
    [
      100 * rare,
      async (agent, n) => {
        for (let attempt = 0; attempt < 3; attempt++)
          await impatient(agent, 'noisy__append', actsAndHangs(n));
      },
    ],
    [
      10 * rare,
      (agent, n) =>
        insist(agent, 'shell', { command: `echo ${n} >> ${fileOf(n)}; sleep 0.3; yes | head -c 200000` }),
    ],
    [
      2 * rare,
      async (agent, n) => {
        const args = { file: fileOf(n), text: `${n}`, crash: true };
        for (let attempt = 0; attempt < 3; attempt++) await impatient(agent, 'brittle__append', args);
      },
    ],
    [
      3 * rare,
      (agent, n) => {
        void agent.call('noisy__append', actsAndHangs(n)).catch(() => undefined);
        setTimeout(() => agent.transport?.pid && process.kill(agent.transport.pid, 'SIGKILL'), 20);
        return new Promise((gone) => (agent.onclose = gone));
      },
    ],
    [
      Infinity,
      async (agent, n) => {
        const result = await agent.call('steady__echo', { text: `echo ${n}` });
        if (!result.isError && !textOf(result).startsWith(`echo ${n}`))
          throw new Error(`Call ${n} got another's reply`);
      },
    ],
  ];
}

export function choose(table, n) {
  let left = draw(n) * 100_000;
  return table.find(([weight]) => (left -= weight) < 0)[1];
}
