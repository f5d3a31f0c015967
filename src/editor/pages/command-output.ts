import { valueAt } from '../../config/jsonc';
import { asString } from '../../json/values';
import { kindOf } from '../../records/history/kinds';
import type { CallRecord } from '../../records/record';

// The shell tool's result is a line for the model, and then the output. Other notes are blocks of their own.
const HOW_IT_ENDED = /^(.*?(?:Exit status -?\d+|Ended by signal \w+|did not see it exit)\.)/;
const BARE_STATUS = /^(The command failed\. Exit status|Exit code) \d+\.?$/;

/** What a command printed, as far as its record has it. Undefined if it is no command, or never ran. */
export function commandOutputOf(record: CallRecord): string | undefined {
  const blocks = valueAt(record.result, ['content']);
  if (kindOf(record) !== 'command' || !Array.isArray(blocks)) return undefined;
  const texts = blocks.map((block) => asString(valueAt(block, ['text'])) ?? '');
  const text = texts.findLast((each) => HOW_IT_ENDED.test(each)) ?? texts.at(-1) ?? '';
  if (record.native && record.outcome !== 'unknown') return text;
  return text.includes('\n') ? text.slice(text.indexOf('\n') + 1) : '';
}

/** What went wrong, without advice for the model, and unless the exit status says it all. */
export function causeOf(record: CallRecord): string | undefined {
  const { error, native, times } = record;
  if (error === null || kindOf(record) !== 'command' || times.dispatched === undefined)
    return error ?? undefined;
  const cause = HOW_IT_ENDED.exec(error)?.[1] ?? error;
  return native || BARE_STATUS.test(cause) ? undefined : cause;
}
