import type { Tool, ToolDefinition } from '../../contracts/tool';
import { stringifyJson } from '../../json/exact-number';

/** A usual figure for English and JSON. Every model has a tokenizer of its own. */
const BYTES_PER_TOKEN = 4;

const sizes = new WeakMap<ToolDefinition, number>();

function bytesOf({ name, definition }: Tool): number {
  const { description, inputSchema } = definition;
  const size = sizes.get(definition) ?? Buffer.byteLength(stringifyJson({ name, description, inputSchema }));
  sizes.set(definition, size);
  return size;
}

/** About how much of a model's context the tools' names, descriptions and input schemas take. */
export function contextCost(tools: readonly Tool[]): string | undefined {
  if (tools.length === 0) return undefined;
  const tokens = tools.reduce((sum, tool) => sum + bytesOf(tool), 0) / BYTES_PER_TOKEN;
  const rounded = tokens.toLocaleString('en', { notation: 'compact', maximumSignificantDigits: 2 });
  return `~${rounded.toLowerCase()} tokens`;
}
