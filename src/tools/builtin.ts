import type * as z from 'zod';
import type { BuiltinGroup } from '../config/schema/config';
import type { Session } from '../contracts/session';
import { Refusal, type Action, type Tool, type ToolDefinition } from '../contracts/tool';
import { roundNumbers } from '../json/exact-number';
import { hasLoneSurrogate, withoutNulls } from '../json/values';

interface Builtin<Input extends z.ZodObject> extends Pick<
  Tool,
  'name' | 'promotion' | 'absoluteSeconds' | 'durable' | 'worksOnFullDisk'
> {
  group: BuiltinGroup;
  description: string;
  annotations: NonNullable<ToolDefinition['annotations']>;
  input: Input;
  prepare: (args: z.output<Input>, session: Session) => Action | Promise<Action>;
}

function jsonSchemaOf(input: z.ZodObject): ToolDefinition['inputSchema'] {
  const { $schema, ...schema } = input.toJSONSchema({ io: 'input' });
  return schema as ToolDefinition['inputSchema'];
}

/** Makes a tool whose advertised schema and argument check come from the same zod schema. */
export function builtinTool<Input extends z.ZodObject>(builtin: Builtin<Input>): Tool {
  const { description, annotations, input, prepare, ...declared } = builtin;
  const { name } = declared;
  let definition: ToolDefinition | undefined;
  return {
    ...declared,
    helper: null,
    // Converting the schemas is slow, and a host that no agent uses never needs them.
    get definition() {
      return (definition ??= { name, description, annotations, inputSchema: jsonSchemaOf(input) });
    },
    prepare(args, session) {
      // Some models send null for every argument that they leave out.
      const given = withoutNulls(args);
      // No file or command line can hold one, so it would be changed on its way.
      if (hasLoneSurrogate(given)) {
        const next = 'Look for an emoji that was cut in half, and send it again.';
        throw new Refusal(`${name} did not run: its arguments hold half of a surrogate pair. ${next}`);
      }
      const parsed = input.safeParse(roundNumbers(given));
      if (parsed.success) return prepare(parsed.data, session);
      const faults = parsed.error.issues.map(
        ({ path, message }) => `${path.join('.') || 'arguments'}: ${message}`,
      );
      throw new Refusal(
        `${name} did not run. ${faults.join('; ')}. Correct the arguments and call it again.`,
      );
    },
  };
}
