import type { JobLogs } from '../processes/job-logs';
import { jobHandle } from '../contracts/job';
import type { ToolResult } from '../contracts/tool';
import { CUT_NOTE, withNote } from '../contracts/results';
import { stringifyJson } from '../json/exact-number';
import { asJson } from '../json/values';

type Block = ToolResult['content'][number];

function textIn(block: Block): string | undefined {
  if (block.type === 'text') return block.text;
  return block.type === 'resource' && 'text' in block.resource ? block.resource.text : undefined;
}

function withText(block: Block, text: string): Block {
  if (block.type === 'resource') return { ...block, resource: { ...block.resource, text } };
  return block.type === 'text' ? { ...block, text } : block;
}

const textsIn = (content: Block[]) => content.flatMap((block) => textIn(block) ?? []);

/** Structured content as a further text block, unless it only wraps the text, as `{"result": text}` does. */
function structuredBlocks({ content, structuredContent }: ToolResult): Block[] {
  if (structuredContent === undefined) return [];
  const [only, ...others] = Object.values(asJson(structuredContent));
  if (others.length === 0 && only === textsIn(content).join('\n')) return [];
  return [{ type: 'text', text: stringifyJson(structuredContent, 1) }];
}

/** All of a result that a model would read as text, in the order in which `read_output` pages it. */
export function wholeText(result: ToolResult): string {
  return textsIn([...result.content, ...structuredBlocks(result)]).join('\n');
}

/** Keeps whole characters of the text blocks, in order, up to the limit. Other blocks all stay. */
function cutText(content: Block[], limit: number): { content: Block[]; nextOffset: number } {
  const kept: Block[] = [];
  let offset = 0;
  let full = false;
  for (const block of content) {
    const text = textIn(block);
    if (text === undefined) kept.push(block);
    if (text === undefined || full) continue;
    const { read, written } = new TextEncoder().encodeInto(text, new Uint8Array(Math.max(0, limit - offset)));
    if (read > 0) kept.push(withText(block, text.slice(0, read)));
    full = read < text.length;
    offset += written + (full ? 0 : '\n'.length);
  }
  return { content: kept, nextOffset: offset };
}

/** Cuts a result's text and its structured content to the limit, and stores the whole for `read_output`. */
export async function boundResult(result: ToolResult, callId: string, limit: number, logs: JobLogs) {
  const textBytes = result.content.reduce((sum, block) => sum + Buffer.byteLength(textIn(block) ?? ''), 0);
  const structuredBytes = Buffer.byteLength(stringifyJson(result.structuredContent) ?? '');
  if (textBytes <= limit && structuredBytes <= limit) return result;

  const whole = [...result.content, ...structuredBlocks(result)];
  const keepsStructured = structuredBytes <= limit;
  const { content, nextOffset } = cutText(keepsStructured ? result.content : whole, limit);
  const sizes = [
    textBytes > limit && `its text is ${textBytes} bytes`,
    !keepsStructured && `its structured content is ${structuredBytes} bytes`,
  ];
  const next = await logs.save(callId, textsIn(whole).join('\n')).then(
    () =>
      `To read on, call read_output with job "${callId}" and offset ${nextOffset}, or with find to search it.`,
    (error: Error) => `The rest could not be stored (${error.message}). Ask the tool for less.`,
  );
  const cut: ToolResult = { ...result, content };
  // Some agents show their model only the structured content, so the start goes there too.
  if (!keepsStructured)
    cut.structuredContent = { ...jobHandle(callId, 'ended'), start: textsIn(content).join('\n') };
  const why = sizes.filter(Boolean).join(', and ');
  return withNote(cut, `${CUT_NOTE} ${why}. The first ${nextOffset} follow. ${next}]`);
}
