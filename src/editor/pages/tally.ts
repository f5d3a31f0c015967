import { MOST_FILES, type SessionSummary } from '../../records/history/sessions';
import { counted, dotted } from './wording';

/** What a session did, in a line. */
export function sessionTally({ calls, open, needs_attention, commands, files }: SessionSummary): string {
  return dotted(
    counted(calls, 'call'),
    needs_attention > 0 && `${needs_attention} ${needs_attention === 1 ? 'needs' : 'need'} attention`,
    open > 0 && `${open} open`,
    files.length > 0 &&
      `${files.length >= MOST_FILES ? 'at least ' : ''}${counted(files.length, 'file')} changed`,
    commands > 0 && counted(commands, 'command'),
  );
}
