import { diffLines } from 'diff';
import type { Config } from '../config/schema/config';
import type { Tool, ToolDefinition } from '../contracts/tool';
import { canonicalText } from '../json/canonical';
import { roundNumbers } from '../json/exact-number';
import type { Grant } from './grants';
import { serverDigest } from './server-digest';

const PINNED = ['description', 'inputSchema', 'outputSchema', 'annotations'] as const;
const MAX_DIFF_LINES = 1000;

const pins = new WeakMap<ToolDefinition, string>();

/**
 * What a helper says about its tool, as canonical JSON. A grant holds only while this stays the same.
 * Built-in tools have no pin: they change only when the user updates Callkeeper.
 */
export function pinOf({ helper, definition }: Tool): string | undefined {
  if (helper === null) return undefined;
  let pin = pins.get(definition);
  if (pin === undefined) {
    pin = canonicalText(roundNumbers(Object.fromEntries(PINNED.map((key) => [key, definition[key]]))));
    pins.set(definition, pin);
  }
  return pin;
}

/** Whether the grant was given to the tool as it is now, from the same server. */
export function isCurrent({ lapsed, pin, server }: Grant, tool: Tool, config: Config): boolean {
  if (lapsed || pin !== pinOf(tool)) return false;
  return server === undefined || server === serverDigest(tool.helper, config);
}

/** The lines that differ between two pins, marked `-` and `+`, under the name of each changed part. */
export function pinChanges(before: string, after: string): string {
  const [was, now] = [before, after].map((pin) => JSON.parse(pin) as Record<string, unknown>);
  return PINNED.flatMap((key) => {
    const [old, fresh] = [linesOf(was?.[key]), linesOf(now?.[key])];
    if (old === fresh) return [];
    const changes = diffLines(old, fresh, { maxEditLength: MAX_DIFF_LINES }) ?? [
      { value: old, removed: true, added: false },
      { value: fresh, removed: false, added: true },
    ];
    const lines = changes
      .filter(({ added, removed }) => added || removed)
      .flatMap(({ added, value }) =>
        value
          .split('\n')
          .slice(0, -1)
          .map((line) => `${added ? '+' : '-'} ${line}`),
      );
    return [`${key}:`, ...lines];
  }).join('\n');
}

function linesOf(value: unknown): string {
  if (value === undefined) return '';
  return `${typeof value === 'string' ? value : JSON.stringify(value, null, 2)}\n`;
}
