// What the dialects share in reading a payload.
import type { NativeEffect, NativeReport } from '../../contracts/native';
import { asJson, asString } from '../../json/values';

export const NOT_UNDERSTOOD: NativeEffect = { kind: 'other' };

/** The effect, or `other` if the argument that it is made from is not a string. */
export function effectFrom(argument: unknown, effect: (text: string) => NativeEffect): NativeEffect {
  return typeof argument === 'string' ? effect(argument) : NOT_UNDERSTOOD;
}

/** The text of a tool's response: a string, MCP content, or else its JSON. */
export function responseText(response: unknown): string {
  if (response === undefined || response === null) return '';
  if (typeof response === 'string') return response;
  const blocks: unknown = Array.isArray(response) ? response : asJson(response).content;
  const texts = Array.isArray(blocks) ? blocks.flatMap((block) => asString(asJson(block).text) ?? []) : [];
  return texts.length > 0 ? texts.join('\n') : JSON.stringify(response);
}

/** The report of a command whose exit status is known. */
export function exitReport(exitStatus: number, text: string): NativeReport {
  return { status: exitStatus === 0 ? 'succeeded' : 'failed', text, exitStatus };
}
