import { isCallToolResult } from '@modelcontextprotocol/client';
// The server's copy of ajv is bundled anyway. The client's would be a second one.
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/server/validators/ajv';
import type { ToolDefinition, ToolResult } from '../contracts/tool';
import { protocolError, clip } from './client/fault';
import type { Json } from '../json/values';

/** Says what is wrong with a value, if anything. */
type Check = (value: unknown) => string | undefined;

const checks = new WeakMap<object, Check>();

/** Throws if the schema is unusable. Each has a validator of its own, so that no `$id` reaches another. */
export function compileSchema(schema: Json): Check {
  const validate = new AjvJsonSchemaValidator().getValidator(schema);
  return (value) => validate(value).errorMessage;
}

/** The result, untouched, if it keeps to the protocol and to the tool's own schema. */
export function checkedResult(given: Json, { outputSchema }: ToolDefinition): ToolResult {
  const result = given.content === undefined ? { ...given, content: [] } : given;
  if (!isCallToolResult(result))
    throw protocolError('invalid_result', 'Its reply is not a valid tool result.');
  if (!outputSchema || result.isError) return result;
  if (result.structuredContent === undefined) {
    throw protocolError(
      'output_schema',
      'Its result has no structured content, though the tool has an output schema.',
    );
  }
  const check = checks.get(outputSchema) ?? compileSchema(outputSchema);
  checks.set(outputSchema, check);
  const problem = check(result.structuredContent);
  if (problem)
    throw protocolError('output_schema', `Its result breaks the tool's output schema: ${clip(problem)}.`);
  return result;
}
