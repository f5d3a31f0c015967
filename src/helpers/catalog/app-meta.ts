import type { ToolDefinition } from '../../contracts/tool';
import { asJson, asString, asStrings } from '../../json/values';

// What a tool's `_meta` says for MCP Apps.

/** Deprecated, but the SDK still writes it beside `ui.resourceUri`. */
export const FLAT_URI_KEY = 'ui/resourceUri';

export const uiOf = ({ _meta }: ToolDefinition) => asJson(_meta?.ui);

export function appUriOf(definition: ToolDefinition): string | undefined {
  return asString(uiOf(definition).resourceUri ?? definition._meta?.[FLAT_URI_KEY]);
}

export function isVisibleTo(audience: 'model' | 'app', definition: ToolDefinition): boolean {
  const { visibility } = uiOf(definition);
  return !Array.isArray(visibility) || asStrings(visibility).includes(audience);
}
