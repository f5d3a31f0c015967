import type { Command } from 'commander';
import { pipeline } from 'node:stream/promises';
import { visibleText } from '../text/visible-text';
import { exportRecords } from '../records/export';
import { summarize } from '../records/history/summary';
import type { CallRecord } from '../records/record';
import { addSelectionOptions, type Selection, withRecords } from './log-selection';

export function addLogCommand(program: Command): void {
  addSelectionOptions(program.command('log'))
    .description('print the records, oldest first, one call a line')
    .option('--json', 'print each whole record as JSON')
    .action(({ json, ...selection }: Selection & { json?: boolean }) =>
      withRecords(selection, async (records, redactor) => {
        if (json) return exportRecords(records, process.stdout, { format: 'jsonl', content: true, redactor });
        let count = 0;
        async function* lines() {
          for await (const record of records) {
            count++;
            yield `${lineOf(redactor.known(record))}\n`;
          }
        }
        await pipeline(lines, process.stdout);
        if (count === 0) process.stderr.write('No calls to show for this workspace.\n');
      }),
    );
}

function lineOf(record: CallRecord): string {
  const { call_id, agent, name, mainArgument, times, duration_ms: ms } = summarize(record);
  const refusal = record.state === 'cancelled' ? record.decision?.verdict : undefined;
  const verdict = record.health ?? refusal ?? record.state;
  const duration = ms === null ? '' : ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`;
  // The Swedish locale formats a local date and time in ISO order.
  const time = new Date(times.received).toLocaleString('sv');
  const columns = [time, call_id, verdict.padEnd(22), duration.padStart(8), agent, name, mainArgument];
  return visibleText(columns.join('  ').trimEnd());
}
