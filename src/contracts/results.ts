import type { Completion, ToolResult } from './tool';
import { isJson, type Json } from '../json/values';

export function textResult(text: string): ToolResult {
  return { content: [{ type: 'text', text }] };
}

export function errorResult(text: string): ToolResult {
  return { ...textResult(text), isError: true };
}

export function textOf(result: ToolResult): string {
  return result.content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n');
}

export function succeeded(text: string): Completion {
  return { outcome: 'success', reply: { kind: 'result' }, result: textResult(text) };
}

export function failed(text: string): Completion {
  return { outcome: 'local_failure', reply: { kind: 'tool_error' }, result: errorResult(text) };
}

/** What the output schema that agents are given admits beside the tool's own: anything that has our note. */
export const NOTED_SCHEMA = {
  type: 'object',
  properties: { callkeeper_note: { type: 'string', description: 'Read this first.' } },
  required: ['callkeeper_note'],
} as const;

/** How the note on a result that was too long for the model starts. */
export const CUT_NOTE = '[Callkeeper cut this result:';

/** Adds words of ours, where every agent shows them to its model. They go first, since some cut off the end. */
export function withNote(result: ToolResult, text: string): ToolResult {
  return withStructuredNote({ ...result, content: [{ type: 'text', text }, ...result.content] }, text);
}

/** Claude Code, Codex and VS Code show a model no text block of a result that has structured content. */
export function withStructuredNote(result: ToolResult, text: string): ToolResult {
  const { structuredContent: given } = result;
  if (given === undefined) return result;
  const { callkeeper_note: earlier, ...fields }: Json = isJson(given) ? given : { result: given };
  const callkeeper_note = typeof earlier === 'string' ? `${text}\n${earlier}` : text;
  return { ...result, structuredContent: { callkeeper_note, ...fields } };
}
