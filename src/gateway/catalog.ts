import { BUILTIN_GROUPS, type BuiltinGroup, type Config } from '../config/schema/config';
import { disables, isDisabled, namesOf } from '../config/tool-patterns';
import type { Helpers } from '../helpers/helpers';
import { widenOutputSchema } from '../helpers/catalog/output-schema';
import type { Tool, ToolDefinition } from '../contracts/tool';

/** What decides which tools an agent is offered. */
export interface Viewer {
  /** Set for an agent that reaches one helper, under that helper's own names. */
  readonly helper?: string;
  readonly revoked?: boolean;
  /** Helpers that it is not offered. */
  readonly hidden?: readonly string[];
  offers(group: BuiltinGroup): boolean;
}

export interface ToolView {
  readonly tools: ReadonlyMap<string, Tool>;
  readonly definitions: readonly ToolDefinition[];
}

interface CatalogOptions {
  readonly builtins: readonly Tool[];
  readonly helpers: Pick<Helpers, 'tools'>;
  readonly config: () => Config;
}

interface Snapshot {
  readonly config: Config;
  readonly helperTools: readonly Tool[];
  readonly switchedOn: ReadonlyMap<string, Tool>;
  readonly views: Map<string, ToolView>;
}

const NO_TOOLS: ToolView = { tools: new Map(), definitions: [] };

/** The built-in tools and every helper's, in one stable order. */
export class Catalog {
  private snapshot: Snapshot | undefined;

  constructor(private readonly options: CatalogOptions) {}

  /** Every tool, also those that are switched off. */
  all(): readonly Tool[] {
    return [...this.options.builtins, ...this.options.helpers.tools()];
  }

  /** A tool that is switched on. */
  find(name: string): Tool | undefined {
    return this.current().switchedOn.get(name);
  }

  view(viewer: Viewer): ToolView {
    if (viewer.revoked) return NO_TOOLS;
    const { switchedOn, views } = this.current();
    const offers = BUILTIN_GROUPS.reduce((bits, group) => bits * 2 + Number(viewer.offers(group)), 0);
    const { hidden = [] } = viewer;
    const key = JSON.stringify([offers, viewer.helper, hidden]);
    const known = views.get(key);
    if (known) return known;
    const offered = [...switchedOn.values()].filter(({ group, helper }) =>
      group === 'helper'
        ? (viewer.helper ?? helper) === helper && !hidden.includes(helper ?? '')
        : viewer.offers(group),
    );
    const view = viewOf(offered, viewer.helper !== undefined);
    views.set(key, view);
    return view;
  }

  private current(): Snapshot {
    const config = this.options.config();
    const helperTools = this.options.helpers.tools();
    if (this.snapshot?.config !== config || this.snapshot.helperTools !== helperTools) {
      const on = this.all().filter((tool) => isSwitchedOn(tool, config));
      const switchedOn = new Map(on.map((tool) => [tool.name, tool]));
      this.snapshot = { config, helperTools, switchedOn, views: new Map() };
    }
    return this.snapshot;
  }
}

export function isSwitchedOn(tool: Tool, config: Config): boolean {
  if (isDisabled(namesOf(tool), config)) return false;
  if (tool.group !== 'helper') return config.builtins[tool.group];
  const helper = config.mcpServers[tool.helper ?? ''];
  if (!helper || helper.disabled) return false;
  const isIn = (names: string[]) =>
    names.some((name) => name === tool.definition.name || disables(name, namesOf(tool), config));
  return !isIn(helper.disabledTools) && (!helper.enabledTools || isIn(helper.enabledTools));
}

function viewOf(offered: readonly Tool[], ownNames: boolean): ToolView {
  const tools = new Map<string, Tool>();
  for (const tool of offered) {
    // Job tools keep their names, since results mention them. A helper's tool of the same name stays
    // prefixed.
    const own = tool.definition.name;
    tools.set(ownNames && !tools.has(own) ? own : tool.name, tool);
  }
  return { tools, definitions: [...tools].map(([name, tool]) => advertised(name, tool.definition)) };
}

function advertised(name: string, definition: ToolDefinition): ToolDefinition {
  const { outputSchema, execution } = definition;
  return {
    ...definition,
    name,
    ...(outputSchema && { outputSchema: widenOutputSchema(outputSchema) }),
    // The host follows a helper's task as a job, so the agent makes a plain call.
    ...(execution?.taskSupport && { execution: { ...execution, taskSupport: 'forbidden' } }),
  };
}
