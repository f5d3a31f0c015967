import * as z from 'zod';
import { CUT_NOTE } from '../../contracts/results';
import { isJson } from '../../json/values';
import type { CallRecord } from '../../records/record';
import { counted } from '../../text/counted';
import { commandOutputOf } from './command-output';
import { type Content, html } from './html';
import { block, facts, note, section } from './components';
import { dotted, inWords } from './wording';
import { stringifyJson } from '../../json/exact-number';

// A record holds whatever a helper sent, so each shape is checked, and anything else is shown as JSON.
const textSchema = z.object({ type: z.literal('text'), text: z.string() });
const imageSchema = z.object({
  type: z.literal('image'),
  // No SVG: it is a document, where these are only pixels.
  mimeType: z.string().regex(/^image\/(png|jpeg|gif|webp|avif|bmp)$/),
  data: z.string().regex(/^[A-Za-z0-9+/=]+$/),
});
const binarySchema = z.object({ type: z.string(), mimeType: z.string(), data: z.string() });
const resultSchema = z.object({ content: z.array(z.unknown()), structuredContent: z.unknown().optional() });

const json = (value: unknown) => block(stringifyJson(value, 2));

function contentBlock(item: unknown): Content {
  const text = textSchema.safeParse(item).data?.text;
  if (text !== undefined) return text === '' ? note('Empty text.') : block(text);
  const image = imageSchema.safeParse(item).data;
  if (image)
    return html`<img alt="An image from the tool" src="data:${image.mimeType};base64,${image.data}" />`;
  const binary = binarySchema.safeParse(item).data;
  if (!binary) return json(item);
  return note(`Not shown: ${binary.mimeType}, ${counted(Buffer.byteLength(binary.data, 'base64'), 'byte')}.`);
}

/** What a call that is still running has shown so far. */
export interface LiveOutput {
  progress?: string;
  output?: string;
  stderr?: string;
}

/** So few that the block needs no scrolling, and shows the end, where a command says how it went. */
const LAST_LINES = 16;
const LAST_CHARACTERS = 4000;

function lastLines(text: string): Content {
  const whole = text.trimEnd();
  const shown = whole.slice(-LAST_CHARACTERS).split('\n').slice(-LAST_LINES).join('\n');
  return [shown.length < whole.length && note('Its last lines:'), block(shown)];
}

export function liveSection({ progress, output, stderr }: LiveOutput): Content {
  return [
    progress && section('Progress', html`<p>${progress}</p>`),
    output && section('Output so far', lastLines(output)),
    stderr && section('stderr so far', lastLines(stderr)),
  ];
}

/** Notes are known by their count and not by their words, so that a helper cannot hide its text as one. */
function withoutNotes({ content, structuredContent }: z.infer<typeof resultSchema>, notes: number) {
  const isCut = content
    .slice(0, notes)
    .some((each) => textSchema.safeParse(each).data?.text.startsWith(CUT_NOTE));
  const own =
    notes > 0 && isJson(structuredContent)
      ? Object.fromEntries(Object.entries(structuredContent).filter(([key]) => key !== 'callkeeper_note'))
      : structuredContent;
  return { content: content.slice(notes), structuredContent: own, isCut };
}

export function resultSection(record: CallRecord): Content {
  const { result } = record;
  // An agent reports its edit as JSON of its own, which says no more than the changes above it.
  if (
    result === null ||
    (record.native_kind === 'edit' && record.outcome === 'success' && record.files?.length)
  )
    return undefined;
  const output = commandOutputOf(record);
  if (output !== undefined) return section('Output', output.trim() ? lastLines(output) : note('None.'));
  const parsed = resultSchema.safeParse(result).data;
  if (!parsed) return section('Result', json(result));
  const { content, structuredContent, isCut } = withoutNotes(parsed, record.result_notes);
  return section(
    'Result',
    isCut && note('It was too long for the agent, which got this start of it:'),
    content.map(contentBlock),
    structuredContent !== undefined && [html`<h3>Structured content</h3>`, json(structuredContent)],
    content.length === 0 && structuredContent === undefined && note('The tool returned nothing.'),
  );
}

/** Text is shown as it was written, since JSON would put a script or a file on one line. */
export function argumentsSection({ arguments: args, arguments_altered, native }: CallRecord): Content {
  const fields = typeof args === 'object' && !Array.isArray(args) ? Object.entries(args ?? {}) : undefined;
  const named = fields?.map(([name, value]): [string, Content] => [
    name,
    typeof value === 'string' && value !== '' ? block(value) : json(value),
  ]);
  return section(
    'Arguments',
    named === undefined ? json(args) : named.length === 0 ? note('None.') : facts(named),
    arguments_altered &&
      note(`Secrets were masked or long values cut${native ? '' : ', so it cannot be run again from here'}.`),
  );
}

export function stderrSection(record: CallRecord): Content {
  const { stderr_bytes_seen: seen, stderr_discarded_sha256: discarded, stream_end } = record;
  if (seen === 0) return undefined;
  const kept = record.stderr_bytes_retained.toLocaleString('en');
  const about = dotted(
    `${record.stderr_truncated ? `Truncated: kept ${kept} of` : 'Whole:'} ${counted(seen, 'byte')}`,
    record.stderr_shared && 'shared with other calls on this helper',
    stream_end && `stream ${inWords(stream_end)}`,
    discarded && `SHA-256 of the rest ${discarded}`,
  );
  return section('stderr', block(record.stderr), note(about));
}
