import type { LiveConfig, Scope } from '../../config/live-config';
import type { BuiltinGroup, Config } from '../../config/schema/config';
import { disables, namesOf } from '../../config/tool-patterns';
import { isSwitchedOn } from '../../gateway/catalog';
import type { Host } from '../../host';
import type { Tool } from '../../contracts/tool';

/** Something that agents can be offered or not. */
export interface Switch {
  /** Also the key of its row. */
  key: string;
  label: string;
  kind: 'helper' | 'group' | 'tool';
  isOn(config: Config): boolean;
  write(on: boolean): Promise<void>;
}

export const GROUP_NAMES: Record<BuiltinGroup, string> = {
  shell: 'Shell',
  jobs: 'Job tools',
  files: 'File tools',
};

function scopesOf({ paths }: Host): Scope[] {
  return paths.folders.length > 0 ? ['workspace', 'user'] : ['user'];
}

/** Where a setting about a tool belongs: with its helper, or else in the workspace if there is one. */
export function scopeFor(host: Host, helper: string | null): Scope {
  if (helper !== null) return host.config.scopeOf(helper);
  return host.paths.folders.length > 0 ? 'workspace' : 'user';
}

async function writeList(config: LiveConfig, scope: Scope, path: string[], was: string[], next: string[]) {
  if (was.length !== next.length) await config.edit(scope, path, next.length > 0 ? next : undefined);
}

function helperSwitch(host: Host, name: string): Switch {
  return {
    key: `helper ${name}`,
    label: name,
    kind: 'helper',
    isOn: ({ mcpServers }) => mcpServers[name]?.disabled === false,
    write: (on) =>
      host.config.edit(scopeFor(host, name), ['mcpServers', name, 'disabled'], on ? undefined : true),
  };
}

function groupSwitch(host: Host, group: BuiltinGroup): Switch {
  const { config } = host;
  const path = ['builtins', group];
  return {
    key: `group ${group}`,
    label: GROUP_NAMES[group],
    kind: 'group',
    isOn: ({ builtins }) => builtins[group],
    async write(on) {
      if (!on) return config.edit(scopeFor(host, null), path, false);
      for (const scope of scopesOf(host))
        if (config.written(scope).settings.builtins?.[group] === false)
          await config.edit(scope, path, undefined);
    },
  };
}

function toolSwitch(host: Host, tool: Tool): Switch {
  const { config } = host;
  const { name, helper, definition } = tool;
  const others = (names: string[]) => names.filter((each) => !disables(each, namesOf(tool), config.current));

  async function editOwnList(change: (names: string[]) => string[]) {
    const scope = scopeFor(host, helper);
    const owner = helper === null ? config.written(scope).settings : config.current.mcpServers[helper];
    const path = helper === null ? ['disabledTools'] : ['mcpServers', helper, 'disabledTools'];
    const was = owner?.disabledTools ?? [];
    await writeList(config, scope, path, was, change(was));
  }

  return {
    key: `tool ${name}`,
    label: name,
    kind: 'tool',
    isOn: (current) => isSwitchedOn(tool, current),
    async write(on) {
      if (!on) return editOwnList((names) => [...names, definition.name]);
      await editOwnList((names) => others(names).filter((each) => each !== definition.name));
      for (const scope of scopesOf(host)) {
        const was = config.written(scope).settings.disabledTools ?? [];
        await writeList(config, scope, ['disabledTools'], was, others(was));
      }
      const allowed = helper === null ? undefined : config.current.mcpServers[helper]?.enabledTools;
      if (helper !== null && allowed && !allowed.includes(definition.name) && !allowed.includes(name)) {
        const path = ['mcpServers', helper, 'enabledTools'];
        await config.edit(scopeFor(host, helper), path, [...allowed, definition.name]);
      }
    },
  };
}

/** A tool has a switch of its own only while its helper or group is on. */
export function switchesOf(host: Host): Switch[] {
  const { mcpServers, builtins } = host.config.current;
  const tools = host.catalog.all().filter(({ group }) => group === 'helper' || builtins[group]);
  return [
    ...Object.keys(mcpServers).map((name) => helperSwitch(host, name)),
    ...(Object.keys(GROUP_NAMES) as BuiltinGroup[]).map((group) => groupSwitch(host, group)),
    ...tools.map((tool) => toolSwitch(host, tool)),
  ];
}

/** Writes the config, and throws if that did not have the effect. */
export async function setSwitch(config: LiveConfig, target: Switch, on: boolean): Promise<void> {
  if (target.isOn(config.current) !== on) await target.write(on);
  if (target.isOn(config.current) === on) return;
  const why =
    config.pending.length > 0
      ? 'A change to the workspace config awaits you. Run Callkeeper: Review Workspace Config.'
      : `Another config decides that. Look in ${config.files.join(' and ')}.`;
  throw new Error(`${target.label} is still ${on ? 'off' : 'on'}. ${why}`);
}
