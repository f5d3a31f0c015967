import type { Completion, ToolResult } from './tool';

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

/** Our words go in a block of their own, after the tool's. */
export function withNote(result: ToolResult, text: string): ToolResult {
  return { ...result, content: [...result.content, { type: 'text', text }] };
}
