import { isCallToolResult } from '@modelcontextprotocol/client';
import { textOf } from '../contracts/results';
import type { ToolDefinition, ToolResult } from '../contracts/tool';
import { orNothing } from '../errors/caught';
import { roundNumbers, stringifyJson } from '../json/exact-number';
import { parseJson } from '../json/parse';
import { isJson, isTooDeep, withoutNulls, type Json } from '../json/values';
import type { SchemaChecker } from '../patterns/schema-checker';
import { clip } from './client/fault';
import { hadNonFinite } from './client/parse-reply';
import { blockWithoutNulls } from './null-fields';

export interface CheckedResult {
  /** As the helper gave it or, with a `fault`, as near to that as a strict agent accepts. */
  readonly result: ToolResult;
  /** `problem` is a sentence, for the model and the record. */
  readonly fault?: { readonly errorClass: 'invalid_result' | 'output_schema'; readonly problem: string };
}

const isResult = (result: Json): result is ToolResult => isCallToolResult(roundNumbers(result));
const isBlock = (block: unknown) => isResult({ content: [block] });

/**
 * The call has run, so its answer is kept whatever is wrong with it. One that cannot be checked against
 * the tool's schema passes, and `onUnchecked` is given a note for the record.
 */
export async function checkedResult(
  given: Json,
  { outputSchema }: ToolDefinition,
  schemas: SchemaChecker,
  onUnchecked: (note: string) => void,
): Promise<CheckedResult> {
  // From 2026-07-28, null is a value for a tool whose output schema is not that of an object.
  const checked = wellFormed(given, outputSchema !== undefined && outputSchema.type !== 'object');
  const { result } = checked;
  if (!outputSchema) return checked;
  if (result.structuredContent === undefined) {
    if (result.isError) return checked;
    const problem = 'Its result has no structured content, though the tool has an output schema.';
    const structuredContent = structuredFrom(textOf(result));
    return { result: { ...result, structuredContent }, fault: { errorClass: 'output_schema', problem } };
  }
  const verdict = await schemas.validate(outputSchema, roundNumbers(result.structuredContent));
  if (verdict.kind === 'valid') return checked;
  const why = clip(verdict.why);
  if (verdict.kind === 'invalid') {
    const problem = `Its result does not match the tool's output schema: ${why}.`;
    return { result, fault: { errorClass: 'output_schema', problem } };
  }
  onUnchecked(`The result was not checked against the tool's output schema: ${why}.`);
  return checked;
}

/** A strict agent requires structured content, and some then show their model nothing else. */
function structuredFrom(text: string): Json {
  const parsed = orNothing(() => parseJson(text));
  return isJson(parsed) && !isTooDeep(parsed) ? parsed : { text };
}

function wellFormed(given: Json, allowsNull: boolean): CheckedResult {
  const whole = given.content === undefined ? { ...given, content: [] } : given;
  if (isResult(whole) && (whole.structuredContent !== null || allowsNull)) {
    const problem = 'Its result had NaN or Infinity, which JSON lacks, so they are given as strings.';
    return {
      result: whole,
      ...(hadNonFinite(given) && { fault: { errorClass: 'invalid_result', problem } }),
    };
  }

  const { content = [], ...rest } = withoutNulls(whole);
  if (allowsNull && whole.structuredContent === null) rest.structuredContent = null;
  const blocks = [content].flat().filter((block) => block !== null);
  const nullFree = { ...rest, content: blocks.map(blockWithoutNulls) };
  if (Array.isArray(content) && isResult(nullFree)) {
    const problem = 'Its result had null for absent fields, which were left out.';
    return { result: nullFree, fault: { errorClass: 'invalid_result', problem } };
  }
  const { _meta, isError, ...others } = rest;
  const result = {
    ...others,
    content: nullFree.content.map(usableBlock),
    ...(Boolean(isError) && isError !== 'false' && { isError: true }),
    ...(_meta !== undefined && isResult({ content: [], _meta }) && { _meta }),
  } as ToolResult;
  const problem = 'Its result was not well formed, so parts of it are given as text.';
  return { result, fault: { errorClass: 'invalid_result', problem } };
}

function usableBlock(block: unknown): unknown {
  if (isBlock(block)) return block;
  if (isJson(block)) {
    const { annotations, _meta, icons, ...bare } = block;
    if (isBlock(bare)) return bare;
  }
  return { type: 'text', text: typeof block === 'string' ? block : stringifyJson(block) };
}
