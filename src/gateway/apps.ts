import type { Tool, ToolDefinition } from '../contracts/tool';
import { appUriOf, FLAT_URI_KEY, isVisibleTo, uiOf } from '../helpers/catalog/app-meta';
import { isJson } from '../json/values';
import type { ToolView } from './catalog';
import type { ResourceRoutes } from './resource-routes';

// MCP Apps (SEP-1865, 2026-01-26). A helper's tool names a `ui://` resource, which the agent shows as an app.
// The app calls its helper's tools through the agent, under the helper's own names.

function withUi(definition: ToolDefinition, ui: Record<string, unknown>): ToolDefinition {
  return { ...definition, _meta: { ...definition._meta, ui: { ...uiOf(definition), ...ui } } };
}

function helpersWithApps({ tools }: ToolView): Set<string | null> {
  const hasUi = ({ definition }: Tool) => isJson(definition._meta?.ui) || appUriOf(definition) !== undefined;
  return new Set([...tools.values()].filter(hasUi).map(({ helper }) => helper));
}

/** The tools that an app can mean by a name which is not in the view. */
export function appToolsNamed(name: string, view: ToolView): Tool[] {
  const owners = helpersWithApps(view);
  return [...view.tools.values()].filter(
    ({ helper, definition }) =>
      owners.has(helper) && definition.name === name && isVisibleTo('app', definition),
  );
}

/** The tool list for one agent. */
export function listWithApps(
  view: ToolView,
  routes: ResourceRoutes,
  showsApps: boolean,
): readonly ToolDefinition[] {
  const owners = helpersWithApps(view);
  if (owners.size === 0) return view.definitions;
  // Such an agent would hand an app's private tools to its model.
  if (!showsApps) return view.definitions.filter((definition) => isVisibleTo('model', definition));

  const aliases = new Map<string, ToolDefinition>();
  const listed = view.definitions.map((definition) => {
    const tool = view.tools.get(definition.name);
    // An app may call only its own server's tools, and to the agent we are one server.
    if (!tool?.helper || !owners.has(tool.helper)) return withUi(definition, { visibility: ['model'] });
    const offered = withOfferedUri(definition, (uri) => routes.offeredAppUri(tool.helper ?? '', uri));
    // An agent refuses an app's call of a name that is not listed.
    const { name } = tool.definition;
    if (isVisibleTo('app', definition) && !view.tools.has(name) && !aliases.has(name))
      aliases.set(name, withUi({ ...offered, name }, { visibility: ['app'] }));
    return offered;
  });
  return [...listed, ...aliases.values()];
}

function withOfferedUri(definition: ToolDefinition, offer: (uri: string) => string): ToolDefinition {
  const own = appUriOf(definition);
  const resourceUri = own && offer(own);
  if (resourceUri === own) return definition;
  return withUi(
    { ...definition, _meta: { ...definition._meta, [FLAT_URI_KEY]: resourceUri } },
    { resourceUri },
  );
}
