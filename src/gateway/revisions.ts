import type { ClientCapabilities, ContentBlock, Server } from '@modelcontextprotocol/server';
import { LOG_LEVELS } from '../mcp/protocol';
import type { ToolResult } from '../contracts/tool';
import type { AgentQuestion } from '../contracts/session';
import { stringifyJson } from '../json/exact-number';
import { isJson, type Json } from '../json/values';

// Revisions are dates, so they compare as text.
const FIRST_WITH_AUDIO = '2025-03-26';
const FIRST_WITH_LINKS = '2025-06-18';

export const hasLinks = (revision: string) => revision >= FIRST_WITH_LINKS;

/** An agent rejects a whole result over one block type that its revision lacks, so that block is converted. */
export function downgradeBlock(revision: string, block: ContentBlock): ContentBlock {
  const { annotations } = block;
  if (block.type === 'resource_link' && !hasLinks(revision)) {
    const about = block.description ? ` (${block.description})` : '';
    return { type: 'text', text: `Resource ${block.name}: ${block.uri}${about}`, annotations };
  }
  if (block.type === 'audio' && revision < FIRST_WITH_AUDIO) {
    const resource = { uri: 'callkeeper://audio', mimeType: block.mimeType, blob: block.data };
    return { type: 'resource', resource, annotations };
  }
  return block;
}

/** Structured content that is not an object also gets a text block, and is wrapped for an older agent. */
export function projectResult(server: Server, result: ToolResult, schema: Json | undefined): ToolResult {
  const { content, structuredContent: value } = result;
  if (value === undefined || isJson(value)) return server.projectCallToolResult(result, schema);
  // The SDK would round the numbers in that text, and take an exact number for an object. So it gets neither.
  const hasText = content.some(({ type }) => type === 'text');
  const blocks = hasText ? content : [...content, { type: 'text' as const, text: stringifyJson(value) }];
  const projected = server.projectCallToolResult(
    { ...result, content: blocks, structuredContent: 0 },
    schema,
  );
  return { ...projected, structuredContent: projected.structuredContent === 0 ? value : { result: value } };
}

export function hasCapability(
  { roots, sampling, elicitation }: ClientCapabilities,
  method: AgentQuestion,
  params: Record<string, unknown> = {},
): boolean {
  if (method === 'roots/list') return roots !== undefined;
  if (method === 'sampling/createMessage') {
    return (params.tools || params.toolChoice ? sampling?.tools : sampling) !== undefined;
  }
  if (!elicitation) return false;
  if (params.mode === 'url') return elicitation.url !== undefined;
  // An empty `elicitation` means forms, which were all there was before 2025-11-25.
  return elicitation.form !== undefined || elicitation.url === undefined;
}

export function reachesLevel(level: unknown, least: string): boolean {
  return LOG_LEVELS.indexOf(level as string) >= LOG_LEVELS.indexOf(least);
}
