import { type Command, Option } from 'commander';
import { open } from 'node:fs/promises';
import { type ExportOptions, exportRecords } from '../records/export';
import { plainCount } from '../text/counted';
import { addSelectionOptions, type Selection, withRecords } from './log-selection';

interface Options extends Selection, Partial<Pick<ExportOptions, 'format'>> {
  content: boolean;
}

export function addExportCommand(program: Command): void {
  addSelectionOptions(program.command('export'))
    .description('write the records as JSON Lines or CSV')
    .argument('[file]', 'a new file to write (default: standard output)')
    .addOption(
      new Option('--format <format>', '(default: csv for a .csv file, else jsonl)').choices(['jsonl', 'csv']),
    )
    .option('--no-content', 'leave out arguments, targets, results, errors, stderr and paths')
    .action((file: string | undefined, { format, content, ...selection }: Options) =>
      withRecords(selection, async (records, redactor) => {
        format ??= file?.toLowerCase().endsWith('.csv') ? 'csv' : 'jsonl';
        const out = file === undefined ? process.stdout : await create(file);
        const count = await exportRecords(records, out, { format, content, redactor });
        if (file !== undefined) process.stderr.write(`Exported ${plainCount(count, 'call')}.\n`);
      }),
    );
}

async function create(file: string) {
  try {
    return (await open(file, 'wx', 0o600)).createWriteStream();
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'EEXIST') throw cause;
    throw new Error(`${file} exists. Choose another name, or remove it first.`, { cause });
  }
}
