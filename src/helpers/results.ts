import { isCallToolResult } from '@modelcontextprotocol/client';
import type { ToolDefinition, ToolResult } from '../contracts/tool';
import { protocolError, clip } from './client/fault';
import type { Json } from '../json/values';
import type { SchemaChecker } from '../patterns/schema-checker';
import { roundNumbers } from '../json/exact-number';

/**
 * The result, untouched, if it keeps to the protocol and to the tool's own schema. One that cannot be
 * checked against the schema passes, and `onUnchecked` is given a note for the record.
 */
export async function checkedResult(
  given: Json,
  { outputSchema }: ToolDefinition,
  schemas: SchemaChecker,
  onUnchecked: (note: string) => void,
): Promise<ToolResult> {
  const result = given.content === undefined ? { ...given, content: [] } : given;
  if (!isResult(result)) throw protocolError('invalid_result', 'Its reply is not a valid tool result.');
  if (!outputSchema || result.isError) return result;
  if (result.structuredContent === undefined) {
    throw protocolError(
      'output_schema',
      'Its result has no structured content, though the tool has an output schema.',
    );
  }
  const verdict = await schemas.validate(outputSchema, roundNumbers(result.structuredContent));
  if (verdict.kind === 'valid') return result;
  const why = clip(verdict.why);
  if (verdict.kind === 'invalid')
    throw protocolError('output_schema', `Its result breaks the tool's output schema: ${why}.`);
  onUnchecked(`The result was not checked against the tool's output schema: ${why}.`);
  return result;
}

const isResult = (result: Json): result is ToolResult => isCallToolResult(roundNumbers(result));
