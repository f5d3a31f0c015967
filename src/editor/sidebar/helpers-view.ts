import * as vscode from 'vscode';
import type { BuiltinGroup } from '../../config/schema/config';
import { isSwitchedOn } from '../../gateway/catalog';
import type { HelperStatus } from '../../helpers/lifecycle/status';
import type { Host } from '../../host';
import type { Tool } from '../../contracts/tool';
import { counted } from '../../text/counted';
import { MINUTE_MS } from '../../time/units';
import { choose } from '../choose';
import { contextCost } from '../helpers/context-cost';
import { secretsOf } from '../helpers/helper-config';
import { listen } from '../listen';
import { reportingFailure } from '../notices';
import { dotted, lined } from '../pages/wording';
import { helperRow } from './helper-rows';
import { type ViewContent, LiveView } from './live-view';
import { iconOnly, type Row } from './row';
import { GROUP_NAMES, setSwitch, switchesOf } from './switches';

const FLOOD_REFRESH_MS = 5000;
const GROUP_ICONS: Record<BuiltinGroup, string> = { shell: 'terminal', jobs: 'watch', files: 'files' };

// The built-in tools keep the view from ever being empty, so these rows stand in for a welcome text.
const FIRST_STEPS: Row[] = [
  {
    key: 'set up',
    label: 'Set Up…',
    description: 'your agents and their servers',
    tooltip: 'A helper is an MCP server. Connect your agents, and bring in those that they already use.',
    style: iconOnly('plug'),
    opens: 'setUp',
  },
  {
    key: 'add',
    label: 'Add Helper…',
    description: 'by command or URL',
    tooltip: 'Add an MCP server by its command, its URL or the snippet in its README.',
    style: iconOnly('add'),
    opens: 'addHelper',
  },
];

const UNACCEPTED: Row = {
  key: 'unaccepted',
  label: 'Review Workspace Config…',
  description: 'a change awaits you',
  tooltip:
    "This workspace's config has helpers, allow rules or verifiers that take effect only once you accept them.",
  style: { icon: 'shield', words: '', tone: 'warning' },
  opens: 'reviewConfig',
};

/** A flood's rate moves, and so does the time that a helper has been up. */
function staleIn(helpers: HelperStatus[]): number | undefined {
  if (helpers.some(({ floodRate }) => floodRate !== undefined)) return FLOOD_REFRESH_MS;
  return helpers.some(({ startedAt }) => startedAt !== undefined) ? MINUTE_MS : undefined;
}

/** The Helpers view: each helper and group of built-in tools, with its tools under it. */
export class HelpersView extends LiveView {
  /** Rises whenever a tool's row may have changed. */
  private toolsStamp = 0;

  constructor(private readonly host: Host) {
    super('callkeeper.helpers');
    const toolsChanged = () => {
      this.toolsStamp++;
      this.refresh();
    };
    this.subscriptions.push(
      listen(host.helpers, 'change', () => this.refresh()),
      listen(host.helpers, 'list', toolsChanged),
      listen(host.config, 'change', toolsChanged),
      listen(host.approvals.grants, 'change', toolsChanged),
      this.tree.onDidChangeCheckboxState(async ({ items }) => {
        for (const [{ key }, state] of items)
          await reportingFailure(() => this.set(key, state === vscode.TreeItemCheckboxState.Checked));
      }),
    );
  }

  /** Flips a row's switch. From the Command Palette, it first asks which. */
  async flip(row: Row | undefined): Promise<void> {
    if (row) return this.set(row.key, !row.on);
    const { current } = this.host.config;
    const options = switchesOf(this.host).map((each) => ({
      value: each,
      label: each.label,
      description: `${each.kind}, now ${each.isOn(current) ? 'on' : 'off'}`,
      icon: each.isOn(current) ? 'check' : 'blank',
    }));
    const chosen = await choose({ title: 'Switch On or Off', placeholder: 'Choose what to switch' }, options);
    if (chosen) await this.set(chosen.key, !chosen.isOn(current));
  }

  private async set(key: string, on: boolean): Promise<void> {
    const target = switchesOf(this.host).find((each) => each.key === key);
    // VS Code has moved the checkbox already, whether or not the config follows.
    if (target) await setSwitch(this.host.config, target, on).finally(() => this.redraw());
    else this.redraw();
  }

  protected list(): ViewContent {
    const now = Date.now();
    const helpers = this.host.helpers.status();
    const groups = Object.keys(GROUP_NAMES) as BuiltinGroup[];
    return {
      rows: [
        ...(this.host.config.pending.length > 0 ? [UNACCEPTED] : []),
        ...(helpers.length === 0 ? FIRST_STEPS : helpers.map((helper) => this.helperRow(helper, now))),
        ...groups.map((group) => this.groupRow(group)),
      ],
      staleIn: staleIn(helpers),
    };
  }

  private helperRow(helper: HelperStatus, now: number): Row {
    const on = helper.state.kind !== 'disabled';
    const elsewhere = on &&
      !this.host.socket && { description: 'with the other host', tooltip: undefined, tags: [] };
    const tools = () => this.host.catalog.all().filter((tool) => tool.helper === helper.name);
    const row = { ...helperRow(helper, now, this.costOf(tools())), ...elsewhere };
    const hasSecrets = secretsOf(this.host, helper.name).length > 0;
    const children = on && helper.toolCount ? this.toolRows(tools) : undefined;
    return {
      ...row,
      on,
      tags: [...(row.tags ?? []), 'switch', 'configured', hasSecrets && 'secrets'],
      children,
    };
  }

  private costOf(tools: Tool[]): string | undefined {
    return contextCost(tools.filter(({ name }) => this.host.catalog.find(name)));
  }

  private groupRow(group: BuiltinGroup): Row {
    const on = this.host.config.current.builtins[group];
    const tools = () => this.host.catalog.all().filter((tool) => tool.group === group);
    return {
      key: `group ${group}`,
      label: GROUP_NAMES[group],
      description: dotted(on ? counted(tools().length, 'tool') : 'off', this.costOf(tools()), 'built in'),
      style: iconOnly(GROUP_ICONS[group]),
      tags: ['switch'],
      on,
      children: on ? this.toolRows(tools) : undefined,
    };
  }

  private toolRows(tools: () => Tool[]): Row['children'] {
    return { stamp: this.toolsStamp, rows: () => tools().map((tool) => this.toolRow(tool)) };
  }

  private toolRow(tool: Tool): Row {
    const { name, definition } = tool;
    const on = isSwitchedOn(tool, this.host.config.current);
    const policy = on ? this.host.approvals.describePolicy(tool) : 'off';
    const readOnly = definition.annotations?.readOnlyHint === true;
    const claim = tool.helper === null ? 'read-only' : 'claims to be read-only';
    return {
      key: `tool ${name}`,
      id: name,
      label: definition.name,
      description: policy,
      tooltip: lined(dotted(name, policy, readOnly && claim, contextCost([tool])), definition.description),
      style: readOnly ? { ...iconOnly('eye'), words: claim } : iconOnly('wrench'),
      tags: ['switch', on && 'tool'],
      on,
    };
  }
}
