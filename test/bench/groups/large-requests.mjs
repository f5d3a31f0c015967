// The host's memory for a request that is large in its number of values, not in one long string.
import { atMost, MB, megabytes } from '../figures.mjs';
import { peakBytes } from '../gauges.mjs';
import { hostFor, PATIENT, succeed, tinyHelpers, UNHURRIED } from '../hosts.mjs';

export const seconds = 90;

function rowsOf(bytes) {
  const rows = [];
  for (let id = 0, size = 0; size < bytes; id++) {
    rows.push({ id, name: `row ${id}`, tags: ['a', 'b'], score: id / 8 });
    size += JSON.stringify(rows.at(-1)).length + 1;
  }
  return rows;
}

export async function measure(bench) {
  const host = await hostFor(bench, { ...UNHURRIED, mcpServers: tinyHelpers(1) });
  const agent = await host.agent();
  await agent.listTools();
  const args = { text: 'stored', rows: rowsOf(50 * MB) };
  const peak = await peakBytes(host.child.pid, () => succeed(agent, 'tiny0__act', args, PATIENT));
  bench.figure(
    "The host's peak memory for a structured request of 50 MB",
    megabytes(peak),
    atMost(450 * MB, megabytes, peak),
  );
}
