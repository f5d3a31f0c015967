// `callkeeper verify`, on a journal of real calls.
import { bytesUnder } from '../../fixtures/live-folders.mjs';
import { atLeast, atMost, MB, median, megabytes, number, repeat, time } from '../figures.mjs';
import { echo, hostFor, tinyHelpers } from '../hosts.mjs';

export const seconds = 300;

const PRINT_PEAK = 'process.on("exit", () => console.error(process.resourceUsage().maxRSS * 1024))';

/** The whole command is timed, its start included. */
async function verify(host) {
  const env = {
    ...host.env,
    NODE_OPTIONS: `--import data:text/javascript,${encodeURIComponent(PRINT_PEAK)}`,
  };
  let ran;
  const took = await time(async () => (ran = await host.cli(['verify', '--json'], { env })));
  if (ran.status !== 0) throw new Error(`The journal does not verify: ${ran.stdout}${ran.stderr}`);
  const { entries, folder } = JSON.parse(ran.stdout);
  return { entries, bytes: bytesUnder(folder), rate: (entries * 1000) / took, peak: Number(ran.stderr) };
}

export async function measure(bench) {
  const host = await hostFor(bench, { mcpServers: tinyHelpers(1) });
  const agent = await host.agent();
  await agent.listTools();
  // One at a time, since calls that come together share entries, which are then fewer and larger.
  const record = (count) => repeat(count, () => echo(agent, 'tiny0__echo'));
  await record(20_000);
  const small = await verify(host);
  await record(80_000);
  const runs = await repeat(3, () => verify(host));
  const [{ entries, bytes }] = runs;

  const rate = median(runs.map(({ rate }) => rate));
  bench.figure(
    `Entries verified a second, of ${number(entries)}`,
    number(rate),
    atLeast(50_000, number, rate),
  );
  const grown = median(runs.map(({ peak }) => peak)) - small.peak;
  bench.figure(
    `Further memory to verify ${megabytes(bytes)} in place of ${megabytes(small.bytes)}`,
    megabytes(grown),
    atMost(32 * MB, megabytes, grown),
  );
}
