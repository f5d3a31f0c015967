import type { Evidence } from '../health/evidence';
import type { Session } from '../contracts/session';
import { Refusal, type Arguments, type Tool, type ToolDefinition } from '../contracts/tool';
import { asJson, asStrings } from '../json/values';
import { offeredName } from './catalog/names';
import type { Supervisor } from './lifecycle/supervisor';
import { callTool, type ToolCall } from './tool-call';
import { stringifyJson } from '../json/exact-number';
import { capJson } from '../json/capping';

const TARGET_MARGIN_BYTES = 1024 * 1024;

/** One of a helper's tools, behind the interface that built-in tools have. */
export function helperTool(
  helper: ToolCall['helper'],
  definition: ToolDefinition,
  supervisorFor: (session: Session) => Supervisor,
  evidence: () => Evidence,
): Tool {
  const name = offeredName(helper.name, definition.name);
  return {
    name,
    group: 'helper',
    helper: helper.name,
    definition,
    prepare(args, session) {
      const missing = missingArguments(definition, args);
      if (missing.length > 0) {
        throw new Refusal(
          `${name} did not run. It requires ${missing.join(', ')}. Add what is missing and call it again.`,
        );
      }
      return {
        target: targetOf(args, helper.config().limits.recordedArgumentBytes),
        label: name,
        readOnly: definition.annotations?.readOnlyHint === true,
        evidence: evidence(),
        run: (dispatch) => callTool({ helper, supervisorFor, definition, args, session, dispatch }),
      };
    },
  };
}

/**
 * A question shows the arguments whole as well, so very large ones need no second copy here. They are cut
 * well past what a record keeps, since half a secret would not be masked.
 */
function targetOf(args: Arguments, recordedBytes: number): string {
  const cut = (text: string, length: number) => text.slice(0, length);
  return stringifyJson(capJson(args, recordedBytes + TARGET_MARGIN_BYTES, cut).value);
}

/** Types are the helper's to judge: many accept more than they declare, such as "5" for 5. */
function missingArguments({ inputSchema }: ToolDefinition, args: Arguments): string[] {
  const hasDefault = (key: string) => 'default' in asJson(asJson(inputSchema.properties)[key]);
  return asStrings(inputSchema.required).filter((key) => args[key] === undefined && !hasDefault(key));
}
