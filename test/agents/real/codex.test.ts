import { stringify } from 'smol-toml';
import { describeJourney } from './harness/journey';

const CONFIG = '~/.codex/config.toml';

/** Its model calls every tool from JavaScript. */
const script = (source) => ['functions.exec', source];
const tool = (name, args) => script(`text(await tools.${name}(${JSON.stringify(args)}))`);

const codex = {
  servers(machine, notes) {
    machine.write(CONFIG, stringify({ sandbox_mode: 'danger-full-access', mcp_servers: { notes } }));
    return CONFIG;
  },
  hooksFile: '~/.codex/hooks.json',
  // In place of the user's trust, which is given on its screen.
  start: { args: ['--dangerously-bypass-hook-trust'] },
  toolNames: async (run) =>
    (await run.call(...script('text(ALL_TOOLS.map((it) => it.name).join(" "))'))).split(/\s/),
  shellTool: 'Bash',
  shell: (cmd) => tool('exec_command', { cmd }),
  edit: (path, old, fresh) =>
    tool('apply_patch', `*** Begin Patch\n*** Update File: ${path}\n@@\n-${old}\n+${fresh}\n*** End Patch`),
  ours: (name, args) => tool(`mcp__callkeeper__${name}`, args),
};

describeJourney('codex', codex);
